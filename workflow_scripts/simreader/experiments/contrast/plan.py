"""Plans a contrast, and what can be added to it: frequency, snapshots and people."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from simreader.core import Frozen
from simreader.core.contrast_expression import condition_weights
from simreader.core.formula import formula_columns
from simreader.core.specs import Norms, Trimming
from simreader.experiments import Effects, ExperimentPlanner, Figure, Scores, TableSpec
from simreader.experiments.base.competence.plan import by_corpus
from simreader.experiments.base.planner import changed_fit
from simreader.experiments.base.specs import Layout
from simreader.planning.cost import counting
from simreader.stats.specs import Fit

from .plan_corpora import CORPORA, add_corpus_differences
from .schema import Contrast, Milliseconds

SNAPSHOT_COLUMNS = ("tokens", "epoch", "phase")
BASELINE_ORDERS = (1, 5)  # of the n-gram models that also read the items


def frequency_columns(languages: Sequence[str]) -> list[str]:
    """That of the count in all training text, and then in each language."""
    each = (f"frequency_{language.replace('-', '_')}" for language in languages)
    return ["frequency", *each] if languages else []


def frequency_parts(*columns: str) -> tuple[str, ...]:
    """Return the names of each column's mean for an item, and of a seed's deviation from that."""
    return tuple(f"{column}_{part}" for column in columns for part in ("mean", "deviation"))


class ContrastScores(Scores):
    stimuli: TableSpec
    counted: tuple[str, ...] = ()  # the languages in which to look up the words' frequency
    snapshots: bool = False

    label = "contrast"


class BaselineScores(ContrastScores):
    """The items as a corpus's n-gram models read them. They are counted in the job itself."""

    corpora: tuple[str, ...] = ()  # of each stage of training

    label, driver = "baselines", ""


class StimulusSet(Frozen):
    language: str
    stimuli: TableSpec
    scores: tuple[str, ...]
    baselines: tuple[tuple[str, str], ...] = ()  # each corpus's name, and its n-grams' scores


class ContrastEffects(Effects):
    sets: tuple[StimulusSet, ...]
    weights: tuple[tuple[str, float], ...]  # each condition's weight in the effect
    keep_unknown: bool
    regions: tuple[str, ...] = ()
    counted: tuple[str, ...] = ()
    snapshots: bool = False
    by_condition: bool = False  # a fit explains the measure itself

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        more = ["words"] * (not self.snapshots) + ["conditions"] * self.by_condition
        if any(stimuli.baselines for stimuli in self.sets):
            more.append("baselines")
        return (*Effects.tables, "surprisals", *more)


class ContrastFigure(Figure):
    effect: str


class Readers(Frozen):
    label: str
    language: str
    times: TableSpec
    region: str | None = None
    per: str = "trial"
    stimuli: TableSpec | None = None  # whose regions the times are of, unless they are by trial
    regions: tuple[str, ...] = ()
    trimming: Trimming = Trimming()


class PeopleEffects(Effects):
    module, labels = "people", ("people",)

    groups: tuple[Readers, ...]
    weights: tuple[tuple[str, float], ...]


class PeopleFigure(ContrastFigure):
    fit: str  # the table of the people's fit


class MillisecondEffects(Effects):
    module, labels = "effects_milliseconds", ("source",)
    tables = (*Effects.tables, "summary")

    contrast: ContrastEffects
    words: str  # the contrast's tables
    kept: str
    fit: str  # the reading-time experiment's
    scales: str
    norms: Norms | None
    by: tuple[str, ...]
    observed: tuple[TableSpec, ...]
    people: str | None  # the table of their trials


class MillisecondFigure(ContrastFigure):
    summary: str
    by: tuple[str, ...]
    conversion: str  # the experiment's title


def _explains_measure(formula: str | None, contrast: Contrast) -> bool:
    response = formula_columns(f"{formula.partition('~')[0]} ~ 1") if formula else []
    return bool({"surprisal", contrast.measure} & {*response})


def plan_contrast(planner: ExperimentPlanner, contrast: Contrast) -> None:
    def add_figure(effects: Effects, part: str = "", title: str = "", **fields: Any) -> None:
        spec = PeopleFigure if fields else ContrastFigure
        planner.add_figure(
            effects, part, spec, effect=contrast.effect, title=planner.title + title, **fields
        )

    effects = _add_effects(planner, contrast, snapshots=False)
    planner.add_audit({each.language: each.stimuli for each in effects.sets}, dict(effects.weights))
    by = ("language", "corpus") if effects.sets[0].language else ("corpus",)
    formula = f"{__package__}.formula:default_formula"
    main = planner.default_fit(effects, by=by, default=formula, unpooled=("region",))
    main, others = replace(main, mean_of="effect", counts_seeds=True), {}
    if contrast.frequency:
        total, *each = frequency_columns(effects.counted)
        others["frequency"] = replace(main, covariates=frequency_parts(total))
        others["frequencies"] = replace(main, covariates=frequency_parts(*each))
        add_figure(effects, "frequency", " and word frequency")

    def moved(fit: Fit) -> Fit:
        is_by_condition = _explains_measure(fit.formula, contrast)
        return replace(fit, data=str(effects.table("conditions"))) if is_by_condition else fit

    fits = planner.add_fits(main, others, moved=moved)
    if not contrast.fit.formula and CORPORA not in fits:
        add_corpus_differences(planner, fits[""], effects.models)
    add_figure(effects)
    people = _add_people(planner, contrast, effects) if contrast.people else None
    if people:
        add_figure(effects, "people", " in people and in models", fit=str(people.table()))
    if contrast.milliseconds:
        _add_milliseconds(planner, contrast, contrast.milliseconds, effects, people)
    if contrast.snapshots:
        watched = planner.among(lambda model: getattr(model.spec, "snapshots", 0))
        add_figure(_add_effects(watched, contrast, snapshots=True), "snapshots", " during training")


def _add_effects(
    planner: ExperimentPlanner, contrast: Contrast, snapshots: bool
) -> ContrastEffects:
    # A model that knows none of the items' languages takes no part.
    planner = planner.among(lambda model: any(model.reads(t.language) for t in contrast.stimuli))
    if snapshots and not planner.models:
        raise planner.error("snapshots", "none of the models' groups has `snapshots`")
    counted = _counted(planner) if contrast.frequency and not snapshots else ()
    columns = "model item condition region words surprisal unknown_words"
    columns = " ".join(
        [columns, *frequency_columns(counted), *(SNAPSHOT_COLUMNS if snapshots else ["each_word"])]
    )
    measures = () if contrast.measure == "surprisal" else (contrast.measure,)
    sets, both = [], dict[str, Any](counted=counted, snapshots=snapshots)
    for index, table in enumerate(contrast.stimuli):
        sheet, language = planner.table(table, "stimuli", "stimuli", index), table.language
        if not snapshots or any(model.reads(language) for model in planner.models):
            readers = planner.among_readers_of("stimuli", language)
            fields = {"stimuli": sheet, "language": language, "measures": measures, **both}
            sentences = 20_000 if snapshots else 200
            scores = readers.add_scores(ContrastScores, columns, sentences, **fields)
            baselines = () if snapshots else _add_baselines(readers, sheet, language, measures)
            sets.append(StimulusSet(language or "", sheet, scores, baselines))
    return planner.add_effects(
        ContrastEffects,
        "snapshots" if snapshots else "",
        sets=tuple(sets),
        weights=tuple(condition_weights(contrast.effect).items()),
        keep_unknown=contrast.unknown == "keep",
        regions=tuple(contrast.region_names),
        by_condition=not snapshots
        and any(
            _explains_measure(f.formula, contrast) for f in [contrast.fit, *contrast.fits.values()]
        ),
        measure=contrast.measure,
        **both,
    )


def _add_baselines(
    planner: ExperimentPlanner, sheet: TableSpec, language: str | None, measures: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    """Plan the n-gram models' reading of the items, for each corpus of the networks."""
    builder, tables = planner.builder, {}
    for first, *_ in by_corpus(planner.models):
        spec = BaselineScores(
            models=(),
            compute=builder.compute,
            notes=builder.notes_of(first.corpora, sheet),
            columns=("baseline", "item", "condition", "region", "surprisal", *measures),
            stimuli=sheet,
            corpora=first.corpora,
            language=language,
            measures=measures,
            version=planner.kind.versions.scores,
        )
        cost = replace(counting(max(BASELINE_ORDERS), first.tokens), disk_mb=1)
        builder.add(spec, cost, f"{__package__}.measure:measure_baselines")
        tables[first.entry.corpus] = str(spec.outputs[0])
    return tuple(tables.items())


def _counted(planner: ExperimentPlanner) -> tuple[str, ...]:
    if languages := {language for model in planner.models for _, language in model.texts}:
        return tuple(sorted(languages))
    raise planner.error("frequency", "it needs the word counts of models that this study trains")


def _add_people(planner: ExperimentPlanner, contrast: Contrast, effects: ContrastEffects) -> Fit:
    groups, weights = [], effects.weights
    items = {each.language: each.stimuli for each in effects.sets}
    for index, table in enumerate(contrast.people or ()):
        times, language = planner.table(table, "people", "people", index), table.language or ""
        group = Readers(
            table.label, language, times, table.region, trimming=table.exclude.trimming()
        )
        if table.per != "trial":
            if len(items) > 1 and language not in items:
                raise planner.error("people", f"`per: {table.per}` needs the items' `language`")
            stimuli = items.get(language, effects.sets[0].stimuli)
            group = replace(group, per=table.per, stimuli=stimuli, regions=effects.regions)
        groups.append(group)
    people = replace(planner, listed=[]).add_effects(
        PeopleEffects, "people", groups=tuple(groups), weights=weights
    )
    others = "".join(f" + other_{number}" for number in range(1, len(weights) - 1))
    by = ("people", "language", *["region"] * any(each.region or each.stimuli for each in groups))
    formula = f"log_rt ~ contrast{others} + (contrast | reader) + (contrast | item)"
    fit = planner.default_fit(people, formula=formula, by=by)
    fit = replace(fit, place=f"{fit.place.removesuffix('fit')}people_fit")
    return planner.add_fit(changed_fit(fit, contrast.people_fit))


def _add_milliseconds(
    planner: ExperimentPlanner,
    contrast: Contrast,
    asked: Milliseconds,
    effects: ContrastEffects,
    people: Fit | None,
) -> None:
    builder, key = planner.builder, planner.key("milliseconds", "times")
    timed = {
        n: each for n, each in builder.study.experiments.items() if each.type == "reading_times"
    }
    builder.file.require(key, asked.times, timed, "reading-time experiment")
    named: dict[str, Any] = {s.name: s for s in builder.named if isinstance(s, Effects | Fit)}
    reading, fit = named[asked.times], named[f"{asked.times}.fit"]
    if timed[asked.times].has_fit_without_adaptive:
        fit = named[f"{fit.name}-without-adaptive"]
    for entry in (m for m in effects.models if m.folder not in {r.folder for r in reading.models}):
        raise builder.file.error(key, f"the models of '{entry.group}' take no part in it")
    observed = enumerate(asked.observed or ())
    converted = planner.among(lambda model: model.entry in effects.models).add_effects(
        MillisecondEffects,
        "milliseconds",
        contrast=effects,
        competence=effects.competence,
        words=str(effects.table("words")),
        kept=str(effects.table("effects")),
        fit=str(fit.table_of_single_fits),
        scales=str(reading.table("scales")),
        norms=reading.regression.norms,
        by=tuple(asked.by or ()),
        observed=tuple(
            planner.table(t, "effects", "milliseconds", "observed", n) for n, t in observed
        ),
        people=people.data if people and not asked.observed else None,
    )
    fields: dict[str, Any] = {
        "effect": contrast.effect,
        "summary": str(converted.table("summary")),
        "by": converted.by,
    }
    fields |= {"conversion": timed[asked.times].title or asked.times, "layout": Layout()}
    titles = {"milliseconds": " in milliseconds", "by_item": ", item by item"}
    for part in list(titles)[: 1 + bool(converted.observed or people)]:
        planner.add_figure(
            converted, part, MillisecondFigure, title=planner.title + titles[part], **fields
        )
