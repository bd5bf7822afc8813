"""The n-gram model, against Chen and Goodman's equations written out with dictionaries."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from simreader.models.ngram import KneserNey, count_tables
from simreader.models.predict import predict

VOCABULARY_SIZE = 60


def zipfian_sentences(seed, number):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 9, number)
    return [
        (random.zipf(1.3, length) % (VOCABULARY_SIZE - 3) + 1).astype(np.int32)
        for length in lengths
    ]


def textbook_counts(sentences, order):
    plain_counts = Counter()
    for sentence in sentences:
        tokens = ("<s>", *sentence.tolist(), 0)
        for end in range(2, len(tokens) + 1):
            for length in range(1, min(order, end) + 1):
                plain_counts[tokens[end - length : end]] += 1
    predecessors = Counter(gram[1:] for gram in plain_counts)
    return {
        gram: plain_count if len(gram) == order or gram[0] == "<s>" else predecessors[gram]
        for gram, plain_count in plain_counts.items()
    }


def textbook_discounts(counts, length):
    n = Counter(times for gram, times in counts.items() if len(gram) == length)
    if n[1] and n[2] and n[3]:
        estimates = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
        if min(estimates) > 0:
            return [0, *estimates]
    return [0, 0.5, 1, 1.5]


def textbook_model(sentences, order):
    """Return a function that gives a word's probability after a context."""
    counts = textbook_counts(sentences, order)
    discounts = {length: textbook_discounts(counts, length) for length in range(1, order + 1)}
    successors = defaultdict(dict)
    for gram, times in counts.items():
        successors[gram[:-1]][gram[-1]] = times

    def probability(context, word):
        shorter = probability(context[1:], word) if context else 1 / VOCABULARY_SIZE
        seen = successors.get(context)
        if not seen:
            return shorter
        taken = {other: discounts[len(context) + 1][min(3, times)] for other, times in seen.items()}
        kept = seen.get(word, 0) - taken.get(word, 0)
        return (kept + sum(taken.values()) * shorter) / sum(seen.values())

    return probability


@pytest.mark.parametrize(("order", "size"), [(1, 50), (2, 300), (3, 2), (3, 500), (5, 500)])
def test_it_is_modified_kneser_ney(order, size):
    train = zipfian_sentences(seed=0, number=size)
    test = zipfian_sentences(seed=1, number=15)
    stream = np.concatenate([np.append(sentence, 0) for sentence in train])
    model = KneserNey(count_tables(stream, order, VOCABULARY_SIZE), VOCABULARY_SIZE)
    probability = textbook_model(train, order)
    for sentence, prediction in zip(test, predict(model, test, eos=0, entropy=True), strict=True):
        tokens = ("<s>", *sentence.tolist(), 0)
        rows = []
        for end in range(1, len(tokens)):
            context = tokens[max(0, end - order + 1) : end]
            rows.append([probability(context, word) for word in range(VOCABULARY_SIZE)])
        expected = np.array(rows)
        np.testing.assert_allclose(expected.sum(1), 1)
        of_targets = expected[range(len(rows)), tokens[1:]]
        np.testing.assert_allclose(prediction.surprisal, -np.log2(of_targets))
        np.testing.assert_allclose(prediction.entropy, -(expected * np.log2(expected)).sum(1))
