"""Keeps masked models to the experiments that suit them, and apart from all other models.

An experiment either measures pseudo-surprisal and has only masked models, or has none of them.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from simreader.config.fields import CaseInsensitive, doc
from simreader.core import SimreaderError
from simreader.core.model_specs import MASKED, ModelEntry
from simreader.experiments.base.schema import BaseExperiment
from simreader.scoring.measures import ALL_MEASURES, PSEUDO_SURPRISAL

# A kind takes masked models if its key `measure` is declared with these two.
MeasureOfAnyModel = Annotated[Literal[*ALL_MEASURES], CaseInsensitive]  # type: ignore[valid-type]
ANY_MEASURE_FIELD = doc(
    "surprisal",
    "This [measure](scoring.md#measures) is taken of each word. "
    "[Masked models](scoring.md#masked-models) need `pseudo_surprisal`, which only they give.",
)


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
    measure_field = type(experiment).model_fields.get("measure")
    takes_masked = measure_field and measure_field.description == ANY_MEASURE_FIELD.description
    is_pseudo = takes_masked and getattr(experiment, "measure", None) == PSEUDO_SURPRISAL
    if not masked:
        if is_pseudo:
            raise error("measure", f"only masked models give it, and '{others[0]}' is not one")
        return
    about = f"'{masked[0]}' is a masked model, which sees later words and gives no surprisal"
    if not takes_masked:
        raise error("models", f"{about}. Only contrasts and suites take it")
    if others:
        raise error("models", f"{about}. Give it an experiment apart from '{others[0]}'")
    if not is_pseudo:
        raise error("models", f"{about}. Give the experiment `measure: {PSEUDO_SURPRISAL}`")
    if experiment.lead_in:
        raise error("lead_in", "a masked model takes none. A contrast's items can have a `context`")
