"""Plans the jobs that measure networks and their n-gram baselines on held-out text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from simreader.experiments.base.specs import LeadInSpec, Scores
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.cost import JobCost, combined_cost, ngram_cost, scoring_cost

HELD_OUT_SENTENCES = 1000
BASELINES = {"unigram": 1, "bigram": 2, "fivegram": 5}  # each one's column, and its order
_VERSION = 1


class CompetenceScores(Scores):
    """A job with such a spec measures the perplexity of one corpus's networks, in one language.

    Attributes:
        corpora: The folder of the corpus of each stage of their training.
        texts: The folders of the texts whose test parts they read.
    """

    label = "competence"
    task = f"{__package__}.measure:measure"

    corpora: tuple[str, ...]
    texts: tuple[str, ...]


def networks_by_corpus(models: Iterable[PlannedModel]) -> list[list[PlannedModel]]:
    """Return the networks that this study trains, in sets that share their n-gram baselines."""
    networks_by_corpora = defaultdict(list)
    for model in models:
        if model.corpus and model.entry.is_trained_network:
            networks_by_corpora[model.corpora].append(model)
    return list(networks_by_corpora.values())


def add_competence_scores(
    builder: PlanBuilder,
    models: Sequence[PlannedModel],
    languages: Sequence[str | None],
    lead_in: LeadInSpec | None,
) -> tuple[str, ...]:
    """Plan the check of these models, and return the paths of its tables of scores.

    A network is checked in those of the `languages` that it was trained on, or in all of its
    languages if None is among them.
    """
    tables = []
    for networks in networks_by_corpus(models):
        # All networks of a set have read the same texts.
        first = networks[0]
        folders_by_language = defaultdict(set)
        for text_name, language in first.texts:
            if language in languages or None in languages:
                folders_by_language[language].add(str(builder.texts[text_name].folder))

        for language, text_folders in sorted(folders_by_language.items()):
            spec = CompetenceScores(
                models=tuple(sorted(model.entry.folder for model in networks)),
                compute=replace(builder.compute, device="cpu"),
                notes=builder.notes_of(first.corpora),
                columns=("model", "language", "tokens", "perplexity", *BASELINES),
                language=language,
                lead_in=lead_in,
                corpora=first.corpora,
                texts=tuple(sorted(text_folders)),
                version=_VERSION,
            )
            builder.add(spec, _cost_of_check(networks))
            tables.append(str(spec.outputs[0]))
    return tuple(tables)


def _cost_of_check(networks: Sequence[PlannedModel]) -> JobCost:
    parameters = max(model.parameters for model in networks)
    reading = scoring_cost(parameters, HELD_OUT_SENTENCES * len(networks), adapting=False)
    counting = ngram_cost(max(BASELINES.values()), networks[0].tokens)
    # The n-gram models are not stored.
    return replace(combined_cost([reading, counting]), disk_mb=1)
