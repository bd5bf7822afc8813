"""Plans an experiment's scores at each model's rate, after the sweep that chooses it, if any."""

from dataclasses import replace
from typing import Any

from simreader.experiments import Adaptation, Effects, ExperimentPlanner, Scores, Versions
from simreader.planning.builder import PlannedModel

from .schema import ANY_GROUP, AtOneRate

RATE_COLUMN = "adaptation_rate"  # the column that holds a chosen rate
_VERSIONS = Versions(scores=2, effects=1, figure=1)


class SweepScores(Scores):
    """In a sweep, one model adapts to the same text at each of several rates.

    Attributes:
        text: The folder of the prepared text whose validation part it reads.
        sentences: How many sentences it reads at most.
        rates: The rates to choose from, in ascending order.
        carry_gradients: Whether gradients add up over sentences.
    """

    label = "rates"
    rule = "adapt"
    adapts = True

    text: str
    sentences: int
    rates: tuple[float, ...]
    carry_gradients: bool


class SweepTable(Effects):
    """A job with such a spec gathers the sweeps of all of an experiment's models.

    Attributes:
        rates: The rates that they chose from, in ascending order.
        texts: For each of `models`, the study's name for the text that it read.
    """

    tables = ("",)

    rates: tuple[float, ...]
    texts: tuple[str, ...]


def add_adapted_scores(
    planner: ExperimentPlanner,
    experiment: AtOneRate,
    spec: type[Scores],
    columns: str,
    sentences: int,
    /,
    **fields: Any,
) -> tuple[str, ...]:
    """Plan scores as `planner.add_scores` does, for models that adapt at one rate.

    The spec needs the fields `adaptation` and `sweep`, which are filled in. If the experiment lists
    several rates, `sweep` is the table from which the kind's `measure` reads the model's rate with
    `chosen_rate`. That rate then goes in the column `RATE_COLUMN` of its rows.
    """
    carry_gradients = experiment.carry_gradients
    if not experiment.chooses_rate:
        fields["adaptation"] = Adaptation(rate=experiment.rate[0], carry_gradients=carry_gradients)
        return planner.add_scores(spec, columns, sentences, **fields)

    planner.require_networks("adapt")
    # A sweep's choice takes the place of this rate, so no listed one may enter the hash.
    fields["adaptation"] = Adaptation(rate=0.0, carry_gradients=carry_gradients)
    sweeps = _add_sweeps(planner, experiment)
    scores: list[str] = []
    for model, sweep in zip(planner.models, sweeps, strict=True):
        model_planner = replace(planner, listed=[model])
        scores += model_planner.add_scores(
            spec, f"{columns} {RATE_COLUMN}", sentences, sweep=sweep, **fields
        )
    return tuple(scores)


def _add_sweeps(planner: ExperimentPlanner, experiment: AtOneRate) -> tuple[str, ...]:
    """Plan each model's sweep, and their table and figure, and return the sweeps' paths.

    Experiments with the same settings share the sweeps.
    """
    for group in experiment.rate_text:
        if group != ANY_GROUP:
            key = planner.key("rate_text", group)
            planner.builder.file.require(key, group, experiment.models, "group of its `models`")

    # These jobs' functions are in this folder, whatever the kind of the experiment.
    sweep_kind = replace(planner.kind, package=__package__, versions=_VERSIONS, is_plugin=False)
    planner = replace(planner, kind=sweep_kind)
    rates = tuple(sorted(experiment.rate))
    text_names = tuple(_text_name(planner, experiment, model) for model in planner.models)
    sweeps: tuple[str, ...] = ()
    for model, text_name in zip(planner.models, text_names, strict=True):
        model_planner = replace(planner, listed=[model])
        sweeps += model_planner.add_scores(
            SweepScores,
            "model sentences rate perplexity chosen",
            experiment.rate_sentences * len(rates),
            text=str(planner.builder.texts[text_name].folder),
            sentences=experiment.rate_sentences,
            rates=rates,
            carry_gradients=experiment.carry_gradients,
        )

    table = planner.add_effects(SweepTable, "rates", scores=sweeps, rates=rates, texts=text_names)
    title = f"{planner.title}: the rate of adaptation"
    planner.add_figure(table, "rates", data=str(table.table()), title=title)
    return sweeps


def _text_name(planner: ExperimentPlanner, experiment: AtOneRate, model: PlannedModel) -> str:
    """Return the name of the text on whose validation part this model's rate is chosen."""
    group = model.entry.group
    if name := experiment.text_for(group):
        language = planner.builder.text(planner.key("rate_text"), name).language
        if not model.reads(language):
            raise planner.error(
                "rate_text", f"'{name}' is in '{language}', which a model of '{group}' never read"
            )
        return name

    training_texts = [text_name for text_name, _language in model.texts]
    if len(training_texts) == 1:
        return training_texts[0]
    reason = "reads several texts" if training_texts else "was not trained in this study"
    raise planner.error(
        "rate_text",
        f"the group '{group}' {reason}, so there is no one text to choose its rate of "
        "adaptation on. Name one of the study's `texts` in `rate_text`, or give one `rate`",
    )
