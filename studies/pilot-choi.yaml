# Choi and Park (2022) on real text, at a size that a laptop can train in an hour.
#
#   ./run --configfile studies/pilot-choi.yaml
name: pilot-choi

texts:
  wikipedia:
    language: en
    sources: [enwiki-sample, enwiki-sample-2, enwiki-sample-3, enwiki-sample-4]
    sentences: 120000
    vocabulary: 8000
    lowercase: true
  # An open stand-in for the Korean textbooks. With your own: sources: [{path: textbooks/}]
  learner: {language: en, sources: [onestopenglish, dream, clear], vocabulary: 8000, lowercase: true}
  wikitext: {language: en, sources: [wikitext-2]}

# As in the paper, the second-language reader has read much less, so neither corpus is cut down.
corpora:
  wikipedia: {mix: {wikipedia: 1}, fraction: 1}
  learner: {mix: {learner: 1}, fraction: 1, augment: 0.65}
  learner-plain: {mix: {learner: 1}, fraction: 1} # for the search of the rate

architectures:
  reader:
    type: lstm
    layers: 1
    tied: true
    optimiser: adamw
    batch_size: 32
    dropout: 0.1
    epochs: 2
    rate_search: {corpus: learner-plain, size: 64, epochs: 1, rates: [0.003, 0.01, 0.03]}

# The paper's Table 3 is these models' rows of tables/models.tsv.
models:
  L1: {corpus: wikipedia, architecture: reader, size: 64}
  L2: {corpus: learner, architecture: reader, size: 64}

experiments:
  # The rate of 20 overshoots in models this small, so each model chooses its own,
  # on a kind of text that is as new to it as the test is.
  stories: # Tables 1, 2, 4 and 5
    <<: &chosen
      models: [L1, L2]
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

  # The same by simreader's defaults, with the corrected alignment, frequency and spillover
  stories-corrected:
    <<: *chosen
    type: reading_times
    title: Natural Stories, with frequency and spillover
    text: naturalstories
    times: naturalstories-means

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
    samples: 5

scorecard: choi-2022
