"""The n-gram model, against Chen and Goodman's equations written out with dictionaries."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.models.ngram import Counted, count
from simreader.models.predict import predict
from support.helpers import plan_of, run_study, tiny_study

WORDS = 60


def sentences_of(seed, number):
    chance = np.random.default_rng(seed)
    lengths = chance.integers(1, 9, number)
    return [(chance.zipf(1.3, n) % (WORDS - 3) + 1).astype(np.int32) for n in lengths]


def by_the_book(sentences, order):
    rows = [("<s>", *each.tolist(), 0) for each in sentences]
    raw = Counter(
        row[end - n : end]
        for row in rows
        for end in range(2, len(row) + 1)
        for n in range(1, min(order, end) + 1)
    )
    followed = Counter(gram[1:] for gram in raw)
    counts = {g: n if len(g) == order or g[0] == "<s>" else followed[g] for g, n in raw.items()}
    after = defaultdict(dict)
    for gram, number in counts.items():
        after[gram[:-1]][gram[-1]] = number
    discounts = {}
    for length in range(1, order + 1):
        n = Counter(number for gram, number in counts.items() if len(gram) == length)
        discounts[length] = [0, 0.5, 1, 1.5]
        if n[1] and n[2] and n[3]:
            own = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
            discounts[length] = [0, *own] if min(own) > 0 else discounts[length]

    def chance(context, word):
        shorter = chance(context[1:], word) if context else 1 / WORDS
        if not (seen := after.get(context)):
            return shorter
        taken = {w: discounts[len(context) + 1][min(3, n)] for w, n in seen.items()}
        kept = seen.get(word, 0) - taken.get(word, 0)
        return (kept + sum(taken.values()) * shorter) / sum(seen.values())

    return chance


@pytest.mark.parametrize(("order", "size"), [(1, 50), (2, 300), (3, 2), (3, 500), (5, 500)])
def test_it_is_modified_kneser_ney(order, size):
    train, test = sentences_of(0, size), sentences_of(1, 15)
    stream = np.concatenate([np.append(each, 0) for each in train])
    network, chance = Counted(count(stream, order, WORDS), WORDS), by_the_book(train, order)
    for sentence, found in zip(test, predict(network, test, 0, entropy=True), strict=True):
        row = ("<s>", *sentence.tolist(), 0)
        contexts = [row[max(0, end - order + 1) : end] for end in range(1, len(row))]
        chances = np.array([[chance(each, word) for word in range(WORDS)] for each in contexts])
        np.testing.assert_allclose(chances.sum(1), 1)
        np.testing.assert_allclose(
            found.surprisal, -np.log2(chances[range(len(contexts)), row[1:]])
        )
        np.testing.assert_allclose(found.entropy, -(chances * np.log2(chances)).sum(1))


def test_a_study_counts_and_scores_them():
    study = tiny_study(models={"grid": {"corpus": "both", "ngram": [1, 3]}})
    run_study(study)
    models = read_table(Path("results/tiny/tables/models.tsv")).set_index("architecture")
    assert models.valid_perplexity["3-gram"] < 0.7 * models.valid_perplexity["1-gram"]
    unigram = api.load_model(Path("results/models", models.model["1-gram"]))
    assert (
        api.score(unigram, ["the king", "king the"]).groupby("word").surprisal.nunique().eq(1).all()
    )
    assert read_table(Path("results/tiny/tables/cognates.effects.tsv")).effect.notna().all()
    study["models"]["grid"]["seed"] = [1, 2]
    study["corpora"]["both"]["resample"] = False
    with pytest.raises(SimreaderError, match="all seeds count the same"):
        plan_of(study)
