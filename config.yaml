# The demo: every kind of figure and table in a few minutes, with no download.
#
# Its languages are generated from a toy grammar with known answers (docs/reference/method.md, "The demo"), so
# it shows that the pipeline works, and nothing about Dutch or English. docs/reference/study.md has every key.
name: demo

texts:
  en: {language: en, sources: [demo-english], sentences: 4000}
  nl: {language: nl, sources: [demo-dutch], sentences: 4000}
  native: {language: en, sources: [demo-native]}
  learner: {language: en, sources: [demo-learner]}
  native-nl: {language: nl, sources: [demo-dutch-stories]}

corpora:
  dutch: {mix: {nl: 1}}
  english: {mix: {en: 1}}
  balanced: {mix: {nl: 0.5, en: 0.5}}
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]}
  # With a `fraction`, a corpus is not cut to the size of those that it is compared with.
  native: {mix: {native: 1}, fraction: 1}
  learner: {mix: {learner: 1}, fraction: 1, augment: 0.65}
  two-natives: {mix: {native: 0.5, native-nl: 0.5}, fraction: 2}

architectures:
  srn: {type: srn, optimiser: adamw, learning_rate: 0.02, bptt: 3, batch_size: 64, dropout: 0.1, epochs: 4}
  lstm:
    {type: lstm, optimiser: adamw, learning_rate: 0.03, bptt: 8, batch_size: 32, dropout: 0.1, epochs: 4, layers: 1}
  reader: {type: lstm, learning_rate: 10, bptt: 8, batch_size: 32, dropout: 0.1, epochs: 6, layers: 1}
  transformer:
    {type: transformer, learning_rate: 2, bptt: 12, batch_size: 16, dropout: 0, epochs: 3, layers: 1, heads: 2}

models:
  grid:
    corpus: [dutch, english, balanced, unbalanced]
    architecture: [srn, lstm, transformer]
    size: [16, 32]
    snapshots: 2
  L1: {corpus: native, architecture: reader, size: 32}
  L2: {corpus: learner, architecture: reader, size: 32}
  bilingual: {corpus: two-natives, architecture: reader, size: 32}

experiments:
  cognates:
    type: contrast
    title: Cognate effect
    models: grid
    stimuli: {path: demo-cognates, language: en}
    effect: control - cognate
    frequency: true
    snapshots: true
    planted:
      - {value: 0, where: {corpus: english}}
      - {value: positive, where: {corpus: balanced}}
      - value: positive
        where: {corpus: unbalanced}
        note: The effect is planted in the Dutch text, and a model that ends on English can forget it.

  illusion:
    type: contrast
    title: Grammaticality preference
    models: grid
    stimuli:
      - {path: demo-illusion-nl, language: nl}
      - {path: demo-illusion-en, language: en}
    effect: ungrammatical - grammatical
    people:
      - {path: demo-people-nl, language: nl, label: simulated readers}
      - {path: demo-people-en, language: en, label: simulated readers}
    fit:
      by: [language, corpus]
      formula: effect ~ 0 + architecture + architecture:log_size + (1 | item) + (1 | model)
    planted:
      - {value: 2, where: {language: nl}}
      - {value: -2, where: {language: en}}
      - {value: 0.1, where: {language: nl, people: simulated readers}}
      - {value: -0.1, where: {language: en, people: simulated readers}}

  separation:
    type: separation
    title: Separation of the two languages
    models: grid
    texts: [nl, en]
    effects: cognates

  stories:
    type: reading_times
    title: Reading stories
    models: [L1, L2]
    text: demo-stories
    times: demo-times
    rate: 2
    context: sentence
    spillover: 0 # the simulated readers have none
    random_slopes: false
    fit: {test: [surprisal, adaptive]}
    planted:
      - {value: positive, where: {term: adaptive}}
      - {value: 0, where: {term: position}}
      - {value: 7.5, where: {term: length}} # 5 ms a letter, and the lengths' SD is 1.49

  relatives:
    type: trial_order
    title: Adapting to reduced relatives
    models: [L1, L2]
    stimuli: demo-relatives
    rate: 0.5
    planted:
      - {value: positive, where: {term: ambiguity}}
      - {value: negative, where: {term: "ambiguity:log_order"}}

  datives:
    type: priming
    title: Dative priming
    models: [L1, L2]
    stimuli: demo-datives
    fillers: {L1: native, L2: learner}
    primes: 30
    filler_sentences: 50
    samples: 3
    planted: {value: positive}

  across:
    type: priming
    title: Priming from Dutch to English
    models: bilingual
    stimuli: {path: demo-datives-nl, language: nl}
    targets: {path: demo-datives, language: en}
    fillers: native-nl
    primes: 30
    filler_sentences: 30
    rates: [0.02, 0.2, 2]
    samples: 3
    planted: {value: positive, where: {test: shared syntax}}

scorecard: [roslund-2022, choi-2022] # generated data get no verdict

compute: {device: cpu} # models this small gain nothing from a GPU
