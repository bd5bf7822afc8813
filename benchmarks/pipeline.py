"""Time the work around the models: preparing a corpus, and fitting in R."""

import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd

from benchmarks.timing import Options, Row, in_own_process, peak_mb, seconds
from simreader.core.errors import SimreaderError
from simreader.core.model_specs import CorpusPart, CorpusSpec, TextSpec, Tokeniser
from simreader.core.specs import InputFile
from simreader.core.tables import read_table
from simreader.stats import lme4

FORMULA = (
    "rt ~ position + length + surprisal + adaptive"
    " + (1 + position + length + surprisal + adaptive | reader) + (1 | word)"
)
# Natural Stories has this many rows and readers, and about this many word types.
_FULL_ROWS = 848_875
_FULL_READERS = 180
_FULL_WORDS = 3000

_WORD_TYPES = 1_000_000
_SENTENCES_AN_ARTICLE = 50


def corpus(options: Options) -> Iterator[Row]:
    """Time the way from raw text to a corpus, at each size in a process of its own."""
    sizes = [20_000] if options.quick else [200_000, 2_000_000]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _write_articles(Path("text"), sentences=int(max(sizes) * 1.01))
        rows = [in_own_process(_time_preparation, size) for size in sizes]
    yield from rows


def transfer(options: Options) -> Iterator[Row]:
    """Time the copying of a large table into R."""
    times = _simulated_times(rows=850_000)
    lme4.start_r()
    yield {"rows": len(times), "seconds": seconds(lambda: lme4.to_r(times))}


def regression(options: Options) -> Iterator[Row]:
    """Time our fit against lmer's default on real times, and alone on more, simulated ones."""
    if options.times is None:
        raise SimreaderError(
            "it needs --times, the effects.tsv of a reading-time experiment by reader"
        )
    times = read_table(options.times)
    times = times[times["model"] == times["model"].iloc[0]]
    lme4.start_r()

    row, tuned = _time_fit("ours", times, is_tuned=True)
    yield row
    row, default = _time_fit("default lmer", times, is_tuned=False)
    difference = ((tuned.terms.estimate - default.terms.estimate) / default.terms.se).abs().max()
    difference_in_df = (tuned.terms.df / default.terms.df - 1).abs().max()
    yield row | {
        "largest difference in SEs": f"{difference:.4f}",
        "and in df": f"{difference_in_df:.2%}",
    }
    row, _ = _time_fit("ours, simulated at full size", _simulated_times(_FULL_ROWS), is_tuned=True)
    yield row


def _write_articles(path: Path, sentences: int) -> None:
    """Write raw text in WikiExtractor's format, with 21 words a sentence drawn by Zipf's law."""
    random = np.random.default_rng(0)
    words = _invented_words(random)
    with path.open("w") as file:
        for _ in range(sentences // _SENTENCES_AN_ARTICLE + 1):
            ranks = (len(words) ** random.random((_SENTENCES_AN_ARTICLE, 20))).astype(int)
            article = [f"The {' '.join(sentence).rstrip(',;')}." for sentence in words[ranks - 1]]
            file.write(f"<doc id>\nTitle\n{' '.join(article)}\n</doc>\n")


def _invented_words(random: np.random.Generator) -> np.ndarray:
    """Return words in order of frequency. Frequent ones are short, and some have punctuation."""
    letters = random.choice(np.array(list(ascii_lowercase)), (_WORD_TYPES, 7))
    stems = letters.view("U7")[:, 0].tolist()
    words = []
    for rank, stem in enumerate(stems):
        word = stem[: 3 + len(str(rank)) * 2 // 3]
        if rank % 9 == 0:
            word += ";" if rank % 2 else ","
        words.append(word)
    return np.array(words, dtype=object)


def _time_preparation(sentences: int) -> Row:
    from simreader.corpora.mix import mix_corpus
    from simreader.corpora.text import prepare_text

    text = TextSpec(
        language="en",
        sources=(InputFile(identity="", path="text"),),
        sentences=sentences,
        max_sentence_tokens=200,
        min_article_words=0,
        tokeniser=Tokeniser(),
        seed=1,
    )
    part = CorpusPart(text=str(text.folder), language="en", share=1.0, vocabulary=50_000)
    mixture = CorpusSpec(parts=(part,), presentation="shuffled", unit="sentences", seed=1)
    taken = seconds(lambda: prepare_text(text)) + seconds(lambda: mix_corpus(mixture))
    return {
        "sentences": sentences,
        "seconds": taken,
        "µs a sentence": 1e6 * taken / sentences,
        "peak MB": peak_mb(),
    }


def _simulated_times(rows: int) -> pd.DataFrame:
    """Return reading times that follow `FORMULA`, with two predictors that correlate at 0.9."""
    random = np.random.default_rng(0)
    reader = random.integers(_FULL_READERS, size=rows)
    word = (_FULL_WORDS ** random.random(rows)).astype(int)
    predictors = random.normal(size=(rows, 4))
    predictors[:, 3] = 0.9 * predictors[:, 2] + 0.44 * predictors[:, 3]
    slopes = random.normal(5, 5, (_FULL_READERS, 4))[reader]
    reader_intercepts = random.normal(0, 80, _FULL_READERS)[reader]
    word_intercepts = random.normal(0, 40, _FULL_WORDS)[word]
    expected = 340 + reader_intercepts + word_intercepts + (slopes * predictors).sum(axis=1)

    table = pd.DataFrame(predictors, columns=["position", "length", "surprisal", "adaptive"])
    return table.assign(
        rt=expected + random.normal(0, 150, rows), reader=reader.astype(str), word=word.astype(str)
    )


def _time_fit(name: str, times: pd.DataFrame, is_tuned: bool) -> tuple[Row, lme4.Fitted]:
    """Fit the whole table, by our method for large ones if `is_tuned`, or else as lmer does."""
    lme4.LARGE = 0 if is_tuned else len(times) + 1
    fits = []
    taken = seconds(lambda: fits.append(lme4.fit_model(FORMULA, times, reml=False)))
    (fit,) = fits
    row: Row = {
        "fit": name,
        "rows": len(times),
        "seconds": taken,
        "log-likelihood": f"{fit.log_likelihood:.4f}",
    }
    return row, fit
