# Four eye-tracking measures of the Turkish readers of MECO-L2, from the file as it was published.
#
#   ./run --configfile studies/eye-tracking.yaml
#
# docs/eye-tracking.md goes through this file. Its models are those of sap.yaml.
name: eye-tracking

texts:
  en: {language: en, sources: enwiki-sample, sentences: 48000, take: first, subwords: true, vocabulary: 4000, lowercase: true}
corpora:
  english: {mix: {en: 1}}
architectures:
  lstm: {type: lstm, layers: 1, learning_rate: 20, batch_size: 16, dropout: 0.1, epochs: 1, keep: last}
models:
  LSTM: {corpus: english, architecture: lstm, size: 64}
  GPT-2: {huggingface: openai-community/gpt2}

experiments:
  turkish:
    type: reading_times
    title: Turkish readers of English
    models: [LSTM, GPT-2]
    times:
      path: meco-l2-turkish
      columns: {reader: uniform_id, item: trialid, position: ianum, word: ia, sentence: sentnum}
    measures: {firstfix: firstfix.dur, gaze: firstrun.dur, total: dur, skip: firstrun.skip}
    exclude: {impossible: false, shorter_than: 80, deviations: 3}
    fit:
      formula: >-
        rt ~ position + length + length_1 + frequency + frequency_1 + surprisal + surprisal_1
        + (1 | reader) + (1 | word)
      residuals: true
    compare: {baseline: rt ~ frequency * length + frequency_1 * length_1, add: [surprisal, surprisal_1]}
