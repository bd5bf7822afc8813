"""Plans the jobs that measure networks and their n-gram baselines on held-out text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from simreader.experiments.base.specs import LeadInSpec, Scores
from simreader.planning import cost as costs
from simreader.planning.builder import PlanBuilder, PlannedModel

HELD_OUT_SENTENCES = 1000
BASELINES = {"unigram": 1, "bigram": 2, "fivegram": 5}  # each one's column, and its order
_VERSION = 1


class CompetenceScores(Scores):
    """The perplexity of some networks of one corpus, in one language."""

    corpora: tuple[str, ...]  # of each stage of their training
    texts: tuple[str, ...]  # whose test parts they read

    label, task = "competence", f"{__package__}.measure:measure"


def by_corpus(models: Iterable[PlannedModel]) -> list[list[PlannedModel]]:
    """Return the networks that this study trains, in sets that share their n-gram baselines."""
    sets = defaultdict(list)
    for model in models:
        if model.corpus and model.entry.is_trained_network:
            sets[model.corpora].append(model)
    return list(sets.values())


def add_competence_scores(
    builder: PlanBuilder,
    models: Sequence[PlannedModel],
    languages: Sequence[str | None],
    lead_in: LeadInSpec | None,
) -> tuple[str, ...]:
    """Plan the check for these models, and return its tables. None stands for all languages."""
    tables = []
    for networks in by_corpus(models):
        first, texts = networks[0], defaultdict(set)
        for name, language in first.texts:
            if language in languages or None in languages:
                texts[language].add(str(builder.texts[name].folder))
        for language, folders in sorted(texts.items()):
            spec = CompetenceScores(
                models=tuple(sorted(model.entry.folder for model in networks)),
                compute=replace(builder.compute, device="cpu"),
                notes=builder.notes_of(first.corpora),
                columns=("model", "language", "tokens", "perplexity", *BASELINES),
                language=language,
                lead_in=lead_in,
                corpora=first.corpora,
                texts=tuple(sorted(folders)),
                version=_VERSION,
            )
            weights = max(model.parameters for model in networks)
            reading = costs.scoring_cost(
                weights, HELD_OUT_SENTENCES * len(networks), adapting=False
            )
            cost = costs.combined_cost(
                [reading, costs.ngram_cost(max(BASELINES.values()), first.tokens)]
            )
            tables.append(str(builder.add(spec, replace(cost, disk_mb=1)).outputs[0]))
    return tuple(tables)
