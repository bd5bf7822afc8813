# Does a model with a reader's first language and amount of English predict that reader better?
#
#   ./run --configfile studies/l2-readers.yaml
#
# l2-readers.tsv holds the predictions, and docs/findings/l2-readers.md the design.
name: l2-readers

compute: {mixed_precision: true} # quicker, on a processor that has bfloat16

texts:
  en: {language: en, sources: enwiki-sample, <<: &text {sentences: 48000, take: first, subwords: true, vocabulary: 2000, lowercase: true}}
  nl: {language: nl, sources: [nlwiki-wikineural, nlwiki-lassy, nlwiki-lassy-old, nlwiki-alpino], <<: *text}
  de: {language: de, sources: dewiki-sample, <<: *text}
  es: {language: es, sources: eswiki-sample, <<: *text}
  ko: {language: ko, sources: kowiki-sample, <<: *text}

# Each learner reads half a million words of its first language, which is most of our Dutch, and as
# many of English. A seed's English sentences are the same whatever the first language.
corpora:
  english: {mix: {en: 1}, size: 500000, shares: words}
  nl-then: {mix: {nl: 1, en: 1}, order: [nl, en], <<: &pair {size: 1000000, shares: words}}
  de-then: {mix: {de: 1, en: 1}, order: [de, en], <<: *pair}
  es-then: {mix: {es: 1, en: 1}, order: [es, en], <<: *pair}
  ko-then: {mix: {ko: 1, en: 1}, order: [ko, en], <<: *pair}
  nl-with: {mix: {nl: 1, en: 1}, <<: *pair}
  de-with: {mix: {de: 1, en: 1}, <<: *pair}
  es-with: {mix: {es: 1, en: 1}, <<: *pair}
  ko-with: {mix: {ko: 1, en: 1}, <<: *pair}
  nl-still: {mix: {nl: 1, en: 1}, order: [nl, en], batches: overlapping, <<: *pair}
  de-still: {mix: {de: 1, en: 1}, order: [de, en], batches: overlapping, <<: *pair}
  es-still: {mix: {es: 1, en: 1}, order: [es, en], batches: overlapping, <<: *pair}
  ko-still: {mix: {ko: 1, en: 1}, order: [ko, en], batches: overlapping, <<: *pair}

architectures:
  lstm: {type: lstm, layers: 1, learning_rate: 0.01, <<: &once {optimiser: adamw, tied: true, batch_size: 16, dropout: 0, epochs: 1, keep: last}}
  transformer: {type: transformer, layers: 1, heads: 2, learning_rate: 0.003, <<: *once}

models:
  # One language and then the other, both at once, and English with the first still in use
  sequential: {corpus: [nl-then, de-then, es-then, ko-then], architecture: [lstm, transformer], snapshots: 8, <<: &small {size: 32}}
  simultaneous: {corpus: [nl-with, de-with, es-with, ko-with], architecture: lstm, <<: *small}
  continuing: {corpus: [nl-still, de-still, es-still, ko-still], architecture: lstm, <<: *small}
  english: {corpus: english, architecture: [lstm, transformer], snapshots: 8, <<: *small}
  n-gram: {corpus: english, ngram: 5}
  GPT-2: {huggingface: openai-community/gpt2}
  # The same models with less memory
  forgetful: {like: english, memory: [2, 4]}
  fading: {like: english, decay: 0.2}
  bilingual: {corpus: nl-with, architecture: lstm, <<: *small}
  forgetful-bilingual: {like: bilingual, memory: 4}
  fading-bilingual: {like: bilingual, decay: 0.2}
  forgetful-GPT-2: {like: GPT-2, memory: 4}
  fading-GPT-2: {like: GPT-2, decay: 0.2, samples: 8}

experiments:
  match:
    title: Dutch, German and Spanish readers of English
    models: [sequential, simultaneous, continuing, english, n-gram, GPT-2]
    text: meco-l2-texts
    times: {path: meco-l2-means, where: {l1: [Dutch, German, Spanish]}}
    groups: l1
    compare: {shared: true, match: l1}
    <<: &reading
      type: reading_times
      language: en
      fit:
        formula: rt ~ frequency * length + frequency_1 * length_1 + surprisal + surprisal_1 + (1 | word)

  learners:
    title: Second-language readers
    models: &theories [sequential, english, forgetful, fading, n-gram, GPT-2]
    text: meco-l2-texts
    times: meco-l2-means
    groups: l1
    compare: {snapshots: true, beside: [ucl, stories]}
    <<: *reading

  # As in MECO's means, a skipped word counts as 0 ms.
  ucl:
    title: Native readers of UCL
    models: *theories
    text: ucl-sentences
    times: {path: ucl-eyetracking, where: {background: native}}
    means: true
    exclude: {skipped: false, impossible: false}
    compare: {snapshots: true}
    <<: *reading

  stories:
    title: Native readers of Natural Stories
    models: *theories
    text: naturalstories
    times: naturalstories-means
    compare: {snapshots: true}
    <<: *reading

  illusion:
    type: contrast
    title: The grammaticality illusion with less memory
    models: [bilingual, forgetful-bilingual, fading-bilingual, GPT-2, forgetful-GPT-2, fading-GPT-2]
    stimuli: [{path: illusion-en-2, language: en}, {path: illusion-nl-2, language: nl}]
    effect: ungrammatical - grammatical
    fit: {by: [language, label]}
    figure: {x: label, colour: corpus, panels: language}

scorecard: l2-readers.tsv
