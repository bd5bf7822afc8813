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

corpora:
  dutch: {mix: {nl: 1}}
  english: {mix: {en: 1}}
  balanced: {mix: {nl: 0.5, en: 0.5}} # shuffled
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]} # in turn, in every epoch

# Table 1 of Roslund and Matusevych, which the defaults follow. The rates are those that their search
# picked. To repeat it, replace a rate with `rate_search: {corpus: english, size: 128}`.
architectures:
  srn: {type: srn, learning_rate: 2}
  lstm: {type: lstm, learning_rate: 20}
  transformer: {type: transformer, learning_rate: 2}

models:
  grid:
    corpus: [dutch, english, balanced, unbalanced]
    architecture: [srn, lstm, transformer]
    size: [32, 64, 128, 256, 512, 1024]
    seed: [1, 2, 3]

experiments:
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
        where: {corpus: unbalanced}
        formula: *differences
        reference: {architecture: transformer}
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
    # As in the paper, each architecture is tested against zero.
    fit:
      by: [language, corpus]
      formula: >-
        effect ~ 0 + architecture + architecture:log_size
        + (architecture + log_size | item) + (1 | model)
    fits:
      paper:
        by: [language, corpus]
        formula: >-
          effect ~ 0 + architecture + architecture:log_size
          + (architecture + log_size | item) + (architecture + log_size | seed)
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
