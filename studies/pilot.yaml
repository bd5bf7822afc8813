# The papers' figures and tables on real data, cut down to two CPU cores.
#
#   ./run --configfile studies/pilot.yaml
#
# Nearly all of Frank's items have words that models this small do not know, so the illusion uses
# items of the same design that are made of frequent words.
name: pilot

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
  wikipedia: {language: en, sources: [enwiki-sample], vocabulary: 6000, lowercase: true}
  # An open stand-in for the Korean textbooks. With your own: sources: [{path: textbooks/}]
  learner: {language: en, sources: [onestopenglish, dream, clear], vocabulary: 6000, lowercase: true}
  wikitext: {language: en, sources: [wikitext-2]}

corpora:
  dutch: {mix: {nl: 1}, resample: true}
  english: {mix: {en: 1}, resample: true}
  balanced: {mix: {nl: 0.5, en: 0.5}, resample: true} # shuffled
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], resample: true} # in turn
  wikipedia: {mix: {wikipedia: 1}, resample: true}
  learner: {mix: {learner: 1}, augment: 0.65, resample: true}
  learner-plain: {mix: {learner: 1}, resample: true}

# One pass over the text. Batches of 16 give the models with long windows enough steps in it.
architectures:
  srn: {type: srn, learning_rate: 2, epochs: 1, keep: last}
  lstm: {type: lstm, learning_rate: 20, batch_size: 16, epochs: 1, keep: last}
  transformer: {type: transformer, learning_rate: 2, batch_size: 16, epochs: 1, keep: last, layers: 2}

models:
  grid:
    corpus: [dutch, english, balanced, unbalanced]
    architecture: [srn, lstm, transformer]
    size: 32 # a trend needs four sizes, so the time goes to seeds, and no formula has the size
    seed: [1, 2, 3]
  # Choi and Park's Table 3 is these models' rows of tables/models.tsv.
  L1: {corpus: wikipedia, architecture: lstm, size: 64, seed: [1, 2, 3]}
  L2: {corpus: learner, architecture: lstm, size: 64, seed: [1, 2, 3]}
  L2-unaugmented: {corpus: learner-plain, architecture: lstm, size: 64} # in no experiment

experiments:
  # Roslund and Matusevych (2022). The fits with `paper` in their name have the paper's formula. The
  # others have (1 | model), since all items share a model, and (1 | seed), since its models share a text.
  cognates: # Figure 1
    type: contrast
    title: Cognate effect
    models: grid
    stimuli: {path: cognates-en-2, language: en}
    effect: control - cognate
    fit:
      by: corpus
      formula: &differences >-
        effect ~ architecture + (architecture | item) + (1 | model) + (1 | seed)
    fits:
      paper:
        by: corpus
        where: {corpus: [english, balanced]}
        formula: &paper-differences >-
          effect ~ architecture + (architecture | item) + (architecture | seed)
        reference: {architecture: srn}
      paper-unbalanced:
        by: corpus
        where: {corpus: unbalanced}
        formula: *paper-differences
        reference: {architecture: transformer}
      unbalanced:
        by: corpus
        where: {corpus: unbalanced}
        formula: *differences
        reference: {architecture: transformer}
      # Each architecture against zero
      paper-each:
        by: corpus
        formula: &paper-each >-
          effect ~ 0 + architecture + (architecture | item) + (architecture | seed)
      each:
        by: corpus
        formula: &each >-
          effect ~ 0 + architecture + (architecture | item) + (1 | model) + (1 | seed)
      each-size: &each-size
        by: [language, corpus, size]
        formula: effect ~ 0 + architecture + (1 | item) + (1 | model)
      # The items can differ in English alone, so each bilingual effect is set against the English one.
      against-english:
        formula: >-
          effect ~ 0 + architecture + architecture:corpus
          + (1 | item) + (1 | item:corpus) + (1 | item:architecture) + (1 | item:corpus:architecture)
          + (1 | model) + (1 | corpus:seed)
        reference: {corpus: english}

  illusion: # Figure 2
    type: contrast
    title: Grammaticality preference
    models: grid
    stimuli:
      - {path: illusion-nl-2, language: nl}
      - {path: illusion-en-2, language: en}
    effect: ungrammatical - grammatical
    people:
      - {path: frank2016-dutch-in-dutch, language: nl, label: Dutch readers, exclude: {impossible: false}}
      - {path: frank2016-dutch-in-english, language: en, label: Dutch readers, exclude: {impossible: false}}
      - {path: frank2016-german-in-english, language: en, label: German readers, exclude: {impossible: false}}
    # As in the paper, each architecture is tested against zero.
    fit: {by: [language, corpus], formula: *each}
    fits:
      paper: {by: [language, corpus], formula: *paper-each}
      each-size: *each-size
      # The reference is each language's monolingual corpus, which the grid lists first.
      three-way:
        by: language
        formula: >-
          effect ~ corpus * architecture + (architecture | item) + (1 | model) + (1 | corpus:seed)
      three-way-paper:
        by: language
        formula: >-
          effect ~ corpus * architecture + (architecture | item) + (architecture | seed)

  # Choi and Park (2022). Their rate of 20 overshoots in models this small, so each model chooses its
  # own, on a kind of text that is as new to it as the test is.
  stories: # Tables 1, 2, 4 and 5
    <<: &chosen
      models: [L1, L2]
      rate: [0.02, 0.06, 0.2, 0.6, 2, 6, 20]
      rate_text: {L1: learner, L2: wikitext}
    type: reading_times
    title: Natural Stories
    text: naturalstories
    times: naturalstories-means
    alignment: 2021
    context: sentence
    exclude: {impossible: false}
    fit:
      formula: rt ~ position + length + surprisal + adaptive + (1 | word)
      test: [surprisal, adaptive]
    fits:
      without-adaptive:
        formula: rt ~ position + length + surprisal + (1 | word)
        test: surprisal

  stories-corrected:
    <<: *chosen
    type: reading_times
    title: Natural Stories, with frequency and spillover
    text: naturalstories
    times: naturalstories-means
    alignment: 2025
    context: sentence
    frequency: wikipedia
    spillover: 2
    # The times of the words in one sentence go together.
    fit:
      formula: >-
        rt ~ position + length + length_1 + length_2 + frequency + frequency_1 + frequency_2
        + surprisal + surprisal_1 + surprisal_2 + adaptive + adaptive_1 + adaptive_2
        + (1 | word) + (1 | sentence)
    fits:
      without-adaptive:
        formula: >-
          rt ~ position + length + length_1 + length_2 + frequency + frequency_1 + frequency_2
          + surprisal + surprisal_1 + surprisal_2 + (1 | word) + (1 | sentence)

  eye-tracking:
    type: reading_times
    title: UCL first-pass times
    models: [L1, L2]
    text: ucl-sentences
    times: ucl-eyetracking
    exclude: {impossible: false}
    # With six second-language readers, the fit on them is exploratory.
    fit:
      by: background
      formula: rt ~ position + length + surprisal + (1 + position + length + surprisal | reader) + (1 | word)
      test: surprisal

  relatives: # Figures 1 and 4
    <<: *chosen
    type: trial_order
    title: Adapting to reduced relatives
    stimuli: relatives-en-2

  datives: # Figures 2, 3, 5 and 6
    type: priming
    title: Dative priming
    models: [L1, L2]
    stimuli: vanschijndel-datives
    fillers: {L1: wikitext, L2: learner}
    filler_sentences: 300
    samples: 3

scorecard: [roslund-2022, choi-2022, sound-2022]
