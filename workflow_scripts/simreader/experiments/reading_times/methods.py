"""What the methods section says of a reading-time experiment."""

from collections.abc import Callable, Iterator

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.figures.units import measure_name
from simreader.stats.pooling import PERMUTATIONS

from .comparison.cross_validation import FOLDS
from .schema import Compare, Frequency, ReadingTimes, TimeExclusions


def describe(who: str, experiment: ReadingTimes) -> Iterator[str]:
    """Yield the sentences that follow from the settings. `who` names the models."""
    yield from _describe_reading(who, experiment)
    yield from _describe_regression(experiment)
    if reasons := _exclusion_reasons(experiment.exclude):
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
        yield from _describe_comparison(experiment.compare)


def describe_choices(
    experiment: ReadingTimes, table: Callable[[str], pd.DataFrame]
) -> Iterator[str]:
    """Say what was settled only once the text had been read. `table` reads one by its name."""
    if experiment.finds_language:
        for language in table("scales")["language"].dropna().unique():
            yield (
                f"Log frequencies were from {_name_wordfreq(language)}. Of its lists, that "
                "language's fitted the text's words best."
            )


def _describe_reading(who: str, experiment: ReadingTimes) -> Iterator[str]:
    text = experiment.text.path if experiment.text else f"the words of {experiment.times.path}"
    manner = "with fixed weights"
    if experiment.adapts:
        order = "each reader's own order" if experiment.order == "reader" else "each story"
        manner += f" and adapting by sentence at {experiment.rate_in_words} through {order}"
    yield f"{who} read {text}, {manner}."
    if experiment.average == "sentences":
        yield "Perplexity weighted all sentences alike."
    if experiment.context == "passage":
        yield "Each sentence was read after the earlier ones of its passage."


def _describe_regression(experiment: ReadingTimes) -> Iterator[str]:
    times = f"{experiment.times.path} ({_name_time_columns(experiment)}, {experiment.rows} rows)"
    if experiment.fit.formula:
        yield f"Their measures were z-scored, and joined to {times}."
    else:
        measures = listed(map(measure_name, experiment.predictors))
        response = f"the log of {times}" if experiment.log_times else times
        yield f"Their z-scored {measures} predicted {response}."
    if experiment.text and experiment.text.path == "naturalstories":
        yield f"Times had the alignment of {experiment.alignment}."
    if experiment.earlier_words:
        yield f"Predictors were added for {counted(experiment.earlier_words, 'earlier word')}."
    if experiment.frequency and experiment.frequency.has_source:
        yield f"Log frequencies were from {_name_frequency_source(experiment.frequency)}."


def _name_time_columns(experiment: ReadingTimes) -> str:
    if not experiment.measures:
        return f"column {experiment.measure}"
    names = []
    for measure, column in experiment.measure_columns.items():
        names.append(measure if measure == column else f"{measure} from {column}")
    return f"measures {listed(names)}"


def _name_frequency_source(frequency: Frequency) -> str:
    if frequency.text:
        return f"the text “{frequency.text}”"
    if frequency.wordfreq:
        return _name_wordfreq(frequency.wordfreq)
    return frequency.path


def _name_wordfreq(language: str) -> str:
    return f"wordfreq ({language}), whose sources include the freely available SUBTLEX lists"


def _exclusion_reasons(exclude: TimeExclusions) -> list[str]:
    reasons = []
    if exclude.edges:
        reasons.append("each sentence's first and last word")
    if exclude.unknown:
        reasons.append("words that any network did not know (for a baseline, any model)")
    if exclude.skipped:
        reasons.append("zeros in a measure of time")
        reasons.append("any first-pass measures of words that were marked as skipped")
    return [*reasons, *exclude.reasons()]


def _describe_comparison(compare: Compare) -> Iterator[str]:
    added = listed(compare.add) if compare.add else "each of their measures"
    baseline = compare.baseline or "the main fit's other terms"
    restriction = ", on the words that all groups shared" if compare.shared else ""
    yield (
        f"The models were compared by the gain in log-likelihood from adding {added} to "
        f"{baseline}, in {FOLDS}-fold cross-validation over sentences, with an intercept for each "
        f"reader{restriction}. Gains were averaged over seeds. Pairs of models were tested by "
        f"{PERMUTATIONS:,} permutations of the signs of the sentences' differences, with Holm's "
        "adjustment."
    )
    if compare.match:
        yield (
            f"The gain where a model's first language was the readers' ({compare.match}) was "
            "tested against that in the other cells of the same languages, with texts and seeds "
            "as crossed sources of variation."
        )
    if compare.snapshots:
        yield "Snapshots from training were compared in the same way."
