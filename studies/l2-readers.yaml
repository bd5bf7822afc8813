# Does a model with a reader's first language and amount of English predict that reader better?
#
#   ./run --configfile studies/l2-readers.yaml
#
# l2-readers.tsv holds the predictions, and docs/l2-readers.md the result.
name: l2-readers

texts:
  en: {language: en, sources: enwiki-sample, <<: &text {sentences: 48000, subwords: true, vocabulary: 2000, min_count: 2, lowercase: true}}
  nl: {language: nl, sources: [nlwiki-wikineural, nlwiki-lassy, nlwiki-lassy-old, nlwiki-alpino], <<: *text}
  de: {language: de, sources: dewiki-sample, <<: *text}
  es: {language: es, sources: eswiki-sample, <<: *text}
  ko: {language: ko, sources: kowiki-sample, <<: *text}

# Each learner reads half a million words of its first language, which is most of our Dutch, and as
# many of English. A seed's English sentences are the same whatever the first language.
corpora:
  english: {mix: {en: 1}, size: 500000, shares: words, resample: true}
  nl-then: {mix: {nl: 1, en: 1}, order: [nl, en], <<: &pair {size: 1000000, shares: words, resample: true}}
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
  lstm: {type: lstm, layers: 1, learning_rate: 20, <<: &once {batch_size: 16, dropout: 0, epochs: 1, keep: last}}
  transformer: {type: transformer, layers: 1, heads: 2, learning_rate: 2, <<: *once}

models:
  # One language and then the other, both at once, and English with the first still in use
  sequential: {corpus: [nl-then, de-then, es-then, ko-then], architecture: [lstm, transformer], snapshots: 8, <<: &small {size: 32, seed: [1, 2, 3]}}
  simultaneous: {corpus: [nl-with, de-with, es-with, ko-with], architecture: lstm, <<: *small}
  continuing: {corpus: [nl-still, de-still, es-still, ko-still], architecture: lstm, <<: *small}
  english: {corpus: english, architecture: [lstm, transformer], snapshots: 8, <<: *small}
