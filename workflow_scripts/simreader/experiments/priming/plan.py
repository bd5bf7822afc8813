"""Plans a priming experiment."""

from dataclasses import replace
from typing import Any

from simreader.core.specs import InputFile
from simreader.experiments import Effects, ExperimentPlanner, Figure, Scores, TableSpec
from simreader.stats.formula import Formula
from simreader.stats.specs import FitSpec

from .schema import Priming


class PrimingScores(Scores):
    compared: tuple[str, ...]  # sentences are sampled from those that all of these know
    stimuli: TableSpec
    structures: tuple[str, str]  # the primed one, and the other
    fillers: str
    sizes: tuple[int, int]  # primes, fillers
    rates: tuple[float, ...]
    carry_gradients: bool
    samples: int
    seed: int
    targets: TableSpec | None = None
    target_language: str | None = None
    raw_fillers: tuple[InputFile, ...] = ()  # the fillers' sources, for a model of raw text

    label, rule, adapts = "priming", "adapt", True


class PrimingEffects(Effects):
    labels = ("prime",)
    tables = (*Effects.tables, "items", "priming")

    stimuli: TableSpec
    structures: tuple[str, str]
    targets: TableSpec | None = None


class PrimingFigure(Figure):
    fit: str  # the table whose intervals it draws


def plan_priming(planner: ExperimentPlanner, experiment: Priming) -> None:
    builder, key, abroad = planner.builder, planner.key("fillers"), experiment.targets
    targets = planner.table(abroad, "datives", "targets") if abroad else None
    stimuli = planner.table(experiment.stimuli, "datives", "stimuli")
    items: dict[str, Any] = {"stimuli": stimuli, "targets": targets}
    items["measures"] = planner.measures(experiment.measure)
    languages = experiment.stimuli.language, (abroad or experiment.stimuli).language
    planner = planner.among_readers_of("stimuli", *dict.fromkeys(languages))
    for group in experiment.fillers.keys() - {"*"}:
        builder.file.require((*key, group), group, experiment.models, "group of its `models`")
    pair, sizes = tuple(experiment.conditions), (experiment.primes, experiment.filler_sentences)
    fields = experiment.model_dump(include={"carry_gradients", "samples", "seed"}) | items
    fields |= {"sizes": sizes, "rates": tuple(sorted({0.0, *experiment.rates}))}
    fields |= {"language": languages[0], "target_language": languages[1]}
    fields["compared"] = tuple(sorted(model.entry.folder for model in planner.models))
    scores: list[str] = []
    sentences = sum(sizes) * len(experiment.rates) * experiment.samples
    columns = "model prime sample rate test item tokens word_count while_adapting surprisal"
    for model in planner.models:
        if not (name := experiment.fillers.get(model.entry.group, experiment.fillers.get("*"))):
            raise planner.error("fillers", f"no text is named for the group '{model.entry.group}'")
        fillers = builder.text(key, name)
        fields["fillers"] = str(fillers.folder)
        fields["raw_fillers"] = fillers.sources if model.is_pretrained else ()
        add_scores = replace(planner, listed=[model]).add_scores
        for order in (pair, pair[::-1]):
            scores += add_scores(PrimingScores, columns, sentences, structures=order, **fields)
    effects = planner.add_effects(
        PrimingEffects, structures=pair, scores=tuple(scores), measure=experiment.measure, **items
    )
    fits = _add_fits(planner, experiment, effects)
    change = fits["change" if experiment.fit.formula else ""]
    planner.add_figure(effects, "", PrimingFigure, fit=str(change.table()))
    if targets:
        table = str(fits["priming"].table())
        planner.add_figure(effects, "transfer", PrimingFigure, fit=table)


def _add_fits(
    planner: ExperimentPlanner, experiment: Priming, effects: PrimingEffects
) -> dict[str, FitSpec]:
    rates = tuple(f"{rate:.10g}" for rate in sorted(experiment.rates) if rate)
    primed = ("shared syntax", "target syntax") if effects.targets else ("shared syntax",)

    def default(formula: str, table: str, by: tuple[str, ...], tests: tuple[str, ...]) -> FitSpec:
        return planner.default_fit(
            effects,
            data=str(effects.table(table)),
            default=f"{__package__}.formula:{formula}",
            by=("label", "model", *by, "test", "rate"),
            where=(("rate", rates), ("test", tests)),
            pools_seeds=True,
        )

    def moved(fit: FitSpec) -> FitSpec:
        """Give a formula of the study's the tests' means, unless it names `item`."""
        if fit.formula and "item" not in [*Formula(fit.formula).columns, *fit.by]:
            return replace(fit, data=str(effects.table("effects")))
        if "prime" in [*fit.by, *dict(fit.where)]:
            return replace(fit, data=str(effects.table("items")))
        return fit

    change = default(
        "for_change", "items", ("prime",), ("shared words", "shared syntax", "neither")
    )
    others = {
        "priming": default("for_priming", "priming", (), primed),
        "structures": default("for_priming", "items", ("prime",), primed),
    }
    if experiment.fit.formula:
        others["change"] = change
    return planner.add_fits(change, others, moved=moved)
