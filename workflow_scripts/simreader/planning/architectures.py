"""Turns a study's architectures into the shapes and schedules that training jobs are told."""

from simreader.config.schema import Architecture, Corpus, Study
from simreader.core.model_specs import NetworkSpec, Schedule
from simreader.models.architectures import TRAINABLE
from simreader.training.optimisers import OPTIMISERS


def architectures_of(study: Study) -> dict[str, Architecture]:
    """Return all that a study's groups can name: its own architectures, and each type's default."""
    defaults = {name: Architecture.model_validate({"type": name}) for name in TRAINABLE}
    return defaults | study.architectures


def shape_of(architecture: Architecture, size: int) -> NetworkSpec:
    """Return the network of this architecture and size, with the defaults filled in."""
    network_type = TRAINABLE[architecture.type]
    options = {key: architecture.setting(key) for key in network_type.options}
    return NetworkSpec(
        type=architecture.type,
        size=size,
        layers=architecture.setting("layers"),
        dropout=architecture.dropout,
        window=architecture.setting("bptt") if network_type.has_window else None,
        tied=architecture.tied,
        **options,
    )


def schedule_of(architecture: Architecture, corpus: Corpus | None = None) -> Schedule:
    """Return how an architecture is trained on this corpus, or by default on a shuffled one."""
    keep = architecture.kept_weights(corpus) if corpus else (architecture.keep or "best")
    option_keys = sorted(OPTIMISERS[architecture.optimiser].options)
    return Schedule(
        learning_rate=None if architecture.rate_search else architecture.setting("learning_rate"),
        bptt=architecture.setting("bptt"),
        batch_size=architecture.batch_size,
        epochs=architecture.epochs,
        clip=architecture.clip,
        patience=architecture.patience,
        decay=architecture.decay,
        optimiser=architecture.optimiser,
        options=tuple((key, architecture.setting(key)) for key in option_keys),
        keep=keep,
    )
