# Four eye-tracking measures of the Turkish readers of MECO-L2, from the file as it was published.
#
#   ./run --configfile studies/eye-tracking.yaml
#
# docs/findings/eye-tracking.md goes through this file.
name: eye-tracking

models:
  GPT-2: {huggingface: openai-community/gpt2}

experiments:
  turkish:
    type: reading_times
    title: Turkish readers of English
    models: GPT-2
    times:
      path: meco-l2-turkish
      columns: {reader: uniform_id, item: trialid, position: ianum, word: ia, sentence: sentnum}
    measures: {firstfix: firstfix.dur, gaze: firstrun.dur, total: dur, skip: firstrun.skip}
    exclude: {impossible: false, shorter_than: 80, deviations: 3}
    fit: {residuals: true}
    compare: {baseline: rt ~ frequency * length + frequency_1 * length_1, add: [surprisal, surprisal_1]}
