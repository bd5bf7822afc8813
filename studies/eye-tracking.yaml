# Four eye-tracking measures of the Turkish readers of MECO-L2, from the file as it was published.
#
#   ./run --configfile studies/eye-tracking.yaml
#
# docs/eye-tracking.md goes through this file. Its models are those of sap.yaml.
name: eye-tracking

texts:
  en: {language: en, sources: enwiki-sample, sentences: 48000, subwords: true, vocabulary: 4000, min_count: 2, lowercase: true}
corpora:
  english: {mix: {en: 1}, resample: true}
architectures:
  lstm: {type: lstm, layers: 1, learning_rate: 20, batch_size: 16, dropout: 0.1, epochs: 1, keep: last}
models:
  LSTM: {corpus: english, architecture: lstm, size: 64, seed: [1, 2, 3]}
  GPT-2: {huggingface: openai-community/gpt2, space_correction: true}

experiments:
  turkish:
    type: reading_times
    title: Turkish readers of English
    models: [LSTM, GPT-2]
    times:
      path: meco-l2-turkish
      columns: {reader: uniform_id, item: trialid, position: ianum, word: ia, sentence: sentnum}
    measures: {firstfix: firstfix.dur, gaze: firstrun.dur, total: dur, skip: firstrun.skip}
    context: passage
    adapt: false
    spillover: 1
    frequency: {wordfreq: en}
    exclude: {shorter_than: 80, deviations: 3}
    random_slopes: false
    fit: {residuals: true}
    compare: {baseline: rt ~ frequency * length + frequency_1 * length_1, add: [surprisal, surprisal_1]}
