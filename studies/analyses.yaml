# Four questions that the papers left open, asked of the pilot's models and a few more.
#
#   ./run --configfile studies/analyses.yaml
#
# Run pilot.yaml first: the group `grid` is its models, and is not trained again.
name: analyses

texts:
  en:
    language: en
    sources: [enwiki-sample]
    sentences: 48000
    vocabulary: 6000
    lowercase: true
  nl:
    language: nl
    sources: [nlwiki-wikineural, nlwiki-lassy, nlwiki-lassy-old, nlwiki-alpino]
    sentences: 48000
    vocabulary: 6000
    lowercase: true

corpora:
  english: {mix: {en: 1}}
  balanced: {mix: {nl: 0.5, en: 0.5}}
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]}
  # `unbalanced` changes the ratio, the order and the amount of English at once. These part them.
  joined: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], batches: joined}
  shuffled: {mix: {nl: 0.75, en: 0.25}}
  balanced-in-turn: {mix: {nl: 0.5, en: 0.5}, order: [nl, en]}
  quarter-english: {mix: {en: 1}, fraction: 0.25}
  separate: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], entries: separate}

architectures:
  srn: {type: srn, learning_rate: 2, epochs: 3}
  lstm: {type: lstm, learning_rate: 20, epochs: 3}
  transformer: {type: transformer, learning_rate: 2, epochs: 3, layers: 2}

models:
  grid:
    corpus: [english, balanced, unbalanced]
    architecture: [srn, lstm, transformer]
    size: [32, 64]
    seed: [1, 2]
  joined: {corpus: joined, architecture: [srn, lstm, transformer], size: [32, 64], seed: [1, 2]}
  parted:
    corpus: [shuffled, balanced-in-turn, quarter-english, separate]
    architecture: [srn, lstm]
    size: 32
    seed: [1, 2]
  watched: {corpus: [unbalanced, joined], architecture: [srn, lstm], size: 32, seed: [1, 2], snapshots: 8}
  primed: {corpus: balanced, architecture: [srn, lstm, transformer], size: 64}

experiments:
  # Is the cognate effect only frequency?
  cognates:
    type: contrast
    title: Cognate effect
    models: [grid, joined, parted]
    stimuli: {path: cognates-en, language: en}
    effect: control - cognate
    frequency: true
    fit: {by: [corpus, architecture]}
    # The scorecard judges `unbalanced`, the order that the paper describes, with `joined` beside it.
    fits:
      paper-unbalanced:
        by: corpus
        where: {corpus: [unbalanced, joined]}
        formula: >-
          effect ~ architecture * log_size
          + (architecture + log_size | item) + (architecture + log_size | seed)
        reference: {architecture: transformer}

  homographs:
    type: contrast
    title: Homograph effect
    models: [grid, joined, parted]
    stimuli: {path: homographs-en, language: en}
    effect: control - homograph
    frequency: true
    fit: {by: [corpus, architecture]}

  illusion:
    type: contrast
    title: Grammaticality preference
    models: [grid, joined]
    stimuli: &embeddings
      - {path: illusion-nl, language: nl}
      - {path: illusion-en, language: en}
    effect: ungrammatical - grammatical

  # Does a larger layer keep the languages apart?
  separation:
    type: separation
    title: Separation of Dutch and English
    models: [grid, joined]
    texts: [nl, en]
    effects: [cognates, illusion]

  # When does an effect appear?
  cognates-watched:
    type: contrast
    title: Cognate effect
    models: watched
    stimuli: {path: cognates-en, language: en}
    effect: control - cognate
    snapshots: true

  illusion-watched:
    type: contrast
    title: Grammaticality preference
    models: watched
    stimuli: *embeddings
    effect: ungrammatical - grammatical
    snapshots: true

  # Does structure carry across languages?
  dutch-to-english:
    type: priming
    title: Priming from Dutch to English
    models: primed
    stimuli: {path: datives-nl, language: nl}
    targets: {path: datives-en, language: en}
    fillers: nl
    primes: 40
    filler_sentences: 80
    rates: [0.02, 0.2, 2]
    samples: 8

  english-to-dutch:
    type: priming
    title: Priming from English to Dutch
    models: primed
    stimuli: {path: datives-en, language: en}
    targets: {path: datives-nl, language: nl}
    fillers: en
    primes: 40
    filler_sentences: 80
    rates: [0.02, 0.2, 2]
    samples: 8
