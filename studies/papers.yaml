# The papers at full size, for a GPU cluster. docs/reference/papers-settings.md sets each of their settings beside its key.
#
#   ./run --profile profiles/slurm --configfile studies/papers.yaml
name: papers

texts:
  en:
    language: en
    sources: [gulordava-english]
    sentences: 2000000
    vocabulary: 50000
  nl:
    language: nl
    sources: [nlwiki-2023]
    sentences: 2000000
    vocabulary: 50000
    min_article_words: 100 # two thirds of the Dutch articles are shorter than this
    # The paper added 27 words of Frank's items, and does not list them. These are a model's choice
    # of the rarest before the measured word. `simreader check` names any others that are unknown.
    extra_words:
      [
        aankeek, afleidde, beangstigde, begroette, beloonde, beschutte, bezeerde, conciërge,
        conducteur, eergisteren, eventjes, inhuurde, instrueerde, irriteerde, kookte, meebracht,
        ondervroeg, opticien, plezierde, schoonmaker, stoorde, vakman, vanmiddag, vanmorgen,
        vanochtend, verontrustte, verwondde,
      ]
  # An open stand-in for the Korean textbooks. With your own: sources: [{path: textbooks/}]
  learner: {language: en, sources: [onestopenglish, dream, clear], vocabulary: 50000}
  wikitext: {language: en, sources: [wikitext-2]}
  held-out: {language: en, sources: [gulordava-english-valid], sentences: 100000}

corpora:
  dutch: {mix: {nl: 1}}
  english: {mix: {en: 1}}
  balanced: {mix: {nl: 0.5, en: 0.5}} # shuffled
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]} # in turn, in every epoch
  # What the usual batching makes of that order. The paper's code may have done this.
  joined: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], batches: joined}
  learner: {mix: {learner: 1}, augment: 0.65} # 5.1M added tokens to 7.9M
  learner-plain: {mix: {learner: 1}}

# Table 1 of Roslund and Matusevych. The rates are those that their search picked. To repeat it,
# replace a rate with `rate_search: {corpus: english, size: 128}`.
architectures:
  srn:
    <<: &table-1
      {optimiser: sgd, batch_size: 64, dropout: 0.2, epochs: 10, clip: 0.25, patience: 3, decay: 4, keep: last}
    type: srn
    layers: 1
    bptt: 3
    learning_rate: 2
  lstm: {<<: *table-1, type: lstm, layers: 2, bptt: 35, learning_rate: 20}
  transformer: {<<: *table-1, type: transformer, layers: 8, heads: 8, bptt: 35, learning_rate: 2}
  # The published L1 model's, which L2 shares
  gulordava:
    {type: lstm, layers: 2, dropout: 0.2, learning_rate: 20, batch_size: 128, epochs: 40, patience: 1}

models:
  grid:
    corpus: [dutch, english, balanced, unbalanced, joined]
    architecture: [srn, lstm, transformer]
    size: [32, 64, 128, 256, 512, 1024]
    seed: [1, 2, 3]
  # Choi and Park's Table 3 is these models' rows of tables/models.tsv.
  L1: {weights: gulordava-lstm, vocabulary: gulordava-vocabulary, validation: held-out}
  L2: {corpus: learner, architecture: gulordava, size: 650}
  L2-unaugmented: {corpus: learner-plain, architecture: gulordava, size: 650, seed: 1}

experiments:
  # Roslund and Matusevych (2022). The fits with `paper` in their name have the paper's formula. The
  # others have (1 | model), since all items share a model, and (1 | seed), since its models share a text.
  cognates: # Figure 1
    type: contrast
    title: Cognate effect
    models: grid
    stimuli: {path: cognates-poort, language: en}
    effect: control - cognate
    fit:
      by: corpus
      formula: &differences >-
        effect ~ architecture * log_size + (architecture + log_size | item) + (1 | model) + (1 | seed)
    fits:
      paper:
        by: corpus
        where: {corpus: [english, balanced]}
        formula: &paper-differences >-
          effect ~ architecture * log_size
          + (architecture + log_size | item) + (architecture + log_size | seed)
        reference: {architecture: srn}
      paper-unbalanced:
        by: corpus
        where: {corpus: [unbalanced, joined]}
        formula: *paper-differences
        reference: {architecture: transformer}
      unbalanced:
        by: corpus
        where: {corpus: [unbalanced, joined]}
        formula: *differences
        reference: {architecture: transformer}
      # Each architecture against zero
      paper-each:
        by: corpus
        formula: &paper-each >-
          effect ~ 0 + architecture + architecture:log_size
          + (architecture + log_size | item) + (architecture + log_size | seed)
      each:
        by: corpus
        formula: &each >-
          effect ~ 0 + architecture + architecture:log_size
          + (architecture + log_size | item) + (1 | model) + (1 | seed)
      each-size: &each-size
        by: [language, corpus, size]
        formula: effect ~ 0 + architecture + (1 | item) + (1 | model)
      # The items can differ in English alone, so each bilingual effect is set against the English one.
      against-english:
        formula: >-
          effect ~ 0 + architecture + architecture:corpus + architecture:corpus:log_size
          + (1 | item) + (1 | item:corpus) + (1 | item:architecture) + (1 | item:corpus:architecture)
          + (1 | model) + (1 | corpus:seed)
        reference: {corpus: english}

  illusion: # Figure 2
    type: contrast
    title: Grammaticality preference
    models: grid
    stimuli:
      - {path: frank2016-dutch, language: nl}
      - {path: frank2016-english, language: en}
    effect: ungrammatical - grammatical
    unknown: drop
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
        where: &their-corpora {corpus: [dutch, english, balanced, unbalanced]}
        formula: >-
          effect ~ corpus * architecture + architecture:log_size + corpus:architecture:log_size
          + (architecture + log_size | item) + (1 | model) + (1 | corpus:seed)
      three-way-paper:
        by: language
        where: *their-corpora
        formula: >-
          effect ~ corpus * architecture + architecture:log_size + corpus:architecture:log_size
          + (architecture + log_size | item) + (architecture + log_size | seed)
      curved:
        where: {corpus: dutch, architecture: lstm}
        formula: >-
          effect ~ log_size + I(log_size^2) + (log_size + I(log_size^2) || item) + (1 | model)

  # Choi and Park (2022), with the adaptation and the rows of van Schijndel and Linzen (2018)
  stories: &stories # Tables 1, 2, 4 and 5
    type: reading_times
    title: Natural Stories
    models: [L1, L2]
    text: naturalstories
    times: naturalstories-readers
    alignment: 2021
    rate: 20
    carry_gradients: true
    average: sentences
    rows: test
    context: sentence
    exclude: {unknown: false, impossible: false}
    fit:
      formula: >-
        rt ~ position + length + surprisal + adaptive
        + (1 + position + length + surprisal + adaptive | reader) + (1 | word)
      test: [surprisal, adaptive]
    fits:
      without-adaptive:
        formula: rt ~ position + length + surprisal + (1 + position + length + surprisal | reader) + (1 | word)
        test: surprisal

  stories-development:
    <<: *stories
    title: Natural Stories, development rows
    rows: development

  relatives: # Figures 1 and 4
    type: trial_order
    title: Adapting to reduced relatives
    models: [L1, L2]
    stimuli: &relatives relatives-en-2
    orders: 4
    region: 3
    rate: 20
    carry_gradients: true
    unknown: keep

  datives: &datives # Figures 2, 3, 5 and 6
    type: priming
    title: Dative priming
    models: [L1, L2]
    stimuli: vanschijndel-datives
    fillers: {L1: wikitext, L2: learner}
    primes: 100
    filler_sentences: 1000
    rates: [0.002, 0.02, 0.2, 2, 20, 200]
    samples: 10
    carry_gradients: true

  # The same by the corrected method. Gradients are cleared after each sentence, and each model
  # chooses its rate on a kind of text that is as new to it as the test is.
  stories-corrected:
    <<: &chosen
      models: [L1, L2]
      rate: [0.02, 0.06, 0.2, 0.6, 2, 6, 20, 60]
      rate_text: {L1: learner, L2: wikitext}
      rate_sentences: 500
    type: reading_times
    title: Natural Stories, corrected method
    text: naturalstories
    times: naturalstories-readers
    alignment: 2025
    frequency: en
    spillover: 2
    # All readers share each word of the text, and a reader's times in one sentence go together.
    fit:
      formula: >-
        rt ~ position + length + length_1 + length_2 + frequency + frequency_1 + frequency_2
        + surprisal + surprisal_1 + surprisal_2 + adaptive + adaptive_1 + adaptive_2
        + (1 + surprisal + adaptive || reader) + (1 | word) + (1 | item:zone) + (1 | reader:sentence)
    fits:
      without-adaptive:
        formula: >-
          rt ~ position + length + length_1 + length_2 + frequency + frequency_1 + frequency_2
          + surprisal + surprisal_1 + surprisal_2
          + (1 + surprisal || reader) + (1 | word) + (1 | item:zone) + (1 | reader:sentence)

  relatives-corrected:
    <<: *chosen
    type: trial_order
    title: Adapting to reduced relatives, corrected method
    stimuli: *relatives

  datives-corrected:
    <<: *datives
    title: Dative priming, corrected method
    carry_gradients: false

  # In neither paper
  eye-tracking:
    <<: *chosen
    type: reading_times
    title: UCL first-pass times
    text: ucl-sentences
    times: ucl-eyetracking
    order: reader
    # With six second-language readers, the fit on them is exploratory.
    fit: {by: background}

scorecard: [roslund-2022, choi-2022, sound-2022, corrected-2022]

# One small model would leave most of a card idle.
compute: {models_per_job: 3}
