"""A further fit, which is planned here, sets each corpus's effect against that of the first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from simreader.core.model_specs import ModelEntry
from simreader.experiments import ExperimentPlanner
from simreader.stats.specs import Coding, FitSpec

CORPORA_FIT = "corpora"  # the fit's name

type _Design = tuple[str, int | None]  # an architecture and a size


def add_corpus_differences(
    planner: ExperimentPlanner, main_fit: FitSpec, models: Sequence[ModelEntry]
) -> None:
    """Plan the fit `corpora`, if some of the models differ in nothing but their corpus and seed."""
    compared = _comparable_models(models)
    if not compared:
        return
    where = dict(main_fit.where)
    if len(compared) < len(models) and "model" not in where:
        where["model"] = tuple(model.name for model in compared)
    # Under sum coding, a difference between corpora is the mean over architectures.
    is_crossed = len({(model.model_type, model.architecture) for model in compared}) > 1
    fit = replace(
        main_fit,
        name=f"{main_fit.name}-{CORPORA_FIT}",
        by=tuple(column for column in main_fit.by if column != "corpus"),
        where=tuple(sorted(where.items())),
        coding=(Coding(column="architecture", scheme="sum"),) if is_crossed else (),
        tests=(),
        contrasts=(),
    )
    planner.add_fit(fit)


def _comparable_models(models: Sequence[ModelEntry]) -> list[ModelEntry]:
    """Return the models of those architectures and sizes that each corpus has several seeds of.

    With one seed, a difference between two corpora cannot be told from one between two models.
    Each type of model, such as networks or n-grams, is judged by itself.
    """
    designs_by_type = _designs_with_several_seeds(models)
    comparable = []
    for model in models:
        designs_by_corpus = designs_by_type.get(model.model_type, {})
        if len(designs_by_corpus) < 2 or model.corpus not in designs_by_corpus:
            continue
        design = (model.architecture, model.size)
        if all(design in designs for designs in designs_by_corpus.values()):
            comparable.append(model)
    return comparable


def _designs_with_several_seeds(models: Sequence[ModelEntry]) -> dict[str, dict[str, set[_Design]]]:
    """Return the designs that have more than one seed, by type of model and then by corpus."""
    seeds_by_cell: dict[tuple[str, str, _Design], set[int]] = defaultdict(set)
    for model in models:
        design = (model.architecture, model.size)
        seeds_by_cell[model.model_type, model.corpus, design].add(model.seed)
    designs: dict[str, dict[str, set[_Design]]] = defaultdict(dict)
    for (model_type, corpus, design), seeds in seeds_by_cell.items():
        if len(seeds) > 1:
            designs[model_type].setdefault(corpus, set()).add(design)
    return designs
