"""Plans an experiment's scores at each model's rate, after the sweep that chooses it, if any."""

from dataclasses import replace
from typing import Any

from simreader.experiments import Adaptation, Effects, ExperimentPlanner, Scores, Versions
from simreader.planning.builder import PlannedModel

from .schema import AtOneRate

RATE = "adaptation_rate"  # the column that holds a chosen rate
_VERSIONS = Versions(scores=2, effects=1, figure=1)


class SweepScores(Scores):
    text: str
    sentences: int
    rates: tuple[float, ...]
    carry_gradients: bool

    label, rule, adapts = "rates", "adapt", True


class SweepTable(Effects):
    tables = ("",)

    rates: tuple[float, ...]
    texts: tuple[str, ...]  # the study's name for each model's


def add_adapted_scores(
    planner: ExperimentPlanner,
    experiment: AtOneRate,
    spec: type[Scores],
    columns: str,
    sentences: int,
    /,
    **fields: Any,
) -> tuple[str, ...]:
    """Like `add_scores`, for a spec with the fields `adaptation` and `sweep`."""
    # A sweep's choice takes the place of this rate, which must then not enter the hash.
    rate = 0.0 if experiment.chooses_rate else experiment.rate[0]
    fields["adaptation"] = Adaptation(rate=rate, carry_gradients=experiment.carry_gradients)
    if not experiment.chooses_rate:
        return planner.add_scores(spec, columns, sentences, **fields)
    planner.require_networks("adapt")
    scores: list[str] = []
    for model, sweep in zip(planner.models, _add_sweeps(planner, experiment), strict=True):
        add_scores = replace(planner, listed=[model]).add_scores
        scores += add_scores(spec, f"{columns} {RATE}", sentences, sweep=sweep, **fields)
    return tuple(scores)


def _add_sweeps(planner: ExperimentPlanner, experiment: AtOneRate) -> tuple[str, ...]:
    """Each model's table of perplexities. Experiments with the same settings share them."""
    key = planner.key("rate_text")
    for group in experiment.rate_text.keys() - {"*"}:
        groups = experiment.models
        planner.builder.file.require((*key, group), group, groups, "group of its `models`")
    sweep_kind = replace(planner.kind, package=__package__, versions=_VERSIONS, is_plugin=False)
    planner = replace(planner, kind=sweep_kind)
    rates, most = tuple(sorted(experiment.rate)), experiment.rate_sentences
    fields = {"rates": rates, "sentences": most, "carry_gradients": experiment.carry_gradients}
    names = tuple(_text_name(planner, experiment, model) for model in planner.models)
    columns = "model sentences rate perplexity chosen"
    sweeps: tuple[str, ...] = ()
    for model, name in zip(planner.models, names, strict=True):
        fields["text"] = str(planner.builder.texts[name].folder)
        add_scores = replace(planner, listed=[model]).add_scores
        sweeps += add_scores(SweepScores, columns, most * len(rates), **fields)
    table = planner.add_effects(SweepTable, "rates", scores=sweeps, rates=rates, texts=names)
    title = f"{planner.title}: the rate of adaptation"
    planner.add_figure(table, "rates", data=str(table.table()), title=title)
    return sweeps


def _text_name(planner: ExperimentPlanner, experiment: AtOneRate, model: PlannedModel) -> str:
    """Return the name of the text on whose validation part this model's rate is chosen."""
    group = model.entry.group
    if not (name := experiment.text_for(group)):
        if len(model.texts) == 1:
            return model.texts[0][0]
        reason = "reads several texts" if model.texts else "was not trained in this study"
        raise planner.error(
            "rate_text",
            f"the group '{group}' {reason}, so there is no one text to choose its rate of "
            "adaptation on. Name one of the study's `texts` in `rate_text`, or give one `rate`",
        )
    language = planner.builder.text(planner.key("rate_text"), name).language
    if not model.reads(language):
        raise planner.error(
            "rate_text", f"'{name}' is in '{language}', which a model of '{group}' never read"
        )
    return name
