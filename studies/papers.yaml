# The papers at full size, for a GPU cluster.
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
    # The paper added 27 words of Frank's items to its Dutch vocabulary. These are the rarer words
    # that come before the measured one.
    extra_words:
      [
        aankeek, aanklager, afleidde, ambtenaar, apotheker, arbeider, beangstigde, bedankte,
        begeleidde, begroette, bekritiseerde, beloonde, beschutte, bewaker, bewonderde, bezeerde,
        bezoeker, conciërge, conducteur, eergisteren, eventjes, gisteren, haatte, herkende, huurder,
        inhuurde, instrueerde, irriteerde, klerk, kookte, meebracht, negeerde, ondervroeg, opticien,
        overtuigde, plezierde, saxofonist, schoonmaker, sportman, stoorde, toeschouwer, trompettist,
        vakman, vanmiddag, vanmorgen, vanochtend, vergat, verontrustte, verraste, verwarde,
        verwondde, voorman, vreemdeling,
      ]
  # An open stand-in for the Korean textbooks. With your own: sources: [{path: textbooks/}]
  learner: {language: en, sources: [onestopenglish, dream, clear], vocabulary: 50000}
  wikitext: {language: en, sources: [wikitext-2]}

corpora:
  dutch: {mix: {nl: 1}}
  english: {mix: {en: 1}}
  balanced: {mix: {nl: 0.5, en: 0.5}} # shuffled
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]} # in turn, in every epoch
  learner: {mix: {learner: 1}, augment: 0.65} # 5.1M added tokens to 7.9M
  learner-plain: {mix: {learner: 1}}

# Table 1 of Roslund and Matusevych, which the defaults follow. The rates are those that their search
# picked. To repeat it, replace a rate with `rate_search: {corpus: english, size: 128}`.
architectures:
  srn: {type: srn, learning_rate: 2}
  lstm: {type: lstm, learning_rate: 20}
  transformer: {type: transformer, learning_rate: 2}
  gulordava: {type: lstm, learning_rate: 20, batch_size: 128, epochs: 40}

models:
  grid:
    corpus: [dutch, english, balanced, unbalanced]
    architecture: [srn, lstm, transformer]
    size: [32, 64, 128, 256, 512, 1024]
    seed: [1, 2, 3]
  L1: {weights: gulordava-lstm, vocabulary: gulordava-vocabulary}
  L2: {corpus: learner, architecture: gulordava, size: 650}
  L2-unaugmented: {corpus: learner-plain, architecture: gulordava, size: 650}

experiments:
  # Roslund and Matusevych (2022)
  cognates: # Figure 1
    type: contrast
    title: Cognate effect
    models: grid
    stimuli: {path: cognates-en, language: en}
    effect: control - cognate
    # The main fit is the default one, with (1 | model). The paper's formula lacks that term.
    fits:
      paper:
        by: corpus
        where: {corpus: [english, balanced]}
        formula: &differences >-
          effect ~ architecture * log_size
          + (architecture + log_size | item) + (architecture + log_size | seed)
        reference: {architecture: srn}
      paper-unbalanced:
        by: corpus
        where: {corpus: unbalanced}
        formula: *differences
        reference: {architecture: transformer}
      unbalanced:
        where: {corpus: unbalanced}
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
          + (architecture + log_size | item) + (1 | model)
      each-size: &each-size
        by: [language, corpus, size]
        formula: effect ~ 0 + architecture + (1 | item) + (1 | model)

  illusion: # Figure 2
    type: contrast
    title: Grammaticality preference
    models: grid
    stimuli:
      - {path: frank2016-dutch, language: nl}
      - {path: frank2016-english, language: en}
    effect: ungrammatical - grammatical
    people:
      - {path: frank2016-dutch-in-dutch, language: nl, label: Dutch readers}
      - {path: frank2016-dutch-in-english, language: en, label: Dutch readers}
      - {path: frank2016-german-in-english, language: en, label: German readers}
    # As in the paper, each architecture is tested against zero.
    fit: {by: [language, corpus], formula: *each}
    fits:
      paper: {by: [language, corpus], formula: *paper-each}
      each-size: *each-size
      # The reference is each language's monolingual corpus, which the grid lists first.
      three-way:
        by: language
        formula: >-
          effect ~ corpus * architecture + architecture:log_size + corpus:architecture:log_size
          + (architecture + log_size | item) + (1 | model)
      three-way-paper:
        by: language
        formula: >-
          effect ~ corpus * architecture + architecture:log_size + corpus:architecture:log_size
          + (architecture + log_size | item) + (architecture + log_size | seed)

  # Choi and Park (2022)
  stories: # Tables 1, 2, 4 and 5
    type: reading_times
    title: Natural Stories
    models: [L1, L2]
    text: naturalstories
    times: naturalstories-readers
    alignment: 2025 # the papers had the earlier one, 2021

  eye-tracking:
    type: reading_times
    title: UCL first-pass times
    models: [L1, L2]
    text: ucl-sentences
    times: ucl-eyetracking
    order: reader
    # With six second-language readers, the fit on them is exploratory.
    fit: {by: background}

  relatives: # Figures 1 and 4
    type: trial_order
    title: Adapting to reduced relatives
    models: [L1, L2]
    stimuli: relatives-en

  datives: # Figures 2, 3, 5 and 6
    type: priming
    title: Dative priming
    models: [L1, L2]
    stimuli: vanschijndel-datives
    fillers: {L1: wikitext, L2: learner}
    samples: 10

scorecard: [roslund-2022, choi-2022]
