# Four questions that the papers left open, asked of the pilot's models and a few more.
#
#   ./run --configfile studies/analyses.yaml
#
# If you have run the pilot, its models are not trained again.
name: analyses
include: pilot-roslund.yaml

corpora:
  # `unbalanced` changes the ratio, the order and the amount of English at once. These part them.
  balanced-in-turn: {mix: {nl: 0.5, en: 0.5}, order: [nl, en]}
  quarter-english: {mix: {en: 1}, fraction: 0.25}
  separate: {mix: {nl: 0.75, en: 0.25}, entries: separate}

models:
  lstms: {corpus: [english, balanced, shuffled], architecture: lstm, size: 64} # the pilot's
  sizes: {corpus: balanced, architecture: lstm, size: [16, 32, 64, 128]}
  primed: {corpus: balanced, architecture: [srn, lstm, transformer], size: 64} # the pilot's
  watched: {corpus: [unbalanced, joined], architecture: lstm, size: 64, snapshots: 12}
  parted: {corpus: [balanced-in-turn, quarter-english, separate], architecture: lstm, size: 64}

experiments:
  # Does a larger layer keep the languages apart?
  separation:
    type: separation
    title: Separation of Dutch and English
    models: sizes
    texts: [nl, en]
    effects: cognates-by-size

  cognates-by-size:
    type: contrast
    title: Cognate effect by size
    models: sizes
    stimuli: {path: cognates-poort, language: en}
    effect: control - cognate

  # Is the cognate effect only frequency, and when does it appear?
  cognates-by-corpus:
    type: contrast
    title: Cognate effect by corpus
    models: [lstms, watched, parted]
    stimuli: {path: cognates-poort, language: en}
    effect: control - cognate
    frequency: true
    snapshots: true

  homographs:
    type: contrast
    title: Homograph effect by corpus
    models: [lstms, watched, parted]
    stimuli: {path: homographs-en-2, language: en}
    effect: control - homograph
    frequency: true

  # Does structure carry across languages?
  dutch-to-english: &across
    type: priming
    title: Priming from Dutch to English
    models: primed
    stimuli: {path: datives-nl, language: nl}
    targets: {path: datives-en, language: en}
    fillers: nl
    primes: 40
    filler_sentences: 80
    rates: [0.02, 0.2, 2]
    samples: 4

  english-to-dutch:
    <<: *across
    title: Priming from English to Dutch
    stimuli: {path: datives-en, language: en}
    targets: {path: datives-nl, language: nl}
    fillers: en
