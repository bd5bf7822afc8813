"""Plans a priming experiment."""

from dataclasses import replace
from typing import Any

from simreader.experiments import Effects, ExperimentPlanner, Scores, TableSpec
from simreader.stats.specs import Fit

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

    label, rule, adapts = "priming", "adapt", True


class PrimingEffects(Effects):
    labels = ("prime",)

    stimuli: TableSpec
    structures: tuple[str, str]
    targets: TableSpec | None = None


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
    columns = "model prime sample rate test surprisal"
    for model in planner.models:
        if not (name := experiment.fillers.get(model.entry.group, experiment.fillers.get("*"))):
            raise planner.error("fillers", f"no text is named for the group '{model.entry.group}'")
        fields["fillers"] = str(builder.text(key, name).folder)
        add_scores = replace(planner, listed=[model]).add_scores
        for order in (pair, pair[::-1]):
            scores += add_scores(PrimingScores, columns, sentences, structures=order, **fields)
    effects = planner.add_effects(
        PrimingEffects, structures=pair, scores=tuple(scores), measure=experiment.measure, **items
    )
    adapted = ("rate", tuple(f"{rate:.10g}" for rate in sorted(experiment.rates) if rate))

    def default(response: str, *tests: str) -> Fit:
        by, where = ("label", "model", "prime", "test", "rate"), (adapted, ("test", tests))
        return planner.default_fit(effects, formula=f"{response} ~ 1", by=by, where=where)

    change = default("change", "shared words", "shared syntax", "neither")
    primed = default("priming", "shared syntax", *(["target syntax"] if targets else []))
    planner.add_fits(change, {"priming": primed})
    planner.add_figure(effects)
    if targets:
        planner.add_figure(effects, "transfer")
