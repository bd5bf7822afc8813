"""Keeps masked models to the experiments that suit them, and apart from all other models.

An experiment either measures pseudo-surprisal and has only masked models, or has none of them.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from simreader.config.fields import CaseInsensitive, doc
from simreader.config.model_groups import PretrainedModel
from simreader.config.schema import Study
from simreader.core import SimreaderError
from simreader.core.model_specs import MASKED, ModelEntry
from simreader.experiments.base.schema import BaseExperiment
from simreader.scoring.measures import ALL_MEASURES, PSEUDO_SURPRISAL

# A kind takes masked models if its key `measure` is declared with these two.
MeasureOfAnyModel = Annotated[Literal[*ALL_MEASURES], CaseInsensitive]  # type: ignore[valid-type]
ANY_MEASURE_FIELD = doc(
    "surprisal",
    "This [measure](scoring.md#measures) is taken of each word. "
    "For [masked models](scoring.md#masked-models) it is `pseudo_surprisal`, which only they give.",
)


def with_masked_measures(study: Study) -> Study:
    """Give pseudo-surprisal to each experiment that has only masked models and names no measure."""
    masked = {
        name
        for name, group in study.models.items()
        if isinstance(group, PretrainedModel) and group.masked
    }
    experiments = dict(study.experiments)
    for name, experiment in study.experiments.items():
        is_all_masked = experiment.models and masked.issuperset(experiment.models)
        names_measure = "measure" in experiment.model_fields_set
        if is_all_masked and _takes_masked(experiment) and not names_measure:
            experiments[name] = experiment.model_copy(update={"measure": PSEUDO_SURPRISAL})
    return study.model_copy(update={"experiments": experiments})


def check_masked_models(
    experiment: BaseExperiment,
    models: Sequence[ModelEntry],
    error: Callable[[str, str], SimreaderError],
) -> None:
    """Refuse an experiment whose models cannot give its measure.

    `error` makes the error to raise from one of the experiment's keys and a message.
    """
    masked = [model.group for model in models if model.model_type == MASKED]
    others = [model.group for model in models if model.model_type != MASKED]
    takes_masked = _takes_masked(experiment)
    is_pseudo = takes_masked and getattr(experiment, "measure", None) == PSEUDO_SURPRISAL
    if not masked:
        if is_pseudo:
            raise error("measure", "only masked models give it, and the experiment has none")
        return
    about = f"'{masked[0]}' is a masked model, which sees later words and gives no surprisal"
    if not takes_masked:
        raise error("models", f"{about}. Only contrasts and suites take it")
    if others:
        raise error("models", f"{about}. Give it an experiment apart from '{others[0]}'")
    if not is_pseudo:
        raise error("measure", f"{about}. Its only measure is `{PSEUDO_SURPRISAL}`")
    if getattr(experiment, "milliseconds", None):
        raise error("milliseconds", f"{about}, and only surprisal can be converted")
    if experiment.lead_in:
        raise error("lead_in", "a masked model takes none. A contrast's items can have a `context`")


def _takes_masked(experiment: BaseExperiment) -> bool:
    measure = type(experiment).model_fields.get("measure")
    return measure is not None and measure.description == ANY_MEASURE_FIELD.description
