"""The stages around the models: preparing a corpus, and fitting in R."""

import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd

from benchmarks.timing import Options, Row, in_own_process, peak_mb, seconds
from simreader.core import model_specs as specs
from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile
from simreader.core.tables import read_table
from simreader.stats import lme4

FORMULA = (
    "rt ~ position + length + surprisal + adaptive"
    " + (1 + position + length + surprisal + adaptive | reader) + (1 | word)"
)
_FULL_SIZE = (848_875, 180, 3000)  # Natural Stories' rows and readers, and about its word types


def _write_articles(path: Path, sentences: int) -> None:
    """Raw text in WikiExtractor's format: 21 words a sentence, from a million by Zipf's law."""
    random, letters = np.random.default_rng(0), np.array(list(ascii_lowercase))
    stems = random.choice(letters, (1_000_000, 7)).view("U7")[:, 0].tolist()
    words = np.array(
        [
            stem[: 3 + len(str(n)) * 2 // 3] + ",;"[n % 2] * (n % 9 == 0)
            for n, stem in enumerate(stems)
        ],
        dtype=object,
    )
    with path.open("w") as file:
        for _ in range(sentences // 50 + 1):
            drawn = words[(len(words) ** random.random((50, 20))).astype(int) - 1]
            text = " ".join(f"The {' '.join(each).rstrip(',;')}." for each in drawn)
            file.write(f"<doc id>\nTitle\n{text}\n</doc>\n")


def _prepare(sentences: int) -> Row:
    from simreader.corpora.mix import mix_corpus
    from simreader.corpora.text import prepare_text

    text = specs.Text("en", (InputFile("", "text"),), sentences, 200, 0, specs.Tokeniser(), 1)
    corpus = specs.Corpus(
        (specs.CorpusPart(str(text.folder), "en", 1.0, 50_000),), "shuffled", "sentences", 1
    )
    taken = seconds(lambda: prepare_text(text)) + seconds(lambda: mix_corpus(corpus))
    return {
        "sentences": sentences,
        "seconds": taken,
        "µs a sentence": 1e6 * taken / sentences,
        "peak MB": peak_mb(),
    }


def corpus(options: Options) -> Iterator[Row]:
    sizes = [20_000] if options.quick else [200_000, 2_000_000]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _write_articles(Path("text"), int(max(sizes) * 1.01))
        yield from [in_own_process(_prepare, size) for size in sizes]


def _simulated_times(rows: int, readers: int, words: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    reader, word = random.integers(readers, size=rows), (words ** random.random(rows)).astype(int)
    predictors = random.normal(size=(rows, 4))
    predictors[:, 3] = 0.9 * predictors[:, 2] + 0.44 * predictors[:, 3]
    slopes = random.normal(5, 5, (readers, 4))[reader]
    rt = 340 + random.normal(0, 80, readers)[reader] + random.normal(0, 40, words)[word]
    return pd.DataFrame(predictors, columns=["position", "length", "surprisal", "adaptive"]).assign(
        rt=rt + (slopes * predictors).sum(1) + random.normal(0, 150, rows),
        reader=reader.astype(str),
        word=word.astype(str),
    )


def transfer(options: Options) -> Iterator[Row]:
    data = _simulated_times(850_000, *_FULL_SIZE[1:])
    lme4.start_r()
    yield {"rows": len(data), "seconds": seconds(lambda: lme4.to_r(data))}


def regression(options: Options) -> Iterator[Row]:
    """Each fit is a whole table. The given times are real, and those at full size simulated."""
    if options.times is None:
        raise SimreaderError(
            "it needs --times, the effects.tsv of a reading-time experiment by reader"
        )
    data = read_table(options.times)
    data = data[data["model"] == data["model"].iloc[0]]
    lme4.start_r()
    fits: dict[str, lme4.Fitted] = {}

    def fit(name: str, rows: pd.DataFrame, large: int) -> Row:
        lme4.LARGE = large
        taken = seconds(lambda: fits.update({name: lme4.fit_model(FORMULA, rows, reml=False)}))
        return {
            "fit": name,
            "rows": len(rows),
            "seconds": taken,
            "log-likelihood": f"{fits[name].log_likelihood:.4f}",
        }

    yield fit("ours", data, 0)
    default = fit("default lmer", data, len(data) + 1)
    ours, theirs = fits["ours"].terms, fits["default lmer"].terms
    difference = ((ours.estimate - theirs.estimate) / theirs.se).abs().max()
    yield default | {
        "largest difference in SEs": f"{difference:.4f}",
        "and in df": f"{(ours.df / theirs.df - 1).abs().max():.2%}",
    }
    yield fit("ours, simulated at full size", _simulated_times(*_FULL_SIZE), 0)
