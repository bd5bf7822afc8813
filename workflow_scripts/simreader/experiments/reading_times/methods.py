"""What the methods section says of a reading-time experiment."""

from collections.abc import Iterator

from simreader.experiments.wording import counted, listed, measure_name

from .schema import ReadingTimes


def describe(who: str, experiment: ReadingTimes) -> Iterator[str]:
    order = "each reader's own order" if experiment.order == "reader" else "each story"
    measures = listed(map(measure_name, experiment.predictors))
    adapting = f" and adapting at {experiment.rate_in_words} through {order}" * experiment.adapt
    yield f"{who} read {experiment.text.path}, with fixed weights{adapting}."
    if experiment.average == "sentences":
        yield "Perplexity weighted all sentences alike."
    if experiment.context == "passage":
        yield "Each sentence was read after the earlier ones of its passage."
    data = f"{experiment.times.path} (column {experiment.measure}, {experiment.rows} rows)"
    if experiment.fit.formula:
        yield f"Their measures were z-scored, and joined to {data}."
    else:
        yield f"Their z-scored {measures} predicted {'the log of ' * experiment.log_times}{data}."
    if experiment.text.path == "naturalstories":
        yield f"Times had the alignment of {experiment.alignment}."
    if experiment.spillover:
        yield f"Predictors were added for {counted(experiment.spillover, 'earlier word')}."
    exclude = experiment.exclude
    reasons = {
        "each sentence's first and last word": exclude.edges,
        "words that any model did not know": exclude.unknown,
        "zeros in a measure of time": exclude.skipped,
        f"times under {exclude.shorter_than or 0:g} ms": exclude.shorter_than,
        f"times over {exclude.longer_than or 0:g} ms": exclude.longer_than,
    }
    if any(reasons.values()):
        yield f"Left out were {listed(reason for reason, used in reasons.items() if used)}."
