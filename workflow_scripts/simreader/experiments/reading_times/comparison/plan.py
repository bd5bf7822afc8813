"""Plans the comparison of a reading-time experiment's models, with its figures."""

from dataclasses import replace
from typing import Any

from simreader.experiments import MODEL_COLUMNS, ExperimentPlanner
from simreader.figures.units import in_print
from simreader.planning.builder import PlannedModel
from simreader.planning.cost import JobCost
from simreader.stats.formula import Formula, columns_of_formula, columns_of_terms
from simreader.stats.specs import BY_RESPONSE, FitSpec

from ..schema import Compare, ReadingTimes
from ..specs import SCORE_COLUMNS, ComparisonFigure, ReadingEffects, ReadingScores, adaptive_name
from .specs import Comparison, ExposureEffects, Learner


def add_comparison(
    planner: ExperimentPlanner,
    experiment: ReadingTimes,
    effects: ReadingEffects,
    main: FitSpec,
    cost: JobCost,
) -> None:
    asked, regression = experiment.compare or Compare(), effects.regression
    by = [c for c in main.by if c not in MODEL_COLUMNS]
    if experiment.compare:  # a formula may pool what a comparison must keep apart
        by += [*effects.materials.apart, *(asked.by or ()), *filter(None, [asked.match])]
    usual = [*experiment.predictors, *map(adaptive_name, experiment.predictors)]
    named = set(Formula(str(main.formula)).columns)
    scored = (c for c in regression.scored if c in usual or set(regression.lagged(c)) & named)
    for column in {*by} & {*MODEL_COLUMNS}:
        raise planner.error("compare", f"`by` sorts readers or words, and `{column}` is of models")
    of_models = regression.lagged(*regression.scored)
    for column in (c for c in columns_of_formula(asked.baseline) if c in of_models):
        message = f"`baseline` has `{column}`, which comes from the models, so each would start"
        raise planner.error("compare", f"{message} from another one. Put it in `add`")
    if asked.add and not {*columns_of_terms(*asked.add)} & {*of_models}:
        raise planner.error("compare", f"`add` needs one of the models' {', '.join(of_models)}")
    comparison = Comparison(
        study=main.study,
        name=f"{planner.name}.comparison",
        notes=main.notes,
        data=main.data,
        formula=str(main.formula),
        by=tuple(dict.fromkeys(by)),
        where=main.where,
        candidates=tuple(tuple(regression.lagged(measure)) for measure in scored),
        is_logistic=main.family in (BY_RESPONSE, "binomial"),
        is_pooled=bool(experiment.compare),
        baseline=asked.baseline,
        add=tuple(asked.add or ()),
        shared=asked.shared,
        match=asked.match,
        learners=_learners(planner) if asked.match else (),
        place=planner.place("compare"),
    )
    planner.builder.add(comparison, cost)

    def add_figure(part: str, module: str, title: str, **fields: Any) -> None:
        fields |= {"by": comparison.by, "title": f"{planner.title}: {title}"}
        planner.add_figure(effects, part, ComparisonFigure, module=f"comparison.{module}", **fields)

    if experiment.compare:
        add_figure("comparison", "figure", "held-out gain", data=str(comparison.table("pooled")))
    if asked.match:
        matrix, tests = (str(comparison.table(each)) for each in ("matrix", "match"))
        add_figure(
            "matrix",
            "figure_matrix",
            "first languages",
            data=matrix,
            further=((tests, asked.match),),
        )
    if asked.snapshots:
        curves = _add_exposure(planner, experiment, effects, comparison, cost)
        others = tuple(_beside(planner, name) for name in asked.beside or ())
        add_figure(
            "exposure", "figure_exposure", "gain against exposure", data=curves, further=others
        )


def _shared_language(models: list[PlannedModel]) -> set[str]:
    known = [set(model.languages) for model in models if model.languages]
    return set.intersection(*known) if known else set()


def _learners(planner: ExperimentPlanner) -> tuple[Learner, ...]:
    """A model's first language is the one that it has beside those that all of them have."""
    common, firsts = _shared_language(planner.models), {}
    for model in planner.models:
        own = set(model.languages or ()) - common
        firsts[model.entry] = own.pop() if len(own) == 1 else ""
    if len(set(firsts.values()) - {""}) < 2:
        message = "`match` needs models of two first languages or more, with one language in common"
        raise planner.error("compare", message)
    learners = [entry for entry, language in firsts.items() if language]
    sizes, designs = len({entry.size for entry in learners}) > 1, []
    for entry, language in firsts.items():
        # A group may be a history with all the languages, or else one of the languages.
        is_history = len({firsts[each] for each in learners if each.group == entry.group}) > 1
        parts = [
            entry.group * is_history,
            in_print(entry.architecture),
            f"size {entry.size}" * sizes,
        ]
        designs.append(
            Learner(model=entry.name, language=language, design=", ".join(filter(None, parts)))
        )
    return tuple(designs)


def _add_exposure(
    planner: ExperimentPlanner,
    experiment: ReadingTimes,
    effects: ReadingEffects,
    comparison: Comparison,
    cost: JobCost,
) -> str:
    planner = planner.among(lambda model: getattr(model.spec, "snapshots", 0))
    if not planner.models:
        raise planner.error("compare", "none of the models' groups has `snapshots`")
    if any(name.startswith("adaptive") for name in comparison.named):
        raise planner.error("compare", "`snapshots` are scored without adaptation")
    materials = effects.materials
    regression = replace(effects.regression, adapts=False, norms=None, finds_language=False)
    fields: dict[str, Any] = {"text": materials.text, "from_times": materials.from_times}
    fields |= {"by_passage": experiment.context == "passage", "measures": regression.measures}
    job = ReadingScores, f"{SCORE_COLUMNS} read epoch phase", 15_000
    scores = planner.add_scores(*job, adaptation=None, trials=None, snapshots=True, **fields)
    common = _shared_language(planner.models)
    fields = {"materials": materials, "regression": regression, "comparison": comparison}
    fields["language"] = common.pop() if len(common) == 1 else None
    exposure = planner.add_effects(ExposureEffects, "exposure", cost, scores=scores, **fields)
    return str(exposure.table("effects"))


def _beside(planner: ExperimentPlanner, name: str) -> tuple[str, str]:
    experiments = planner.builder.study.experiments
    planner.builder.file.require(planner.key("compare", "beside"), name, experiments, "experiment")
    found = [s for s in planner.builder.plainly_named_specs if s.name == f"{name}.exposure"]
    if not found or experiments[name].follows:
        raise planner.error(
            "compare", f"'{name}' needs `snapshots` in its `compare`, and no `beside`"
        )
    return str(found[0].table("effects")), experiments[name].title or name
