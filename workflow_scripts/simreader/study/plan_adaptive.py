"""Plans the experiments in which models adapt: reading times, trial order and priming."""

from dataclasses import replace

from simreader.study import experiment_schema as schema
from simreader.study import experiment_specs as specs
from simreader.study.analysis_specs import TransferFigure
from simreader.study.draft import gather_notes
from simreader.study.setting import Setting
from simreader.study.work import Work, scoring


def plan_reading_times(setting: Setting, experiment: schema.ReadingTimes) -> None:
    draft = setting.draft
    text, text_source = draft.sheet(setting.key("text"), experiment.text, "passages")
    times, times_source = draft.sheet(setting.key("times"), experiment.times, "times")
    times = replace(
        times, columns=tuple(sorted(({"rt": experiment.measure} | dict(times.columns)).items()))
    )
    materials = specs.Materials(text, times, _shift(setting, experiment))
    sources = [text_source, times_source]
    downloads = [source.download for source in sources]
    adaptation = specs.Adaptation(experiment.rate, experiment.carry_gradients)
    trials = materials if experiment.order == "reader" else None
    scores = [
        draft.add(
            specs.ReadingScores(
                draft.compute,
                gather_notes([model, text_source]),
                model.entry.folder,
                text,
                adaptation,
                trials,
            ),
            [model.spec, *downloads],
            scoring(model.parameters, 10_000 if trials else 1500, True),
        )
        for model in setting.models
    ]
    counted = (
        draft.text(setting.key("frequency"), experiment.frequency) if experiment.frequency else None
    )
    regression = specs.Regression(
        spillover=experiment.spillover,
        frequency=str(counted.folder) if counted else None,
        log_times=experiment.log_times,
        rows=experiment.rows,
        keep_edges=not experiment.exclude.edges,
        keep_unknown=not experiment.exclude.unknown,
        keep_skipped=not experiment.exclude.skipped,
        shortest=experiment.exclude.shorter_than,
        longest=experiment.exclude.longer_than,
    )
    # Natural Stories by reader is 50 MB of times, and the largest table that is known to be used.
    is_large = experiment.times.path == "naturalstories-readers"
    share = len(setting.models) * max(0.1, 1.0 if is_large else times_source.tokens / 1e7)
    work = Work(round(2000 + 3000 * share), 150 * share, 20 + 400 * share)
    effects = specs.ReadingEffects(
        **setting.common(sources),
        materials=materials,
        scores=tuple(str(each.table) for each in scores),
        regression=regression,
        average=experiment.average,
    )
    draft.add(effects, [*scores, counted, *downloads], work)

    def default(surprisals: list[str]) -> specs.Fit:
        fixed = " + ".join([*regression.baseline, *surprisals])
        by_reader = f"1 + {fixed}" if experiment.random_slopes else "1"
        return setting.default_fit(
            effects,
            formula=f"{regression.response} ~ {fixed} + ({by_reader} | reader) + (1 | word)",
            without_readers=f"{regression.response} ~ {fixed} + (1 | word)",
            by=("label", "model"),
            reml=False,
            tests=tuple(surprisals),
        )

    plain, adaptive = regression.lagged("surprisal"), regression.lagged("adaptive")
    fits = setting.add_fits(
        effects,
        default(plain + adaptive),
        {"without-adaptive": default(plain)},
        replace(work, disk_mb=0),
    )
    shown = {
        "without adaptive surprisal": fits["without-adaptive"],
        "with adaptive surprisal": fits[""],
    }
    comparison = specs.Comparison(
        effects.study,
        f"{setting.name}.comparison",
        effects.notes,
        source=str(effects.marker),
        data=str(effects.table("effects")),
        response=regression.response,
        baseline=tuple(regression.baseline),
        candidates=(tuple(plain), tuple(adaptive)),
        by=tuple(name for name in fits[""].by if name not in specs.MODEL_COLUMNS),
    )
    draft.add(comparison, [effects], replace(work, disk_mb=0))
    setting.add_figure(
        specs.PerplexityFigure, effects, "perplexity", data=str(effects.table("perplexity"))
    )
    setting.add_figure(
        specs.ReadingFigure,
        effects,
        needs=list(shown.values()),
        fits=tuple((name, str(fit.table())) for name, fit in shown.items()),
        fit_keys=tuple(fit.key for fit in shown.values()),
        by=fits[""].by,
        unit="log ms" if experiment.log_times else "ms",
    )


def _shift(setting: Setting, experiment: schema.ReadingTimes) -> int:
    """A time at zone z in Natural Stories' alignment of 2021 is at z + 1 in that of 2025."""
    if experiment.text.path != "naturalstories":
        if "alignment" in experiment.model_fields_set or experiment.times.alignment:
            raise setting.draft.file.error(
                setting.key("alignment"), "only Natural Stories has alignments"
            )
        return 0
    given = (
        2021
        if experiment.times.path == "naturalstories-means"
        else experiment.times.alignment or 2025
    )
    return (experiment.alignment > given) - (experiment.alignment < given)


def plan_trial_order(setting: Setting, experiment: schema.TrialOrder) -> None:
    draft = setting.draft
    sheet, source = draft.sheet(setting.key("stimuli"), experiment.stimuli, "stimuli")
    ambiguous, other = experiment.conditions
    lists = specs.Lists(
        sheet, (ambiguous, other), experiment.orders, experiment.seed, experiment.region
    )
    adaptation = specs.Adaptation(experiment.rate, experiment.carry_gradients)
    scores = [
        draft.add(
            specs.TrialScores(
                draft.compute, gather_notes([model, source]), model.entry.folder, lists, adaptation
            ),
            [model.spec, source.download],
            scoring(model.parameters, 480 * experiment.orders, True),
        )
        for model in setting.models
    ]
    effects = specs.TrialEffects(
        **setting.common([source]),
        lists=lists,
        scores=tuple(str(each.table) for each in scores),
        keep_unknown=experiment.unknown == "keep",
    )
    draft.add(effects, [*scores, source.download])

    def default(fixed: str) -> specs.Fit:
        formula = f"residual ~ {fixed} + (ambiguity * log_order || item) + (1 | list)"
        return setting.default_fit(effects, formula=formula, by=("label", "model"))

    slopes = default("0 + condition + condition:log_order")
    setting.add_fits(effects, default("ambiguity * log_order"), {"slopes": slopes})
    setting.add_audit([("", sheet, source)], lists.conditions, has_fillers=True)
    setting.add_figure(specs.TrialFigure, effects)


def plan_priming(setting: Setting, experiment: schema.Priming) -> None:
    draft, key = setting.draft, setting.key("fillers")
    sheet, source = draft.sheet(setting.key("stimuli"), experiment.stimuli, "datives")
    targets, sources, languages = None, [source], [experiment.stimuli.language]
    if experiment.targets:
        targets, found = draft.sheet(setting.key("targets"), experiment.targets, "datives")
        sources, languages = [source, found], [*languages, experiment.targets.language]
    setting = setting.among_readers_of(setting.key("stimuli"), *languages)
    first, second = experiment.conditions
    for group in experiment.fillers.keys() - {"*"}:
        draft.file.require(
            (*key, group), group, experiment.models, "group in this experiment called"
        )
    scores, texts = [], []
    for model in setting.models:
        if not (name := experiment.fillers.get(model.entry.group, experiment.fillers.get("*"))):
            raise draft.file.error(key, f"no text is named for the group '{model.entry.group}'")
        texts.append(fillers := draft.text(key, name))
        for structures in ((first, second), (second, first)):
            spec = specs.PrimingScores(
                compute=draft.compute,
                notes=gather_notes([model, *sources, fillers]),
                model=model.entry.folder,
                compared=tuple(sorted({each.entry.folder for each in setting.models})),
                stimuli=sheet,
                structures=structures,
                fillers=str(fillers.folder),
                sizes=(experiment.primes, experiment.filler_sentences),
                rates=tuple(sorted({0.0, *experiment.rates})),
                carry_gradients=experiment.carry_gradients,
                samples=experiment.samples,
                seed=experiment.seed,
                targets=targets,
                languages=(languages[0], languages[-1]),
            )
            downloads = (each.download for each in sources)
            needs = [*(each.spec for each in setting.models), fillers, *downloads]
            sentences = sum(spec.sizes) * len(experiment.rates) * experiment.samples
            scores.append(draft.add(spec, needs, scoring(model.parameters, sentences, True)))
    effects = specs.PrimingEffects(
        **setting.common([*sources, *texts]),
        stimuli=sheet,
        targets=targets,
        structures=(first, second),
        scores=tuple(str(each.table) for each in scores),
    )
    draft.add(effects, scores)
    adapted = ("rate", tuple(f"{rate:.10g}" for rate in sorted(experiment.rates) if rate))

    def default(response: str, *tests: str) -> specs.Fit:
        by, where = ("label", "model", "prime", "test", "rate"), (adapted, ("test", tests))
        return setting.default_fit(effects, formula=f"{response} ~ 1", by=by, where=where)

    change = default("change", "shared words", "shared syntax", "neither")
    primed = default("priming", "shared syntax", *(["target syntax"] if targets else []))
    setting.add_fits(effects, change, {"priming": primed})
    setting.add_figure(specs.PrimingFigure, effects)
    if targets:
        setting.add_figure(TransferFigure, effects, "transfer")
