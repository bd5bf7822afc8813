"""What the methods section says of a reading-time experiment."""

from collections.abc import Callable, Iterator

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.figures.units import measure_name
from simreader.stats.pooling import PERMUTATIONS

from .comparison.cross_validation import FOLDS
from .schema import Compare, ReadingTimes


def describe(who: str, experiment: ReadingTimes) -> Iterator[str]:
    order = "each reader's own order" if experiment.order == "reader" else "each story"
    measures = listed(map(measure_name, experiment.predictors))
    adapting = ""
    if experiment.adapts:
        adapting = f" and adapting by sentence at {experiment.rate_in_words} through {order}"
    text = experiment.text.path if experiment.text else f"the words of {experiment.times.path}"
    yield f"{who} read {text}, with fixed weights{adapting}."
    if experiment.average == "sentences":
        yield "Perplexity weighted all sentences alike."
    if experiment.context == "passage":
        yield "Each sentence was read after the earlier ones of its passage."
    named = (k if k == v else f"{k} from {v}" for k, v in experiment.measure_columns.items())
    columns = f"measures {listed(named)}" if experiment.measures else f"column {experiment.measure}"
    data = f"{experiment.times.path} ({columns}, {experiment.rows} rows)"
    if experiment.fit.formula:
        yield f"Their measures were z-scored, and joined to {data}."
    else:
        yield f"Their z-scored {measures} predicted {'the log of ' * experiment.log_times}{data}."
    if text == "naturalstories":
        yield f"Times had the alignment of {experiment.alignment}."
    if experiment.earlier_words:
        yield f"Predictors were added for {counted(experiment.earlier_words, 'earlier word')}."
    if (norms := experiment.frequency) and norms.is_named:
        source = norms.path or _wordfreq(str(norms.wordfreq))
        yield f"Log frequencies were from {f'the text “{norms.text}”' if norms.text else source}."
    exclude = experiment.exclude
    usual = {
        "each sentence's first and last word": exclude.edges,
        "words that any network did not know (for a baseline, any model)": exclude.unknown,
        "zeros in a measure of time": exclude.skipped,
        "any first-pass measures of words that were marked as skipped": exclude.skipped,
    }
    if reasons := [*(reason for reason, is_used in usual.items() if is_used), *exclude.reasons()]:
        yield f"Left out were {listed(reasons)}."
    if experiment.means:
        yield "The remaining times were averaged over readers."
    if experiment.groups:
        yield f"Readers were grouped by {listed(experiment.groups)}."
    if experiment.smooth:
        yield (
            "Word means were also fitted as a thin-plate smooth of surprisal, by REML in mgcv, "
            "with the main fit's random intercepts for words."
        )
    if experiment.compare:
        yield from _comparison(experiment.compare)


def describe_choices(
    experiment: ReadingTimes, table: Callable[[str], pd.DataFrame]
) -> Iterator[str]:
    """Say what was settled only once the text had been read. `table` reads one by its name."""
    if experiment.finds_language:
        for language in table("scales")["language"].dropna().unique():
            yield (
                f"Log frequencies were from {_wordfreq(language)}. Of its lists, that language's "
                "fitted the text's words best."
            )


def _wordfreq(language: str) -> str:
    return f"wordfreq ({language}), whose sources include the freely available SUBTLEX lists"


def _comparison(compare: Compare) -> Iterator[str]:
    added = listed(compare.add) if compare.add else "each of their measures"
    baseline = compare.baseline or "the main fit's other terms"
    yield (
        f"The models were compared by the gain in log-likelihood from adding {added} to "
        f"{baseline}, in {FOLDS}-fold cross-validation over sentences, with an intercept for each "
        f"reader{', on the words that all groups shared' * compare.shared}. Gains were averaged "
        f"over seeds. Pairs of models were tested by {PERMUTATIONS:,} permutations of the signs of "
        "the sentences' differences, with Holm's adjustment."
    )
    if compare.match:
        yield (
            f"The gain where a model's first language was the readers' ({compare.match}) was "
            "tested against that in the other cells of the same languages, with texts and seeds "
            "as crossed sources of variation."
        )
    if compare.snapshots:
        yield "Snapshots from training were compared in the same way."
