# The smallest sound result: the cognate effect in small LSTMs trained on Wikipedia text.
#
#   ./run --configfile studies/cognates.yaml
#
# It downloads 35 MB, and trains three seeds on each of four corpora.
name: cognates

texts:
  en: {language: en, sources: enwiki-sample, sentences: 48000, vocabulary: 6000, lowercase: true}
  nl:
    language: nl
    sources: [nlwiki-wikineural, nlwiki-lassy, nlwiki-lassy-old, nlwiki-alpino]
    sentences: 48000
    vocabulary: 6000
    lowercase: true

# The three bilingual corpora hold the same text, and differ only in how it is put into batches.
corpora:
  english: {mix: {en: 1}}
  shuffled: {mix: {nl: 0.75, en: 0.25}}
  in-turn: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]}
  joined: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], batches: joined}

# With these settings, two passes over a text this small are enough to beat its n-gram models.
architectures:
  lstm:
    type: lstm
    layers: 1
    tied: true
    optimiser: adamw
    learning_rate: 0.01
    batch_size: 32
    dropout: 0.1
    epochs: 2

models:
  readers: {corpus: [english, shuffled, in-turn, joined], architecture: lstm, size: 64}

experiments:
  cognates:
    type: contrast
    title: Cognate effect
    models: readers
    stimuli: {path: cognates-en-2, language: en}
    effect: control - cognate

  # The same, from the states in which each model is best at English and at Dutch
  after-english:
    type: contrast
    title: Cognate effect after English
    models: readers
    stimuli: {path: cognates-en-2, language: en}
    effect: control - cognate
    lead_in: {text: en, tries: 64}

  after-dutch:
    type: contrast
    title: Cognate effect after Dutch
    models: readers
    stimuli: {path: cognates-en-2, language: en}
    effect: control - cognate
    lead_in: {text: nl, tries: 64}

scorecard: cognates.tsv # predictions that were written before any effect was seen
