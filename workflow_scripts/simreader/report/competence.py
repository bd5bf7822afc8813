"""Says which of a finding's models have not learned the language that they were tested in."""

from collections.abc import Iterator

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.experiments.base.findings import Results
from simreader.experiments.base.specs import COMPETENCE
from simreader.figures.labels import language_name
from simreader.figures.numbers import number

_MOST_NAMED = 3


def failed_models(results: Results) -> pd.DataFrame:
    """Return the rows of an experiment's table of competence in which a model fails."""
    if not results.has_table(COMPETENCE):
        return pd.DataFrame(columns=["label", "model", "language"])
    table = results.table(COMPETENCE)
    return table[table["learned"].ne(True)]


def has_failed(row: pd.Series, results: Results, failed: pd.DataFrame) -> bool:
    """Return whether any model that a row of a finding rests on has failed, in its language."""
    if pd.notna(language := row.get("language")):
        failed = failed[failed["language"] == language]
    return any(model.name in set(failed["model"]) for model in results.models_behind(row))


def warnings(results: Results, failed: pd.DataFrame) -> Iterator[str]:
    """Yield the sentences that open the finding of an experiment in which any model has failed."""
    for language, rows in failed.groupby("language", sort=False):
        groups = rows.groupby("label", sort=False)[["perplexity", "bigram"]].mean()
        name = language_name(str(language))
        if len(groups) > _MOST_NAMED:
            yield (
                f"{counted(len(groups), 'group')} of models have not learned {name}: they predict "
                "new text no better than a bigram model does."
            )
            continue
        named = [
            f"{results.look.name(label, 'label')} (perplexity {number(row.perplexity)}, against "
            f"{number(row.bigram)} for a bigram model)"
            for label, row in groups.iterrows()
        ]
        yield f"These models have not learned {name}: {listed(named)}."
    if len(failed):
        yield "What follows about them says nothing about readers."
