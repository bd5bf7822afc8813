"""Says which of a finding's models have not learned the language that they were tested in."""

from collections.abc import Iterator

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.experiments.base.findings import Results
from simreader.experiments.base.specs import COMPETENCE
from simreader.figures.labels import language_name
from simreader.figures.numbers import format_number

_MOST_NAMED = 3  # groups of models in one sentence


def failed_models(results: Results) -> pd.DataFrame:
    """Return the rows of an experiment's table of competence in which a model fails."""
    if not results.has_table(COMPETENCE):
        return pd.DataFrame(columns=["label", "model", "language"])
    table = results.table(COMPETENCE)
    return table[table["learned"].ne(True)]


def competence_warnings(results: Results, failed: pd.DataFrame) -> Iterator[str]:
    """Yield the sentences that open the findings of an experiment in which any model has failed."""
    for code, rows in failed.groupby("language", sort=False):
        language = language_name(str(code))
        groups = rows.groupby("label", sort=False)[["perplexity", "bigram"]].mean()
        if len(groups) > _MOST_NAMED:
            yield (
                f"{counted(len(groups), 'group')} of models have not learned {language}: they "
                "predict new text no better than a bigram model does."
            )
        else:
            descriptions = [
                f"“{results.look.name(label, 'label')}” "
                f"(perplexity {format_number(group.perplexity)}, "
                f"against {format_number(group.bigram)} for a bigram model)"
                for label, group in groups.iterrows()
            ]
            yield f"These models have not learned {language}: {listed(descriptions)}."
    if len(failed):
        yield "What follows about them says nothing about readers."
