# Four questions that the papers left open, asked of models trained on real text.
#
#   ./run --configfile studies/analyses.yaml
#
# Its texts are larger than the pilot's, whose vocabulary lacks some words of the datives.
name: analyses

texts:
  en:
    language: en
    sources: [enwiki-sample, enwiki-sample-2, enwiki-sample-3, enwiki-sample-4]
    sentences: 160000
    vocabulary: 8000
    lowercase: true
  nl:
    language: nl
    sources:
      [nlwiki-wikineural, nlwiki-lassy, nlwiki-lassy-old, nlwiki-alpino, nlwiki-leipzig, europarl-nl,
       eindhoven-nl, conll2002-nl]
    sentences: 160000
    vocabulary: 8000
    lowercase: true

corpora:
  english: {mix: {en: 1}}
  balanced: {mix: {nl: 0.5, en: 0.5}}
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]}
  joined: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], batches: joined}
  shuffled: {mix: {nl: 0.75, en: 0.25}}
  # `unbalanced` changes the ratio, the order and the amount of English at once. These part them.
  balanced-in-turn: {mix: {nl: 0.5, en: 0.5}, order: [nl, en]}
  quarter-english: {mix: {en: 1}, fraction: 0.25}
  separate: {mix: {nl: 0.75, en: 0.25}, entries: separate}

# These have the pilot's settings.
architectures:
  srn:
    <<: &training {tied: true, optimiser: adamw, dropout: 0.1, epochs: 2, keep: last}
    type: srn
    learning_rate: 0.01
    batch_size: 256
  lstm: {<<: *training, type: lstm, layers: 1, learning_rate: 0.03, batch_size: 32}
  transformer:
    {<<: *training, type: transformer, layers: 2, heads: 4, learning_rate: 0.005, batch_size: 32}

models:
  lstms: {corpus: [english, balanced, shuffled], architecture: lstm, size: 64}
  sizes: {corpus: balanced, architecture: lstm, size: [16, 32, 64, 128]}
  primed: {corpus: balanced, architecture: [srn, lstm, transformer], size: 64}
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
