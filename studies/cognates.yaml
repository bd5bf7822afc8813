# The smallest real result: the cognate effect in three small LSTMs trained on Wikipedia text.
#
#   ./run --configfile studies/cognates.yaml
#
# It downloads 35 MB.
name: cognates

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
  balanced: {mix: {nl: 0.5, en: 0.5}} # shuffled
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]} # in turn, in every epoch

architectures:
  lstm: {type: lstm, learning_rate: 20, epochs: 3}

models:
  readers: {corpus: [english, balanced, unbalanced], architecture: lstm, size: 64, seed: [1]}

experiments:
  cognates:
    type: contrast
    title: Cognate effect
    models: readers
    stimuli: cognates-en-2
    effect: control - cognate
    # With one model for each corpus, these p-values speak of other items, not of other models.
    fit:
      formula: effect ~ 0 + corpus + (1 | item)
    fits:
      against-english:
        formula: effect ~ corpus + (1 | item)
        reference: {corpus: english}
