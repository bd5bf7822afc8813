# Roslund and Matusevych (2022) on real text, at a size that a laptop can train in a few hours.
#
#   ./run --configfile studies/pilot-roslund.yaml
#
# Nearly all of Frank's items have words that models this small do not know, so the illusion uses
# items of the same design that are made of frequent words.
name: pilot-roslund

texts:
  en:
    language: en
    sources: [enwiki-sample, enwiki-sample-2, enwiki-sample-3, enwiki-sample-4]
    sentences: 48000
    vocabulary: 3000
    lowercase: true
    extra_words: # the items' words that are not among those 3,000
      [accent, agree, beautiful, bird, blind, cave, chaos, coat, crowd, danger, desk, detail, doubt,
       everyone, farm, fort, frog, garden, golf, happy, interested, jury, knew, lot, meat, moment,
       noise, papers, prepared, priest, prison, protected, rat, spoke, standing, storm, taste,
       teacher, thin, unusual, villa, village, waiting, wolf, wood, youth]
  nl:
    language: nl
    sources:
      [nlwiki-wikineural, nlwiki-lassy, nlwiki-lassy-old, nlwiki-alpino, nlwiki-leipzig, europarl-nl,
       eindhoven-nl, conll2002-nl]
    sentences: 48000
    vocabulary: 3000
    lowercase: true
    extra_words: [beschermde, filosoof, kapitein, priester, steunde, verving, vijand]

# The paper's Dutch-only corpus is left out, since none of its main claims rests on it.
corpora:
  english: {mix: {en: 1}}
  balanced: {mix: {nl: 0.5, en: 0.5}}
  # These three hold the same text, and differ only in how it is put into batches.
  unbalanced: {mix: {nl: 0.75, en: 0.25}, order: [nl, en]} # in turn, as the paper describes it
  joined: {mix: {nl: 0.75, en: 0.25}, order: [nl, en], batches: joined}
  shuffled: {mix: {nl: 0.75, en: 0.25}}

# The paper's plain SGD needs more steps than a processor can afford, so these train by AdamW, with
# tied weights. The SRN's and the LSTM's rates gave the best validation perplexity of 0.003, 0.01 and
# 0.03, after one epoch of the shuffled corpus with 5,000 words a language. The Transformer learns
# little at 0.01 or more, so it searches lower rates.
architectures:
  srn:
    <<: &training {tied: true, optimiser: adamw, dropout: 0.1, epochs: 2, keep: last}
    type: srn
    learning_rate: 0.01
    batch_size: 256 # its windows have only 3 tokens
  lstm: {<<: *training, type: lstm, layers: 1, learning_rate: 0.03, batch_size: 32}
  transformer:
    <<: *training
    type: transformer
    layers: 2
    heads: 4
    batch_size: 32
    rate_search: {corpus: shuffled, size: 64, epochs: 1, rates: [0.002, 0.005]}

models:
  grid:
    corpus: [english, balanced, unbalanced, joined, shuffled]
    architecture: [srn, lstm, transformer]
    size: 64 # a trend needs four sizes, so the time goes to seeds

experiments:
  # The fits with `paper` in their name have the paper's formula, without the size. The others have
  # (1 | model), since all items share a model, and (1 | seed), since its models share a text.
  cognates: # Figure 1
    type: contrast
    title: Cognate effect
    models: grid
    stimuli: {path: cognates-poort, language: en}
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
      - {path: frank2016-dutch-in-dutch, language: nl, label: Dutch readers}
      - {path: frank2016-dutch-in-english, language: en, label: Dutch readers}
      - {path: frank2016-german-in-english, language: en, label: German readers}
    # As in the paper, each architecture is tested against zero.
    fit: {by: [language, corpus], formula: *each}
    fits:
      paper: {by: [language, corpus], formula: *paper-each}
      each-size: *each-size

  # Is the cognate effect that of a model which takes English for Dutch? Each model reads the items
  # from a zero state, and from the states in which it is best at English and at Dutch.
  from-zero: &states
    type: contrast
    title: Cognate effect from a zero state
    models: grid
    stimuli: {path: cognates-poort, language: en}
    effect: control - cognate
    fit: {by: [corpus, architecture]}
  after-english:
    <<: *states
    title: Cognate effect after English
    lead_in: {text: en, tries: 32}
  after-dutch:
    <<: *states
    title: Cognate effect after Dutch
    lead_in: {text: nl, tries: 32}

scorecard: [roslund-2022, pilot-batches.tsv]
