"""The fits of people's times are planned here, with the figure that sets them beside the models."""

from dataclasses import replace

from simreader.experiments import ExperimentPlanner, TableSpec
from simreader.experiments.base.estimates.plan import add_estimates
from simreader.experiments.base.fit_settings import changed_fit
from simreader.experiments.base.schema import Fit
from simreader.stats.formula import Formula, LaggedTerm, columns_of_formula
from simreader.stats.specs import BY_RESPONSE, FitSpec

from ..factors.plan import factorial_fit
from ..factors.specs import Factor
from ..schema import Contrast
from ..specs import ContrastEffects
from .specs import (
    EFFECT,
    WORD_PREDICTORS,
    PeopleEffects,
    PeopleFigure,
    PeoplePredictors,
    ReaderGroup,
)

_GROUPS = Factor(name="people", levels=())
_CONDITIONS = Factor(name="condition", levels=())


def plan_people(
    planner: ExperimentPlanner, contrast: Contrast, effects: ContrastEffects | None
) -> PeopleEffects:
    """Plan the table of people's times and its fits. `effects` is the models' job, if any."""
    items = {
        table.language or "": planner.table(table, "stimuli", "stimuli", index)
        for index, table in enumerate(contrast.stimuli or ())
    }
    # People's times depend on no model, so their job need not wait for any.
    planner = planner.among(lambda model: False)
    times = planner.add_effects(
        PeopleEffects,
        "people",
        groups=_reader_groups(planner, contrast, items),
        weights=tuple(contrast.weights.items()),
        factors=contrast.factor_specs,
    )

    fits = {"": contrast.people_fit, **contrast.people_fits}
    predictors = _add_predictors(planner, contrast, times, items, effects)
    for name, settings in fits.items():
        fit = _default_fit(planner, contrast, times, settings)
        if name:
            fit = replace(
                fit, name=f"{fit.name}-{name}", place=planner.place(f"people_fits.{name}")
            )
        named = _word_predictors(contrast, settings)
        if predictors and named:
            fit = replace(fit, data=str(predictors.table("effects")), notes=predictors.notes)
            if predictors.words and any(name.startswith("surprisal") for name in named):
                fit = replace(fit, by=("label", *fit.by))
        planner.add_fit(changed_fit(fit, settings))
    return times


def _default_fit(
    planner: ExperimentPlanner, contrast: Contrast, times: PeopleEffects, settings: Fit
) -> FitSpec:
    """Return the fit of people's times as it is before `settings` change it."""
    by = ["people", "language", "region"]
    fit = planner.default_fit(times, by=tuple(by), place=planner.place("people_fit"))
    groups = times.groups
    if not contrast.is_factorial_in_people:
        # These are the predictors that `condition_codes` makes.
        other_differences = [f"other_{number}" for number in range(1, len(times.weights) - 1)]
        terms = [EFFECT, *other_differences, f"({EFFECT} | reader)", f"({EFFECT} | item)"]
        return replace(fit, formula=Formula.of("log_rt", terms).text, optional_slope=EFFECT)

    # The groups share a fit, unless the study's formula would pool them without a term for them.
    in_formula = set(columns_of_formula(settings.formula))
    if not settings.formula or in_formula & {group.groups for group in groups}:
        by.remove("people")
    if times.has_measures:
        by.insert(-1, "measure")
        fit = replace(fit, family=BY_RESPONSE, labels=(*fit.labels, "measure"))
    return factorial_fit(
        replace(fit, by=tuple(by)),
        settings,
        response="residual_rt" if groups[0].residual else "log_rt",
        factors=[*(times.factors or [_CONDITIONS]), _GROUPS],
    )


def _word_predictors(contrast: Contrast, settings: Fit) -> list[str]:
    """Return the properties of words that a fit names, such as `length` and `surprisal_1`."""
    return [
        column
        for column in columns_of_formula(settings.formula)
        if LaggedTerm.from_column(column).predictor in WORD_PREDICTORS
        and column not in contrast.factors
    ]


def _add_predictors(
    planner: ExperimentPlanner,
    contrast: Contrast,
    times: PeopleEffects,
    items: dict[str, TableSpec],
    effects: ContrastEffects | None,
) -> PeoplePredictors | None:
    """Plan the table that has the words' properties too, if a fit names any and there are items."""
    fits = [contrast.people_fit, *contrast.people_fits.values()]
    named = sorted({column for fit in fits for column in _word_predictors(contrast, fit)})
    if not (named and items):
        return None
    needs_models = any(column.startswith("surprisal") for column in named)
    return planner.add_effects(
        PeoplePredictors,
        "people.predictors",
        people=times,
        times=str(times.table("effects")),
        stimuli=tuple(items.items()),
        regions=tuple(contrast.region_names),
        predictors=tuple(named),
        language=contrast.language,
        words=str(effects.table("words")) if effects and needs_models else None,
        measure=contrast.measure,
    )


def plan_figure_of_people(
    planner: ExperimentPlanner,
    contrast: Contrast,
    effects: ContrastEffects,
    *,
    main_fit: FitSpec,
    people: PeopleEffects,
) -> None:
    """Plan the figure that sets people's effect beside the models'. All fits must come first."""
    planner.add_figure(
        effects,
        "people",
        PeopleFigure,
        module="people.figure",
        main_fit=main_fit,
        title=f"{planner.title} in people and in models",
        effect=contrast.effect,
        estimates=add_estimates(planner),
        fit=f"{people.name}.fit",
    )


def _reader_groups(
    planner: ExperimentPlanner, contrast: Contrast, items: dict[str, TableSpec]
) -> tuple[ReaderGroup, ...]:
    """Return what is needed to read each table of `people`."""
    groups = []
    for index, table in enumerate(contrast.people or ()):
        language = table.language or ""
        per = "trial" if table.region else table.per
        stimuli = next(iter(items.values())) if len(items) == 1 else items.get(language)
        if items and not stimuli and per in ("region", "word"):
            raise planner.error("people", f"`per: {table.per}` needs the items' `language`")
        if items and not stimuli:
            per = "trial"
        readers = None
        if table.readers:
            readers = planner.table(table.readers, "readers", "people", index, "readers")
        groups.append(
            ReaderGroup(
                label=table.label,
                language=language,
                times=planner.table(table, "people", "people", index),
                region=table.region,
                per=per,
                stimuli=stimuli,
                regions=tuple(contrast.region_names),
                trimming=table.exclude.trimming(),
                groups=table.groups,
                readers=readers,
                measures=tuple(table.measures or ()),
                residual=tuple(table.residual or ()),
            )
        )
    return tuple(groups)
