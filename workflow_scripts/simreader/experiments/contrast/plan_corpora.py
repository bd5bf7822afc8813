"""Plans the fit that sets each corpus's effect against that of the first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from simreader.core.model_specs import ModelEntry
from simreader.experiments import ExperimentPlanner
from simreader.stats.specs import Coding, FitSpec

CORPORA = "corpora"  # the fit's name


def add_corpus_differences(
    planner: ExperimentPlanner, main: FitSpec, models: Sequence[ModelEntry]
) -> None:
    """Plan the fit `corpora`, if some of the models differ in nothing but their corpus and seed."""
    compared = _comparable(models)
    if not compared:
        return
    where = dict(main.where)
    if len(compared) < len(models) and "model" not in where:
        where["model"] = tuple(model.name for model in compared)
    # Under sum coding, a difference between corpora is the mean over architectures.
    is_crossed = len({(model.model_type, model.architecture) for model in compared}) > 1
    fit = replace(
        main,
        name=f"{main.name}-{CORPORA}",
        by=tuple(column for column in main.by if column != "corpus"),
        where=tuple(sorted(where.items())),
        coding=(Coding(column="architecture", scheme="sum"),) if is_crossed else (),
        mean_of=None,
        tests=(),
        contrasts=(),
    )
    planner.add_fit(fit)


def _comparable(models: Sequence[ModelEntry]) -> list[ModelEntry]:
    """Return the models of those architectures and sizes that each corpus has several seeds of.

    With one seed, a difference between two corpora cannot be told from one between two models.
    """
    seeds: dict[tuple[str, str, str, int | None], set[int]] = defaultdict(set)
    for model in models:
        seeds[model.model_type, model.corpus, model.architecture, model.size].add(model.seed)
    designs: dict[str, dict[str, set[tuple[str, int | None]]]] = defaultdict(dict)
    for (model_type, corpus, architecture, size), drawn in seeds.items():
        if len(drawn) > 1:
            designs[model_type].setdefault(corpus, set()).add((architecture, size))
    compared = []
    for model in models:
        corpora = designs[model.model_type]
        is_shared = all((model.architecture, model.size) in cells for cells in corpora.values())
        if len(corpora) > 1 and model.corpus in corpora and is_shared:
            compared.append(model)
    return compared
