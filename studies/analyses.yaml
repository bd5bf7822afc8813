# Four questions that the papers left open, asked of the pilot's models and a few more.
#
#   ./run --configfile studies/analyses.yaml
#
# Run pilot.yaml first, and its models are not trained again.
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
  english: {mix: {en: 1}, resample: true}
  balanced: {mix: {nl: 0.5, en: 0.5}, resample: true}
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], resample: true}
  # `unbalanced` changes the ratio, the order and the amount of English at once. These part them.
  joined: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], batches: joined, resample: true}
  shuffled: {mix: {nl: 0.75, en: 0.25}, resample: true}
  balanced-in-turn: {mix: {nl: 0.5, en: 0.5}, order: [nl, en], resample: true}
  quarter-english: {mix: {en: 1}, fraction: 0.25, resample: true}
  separate: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], entries: separate, resample: true}

# One pass over the text. Batches of 16 give the models with long windows enough steps in it.
architectures:
  srn: {type: srn, learning_rate: 2, epochs: 1, keep: last}
  lstm: {type: lstm, learning_rate: 20, batch_size: 16, epochs: 1, keep: last}
  transformer: {type: transformer, learning_rate: 2, batch_size: 16, epochs: 1, keep: last, layers: 2}

models:
  # Those of size 32 are the pilot's.
  bilingual: {corpus: [balanced, unbalanced], architecture: [srn, lstm, transformer], size: [32, 64], seed: [1, 2, 3]}
  small: {corpus: [english, balanced], architecture: [srn, lstm], size: 32, seed: [1, 2, 3]}
  primed: {corpus: balanced, architecture: [srn, lstm, transformer], size: 32, seed: [1, 2, 3]}
  # New ones
  watched: {corpus: [unbalanced, joined], architecture: [srn, lstm], size: 32, seed: [1, 2, 3], snapshots: 12}
  parted:
    corpus: [shuffled, balanced-in-turn, quarter-english, separate]
    architecture: [srn, lstm]
    size: 32
    seed: [1, 2, 3]

experiments:
  # Does a larger layer keep the languages apart?
  separation:
    type: separation
    title: Separation of Dutch and English
    models: bilingual
    texts: [nl, en]
    effects: [cognates-by-size, illusion-by-size]

  cognates-by-size:
    type: contrast
    title: Cognate effect
    models: bilingual
    stimuli: &cognates {path: cognates-en-2, language: en}
    effect: control - cognate

  illusion-by-size:
    type: contrast
    title: Grammaticality preference
    models: bilingual
    stimuli: &embeddings
      - {path: illusion-nl-2, language: nl}
      - {path: illusion-en-2, language: en}
    effect: ungrammatical - grammatical

  # Is the cognate effect only frequency, and when does it appear?
  cognates:
    type: contrast
    title: Cognate effect by corpus
    models: [small, watched, parted]
    stimuli: *cognates
    effect: control - cognate
    frequency: true
    snapshots: true
    fit: {by: [corpus, architecture]}
    fits:
      # The paper's formula, without the size
      paper:
        by: corpus
        where: {corpus: [unbalanced, joined]}
        formula: effect ~ 0 + architecture + (architecture | item) + (architecture | seed)
      each:
        by: corpus
        where: {corpus: [unbalanced, joined]}
        formula: effect ~ 0 + architecture + (architecture | item) + (1 | model)
      # The items can differ in English alone, so each corpus is set against the English one.
      against-english: &against-english
        formula: >-
          effect ~ 0 + architecture + architecture:corpus
          + (1 | item) + (1 | item:corpus) + (1 | item:architecture) + (1 | item:corpus:architecture)
          + (1 | model) + (1 | corpus:seed)
        reference: {corpus: english}

  homographs:
    type: contrast
    title: Homograph effect by corpus
    models: [small, watched, parted]
    stimuli: {path: homographs-en-2, language: en}
    effect: control - homograph
    frequency: true
    fit: {by: [corpus, architecture]}
    fits: {against-english: *against-english}

  illusion:
    type: contrast
    title: Grammaticality preference by order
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
    samples: 4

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
    samples: 4

# The order that the paper describes is judged, and `joined` stands beside it.
scorecard: orders.tsv
