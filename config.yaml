# The demo: every kind of figure and table in a few minutes, with no download.
#
# Its languages are generated from a toy grammar with known answers (docs/method.md, "The demo"), so
# it shows that the pipeline works, and nothing about Dutch or English. docs/study.md has every key.
name: demo

texts:
  en: {language: en, sources: [demo-english], sentences: 4000}
  nl: {language: nl, sources: [demo-dutch], sentences: 4000}

corpora:
  dutch: {mix: {nl: 1}}
  english: {mix: {en: 1}}
  balanced: {mix: {nl: 0.5, en: 0.5}}
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]}

architectures:
  srn: {type: srn, learning_rate: 2, bptt: 3, batch_size: 64, dropout: 0.1, epochs: 4}
  lstm: {type: lstm, learning_rate: 10, bptt: 8, batch_size: 32, dropout: 0.1, epochs: 4, layers: 1}
  transformer:
    {type: transformer, learning_rate: 2, bptt: 12, batch_size: 16, dropout: 0, epochs: 3, layers: 1, heads: 2}

models:
  grid:
    corpus: [dutch, english, balanced, unbalanced]
    architecture: [srn, lstm, transformer]
    size: [16, 32]
    seed: [1, 2]

experiments:
  cognates:
    type: contrast
    title: Cognate effect
    models: grid
    stimuli: {path: demo-cognates, language: en}
    effect: control - cognate

  illusion:
    type: contrast
    title: Grammaticality preference
    models: grid
    stimuli:
      - {path: demo-illusion-nl, language: nl}
      - {path: demo-illusion-en, language: en}
    effect: ungrammatical - grammatical
    fit:
      by: [language, corpus]
      formula: effect ~ 0 + architecture + architecture:log_size + (1 | item) + (1 | model)
