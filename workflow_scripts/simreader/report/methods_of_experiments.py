"""Writes one experiment's methods, with the models, items and formulas that were really used."""

import pkgutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from simreader.core.model_specs import ModelEntry
from simreader.core.prose import counted, listed
from simreader.core.tables import read_table
from simreader.experiments.base.findings import Results
from simreader.experiments.base.kind import Kind
from simreader.experiments.base.rate_choice.schema import AtOneRate
from simreader.experiments.base.schema import Fit, LeadIn
from simreader.figures.labels import Look, language_name
from simreader.report.format_fits import is_first_of_fit, levels_of_fits, names_of_fits
from simreader.report.methods import Paragraph
from simreader.report.methods_of_models import quoted_list
from simreader.report.sections import Section
from simreader.stats.groups import select_rows
from simreader.stats.specs import FAMILIES, FitSpec

_MOST_FORMULAS = 6  # of one table
_MOST_NAMED = 3  # fits with one formula
_SETS_OF_ITEMS = ["language", "suite"]  # An item's name holds only within these,
_SETS_OF_READERS = ["language", "people"]  # and a reader's within these.
_NOUNS = {
    "label": "group of models",
    "corpus": "training text",
    "model_type": "type of model",
    "people": "group of people",
}


def methods_of_experiment(
    results: Results, kind: Kind, section: Section, all_models: Sequence[ModelEntry]
) -> list[Paragraph]:
    """Return the paragraphs on an experiment's models, on its procedure and on each of its fits."""
    readers = _who_took_part(results)
    models = [model for model in results.models if model.name in set(readers["model"])]
    paragraphs = []
    if models:
        offered = [model for model in all_models if model.group in results.experiment.models]
        sentences = _describe_models(models, offered, readers, results.look)
        paragraphs.append(Paragraph(heading="Models", sentences=list(sentences)))
    who = "The model" if len(models) == 1 else "The models"
    procedure = [results.look.with_names(text) for text in _describe_procedure(who, results, kind)]
    paragraphs.append(Paragraph(heading="Procedure", sentences=procedure))

    tables = {table.path.name: table for table in section.tables}
    rows_by_file = {
        path: _rows_of_design(path, results) for path in {fit.data for fit in results.fits}
    }
    for fit in results.fits:
        if table := tables.get(fit.table().name):
            fitted = select_rows(
                rows_by_file[fit.data], _known_filters(fit, rows_by_file[fit.data])
            )
            sentences = _describe_fit(fit, fitted, results)
            paragraphs.append(Paragraph(table.title, list(sentences), table_number=table.number))
    return paragraphs


def _who_took_part(results: Results) -> pd.DataFrame:
    """Return the models that have rows in the table of effects, with any language of those rows."""
    if not results.models:
        return pd.DataFrame({"model": []})
    path = results.folder / f"{results.name}.effects.tsv"
    rows = read_table(path, columns={"model", "language"}) if path.exists() else pd.DataFrame()
    if "model" not in rows:
        return pd.DataFrame({"model": [model.name for model in results.models]})
    return rows.drop_duplicates()


def _describe_models(
    models: Sequence[ModelEntry], offered: Sequence[ModelEntry], readers: pd.DataFrame, look: Look
) -> Iterator[str]:
    groups = quoted_list(dict.fromkeys(look.name(model.group, "group") for model in offered))
    if len(offered) == 1:
        yield f"The model {groups} took part."
    elif len(models) == len(offered):
        yield f"The {len(models):,} models of {groups} took part."
    else:
        yield f"Of the {len(offered):,} models of {groups}, {len(models):,} took part."

    if networks := [model for model in models if model.is_trained_network]:
        corpora = dict.fromkeys(look.name(model.corpus, "corpus") for model in networks)
        architectures = dict.fromkeys(
            look.name(model.architecture, "architecture") for model in networks
        )
        sizes = sorted({model.size for model in networks if model.size})
        of_size = f", of size {listed(sizes)}" if sizes else ""
        seeds = counted(len({model.seed for model in networks}), "seed")
        yield (
            f"The training {'texts were' if len(corpora) > 1 else 'text was'} "
            f"{quoted_list(corpora)}, and the "
            f"{'architectures' if len(architectures) > 1 else 'architecture'} "
            f"{listed(architectures)}{of_size}, with {seeds}."
        )
    if "language" in readers and readers["language"].nunique() > 1:
        counts = readers.groupby("language", sort=False)["model"].nunique()
        shares = [f"{count} read {language_name(code)}" for code, count in counts.items()]
        yield f"Of these models, {listed(shares)}."


def _describe_procedure(who: str, results: Results, kind: Kind) -> Iterator[str]:
    """Yield what the kind's own `methods.py` says, and what holds for experiments of any kind."""
    experiment = results.experiment
    methods_of_kind = pkgutil.resolve_name(f"{kind.package}.methods:")
    yield from methods_of_kind.describe(who, experiment)
    if experiment.lead_in:
        yield _describe_lead_in(experiment.lead_in)

    # Only some kinds have these two keys.
    if getattr(experiment, "carry_gradients", False):
        yield "Gradients were never cleared between sentences."
    unknown = getattr(experiment, "unknown", None)
    if isinstance(unknown, str) and results.models:
        fate = "kept" if unknown == "keep" else "dropped for all models"
        yield f"Items with an unknown word were {fate}."

    if isinstance(experiment, AtOneRate) and experiment.chooses_rate:
        yield from _describe_choice_of_rate(experiment, results.table("rates"))
    if hasattr(methods_of_kind, "describe_choices"):
        yield from methods_of_kind.describe_choices(experiment, results.table)
    yield from _describe_settings(experiment.fit)


def _describe_lead_in(lead_in: LeadIn) -> str:
    if lead_in.path:
        return f"Before each item, the models read {lead_in.path}."
    description = (
        f"Before each item, the models read {counted(lead_in.sentences, 'sentence')} of the "
        f"validation part of “{lead_in.text}”."
    )
    if lead_in.tries > 1:
        description += (
            f" Of {lead_in.tries} such stretches, each model got the one after which it best "
            "predicted other sentences of that text."
        )
    return description


def _describe_choice_of_rate(experiment: AtOneRate, rates: pd.DataFrame) -> Iterator[str]:
    for (text, sentence_count), rows in rates.groupby(["text", "sentences"], sort=False):
        choices = [
            f"{listed(sorted(set(chosen['rate'])), 'or')} for “{label}”"
            for label, chosen in rows[rows["chosen"]].groupby("label", sort=False)
        ]
        yield (
            f"Of the rates {listed(sorted(experiment.rate))}, the one with the lowest perplexity "
            f"on {counted(sentence_count, 'sentence')} of the validation part of “{text}” was "
            f"chosen: {listed(choices)}."
        )
    for warning, rows in rates.groupby("warning"):
        yield f"For {quoted_list(rows['label'].unique())}, {warning}."


def _describe_settings(fit: Fit) -> Iterator[str]:
    """Yield a sentence for each setting of the main fit that its formula does not show."""
    if fit.family or fit.link:
        family = fit.family or "gaussian"
        link = fit.link or FAMILIES[family][0]
        yield f"The main fit's family was {family}, with the {link} link."
    yield from fit.describe_codings()
    for contrasts in fit.contrasts or ():
        within = f" within each {listed(contrasts.by)}" if contrasts.by else ""
        yield (
            f"Levels of {listed(contrasts.of)} were compared{within} with emmeans "
            f"({contrasts.method}; adjustment: {contrasts.adjust})."
        )


def _rows_of_design(path: str, results: Results) -> pd.DataFrame:
    """Read those columns of the fitted rows by which their items and readers are counted."""
    filtered = [column for fit in results.fits for column, _ in fit.where]
    columns = {"item", "reader", *_SETS_OF_ITEMS, *_SETS_OF_READERS, *filtered}
    return read_table(Path(path), labels=results.labels, columns=columns).drop_duplicates()


def _known_filters(fit: FitSpec, rows: pd.DataFrame) -> list[tuple[str, tuple[str, ...]]]:
    return [(column, levels) for column, levels in fit.where if column in rows]


def _describe_fit(fit: FitSpec, design: pd.DataFrame, results: Results) -> Iterator[str]:
    """Yield what a fit's own table says was fitted, which a default leaves open until then."""
    table = read_table(results.folder / fit.table_of_single_fits.name, labels=results.labels)
    fits = table[is_first_of_fit(table)].dropna(subset="term")
    if fits.empty:
        yield "Nothing could be fitted."
        return
    levels = levels_of_fits(fits)
    apart = [column for column in levels if levels[column].nunique() > 1]
    if "model" in apart:
        apart = [column for column in apart if column != "label"]
    nouns = listed(_NOUNS.get(column, column.replace("_", " ")) for column in apart)
    sizes = " to ".join(dict.fromkeys(f"{int(n):,}" for n in (fits["n"].min(), fits["n"].max())))
    methods = listed(fits["method"].unique(), "or")
    if apart:
        yield f"One fit was made for each {nouns}, by {methods}, with {sizes} rows each."
    else:
        yield f"One fit was made by {methods}, with {sizes} rows."
    if counts := list(_count_items_and_readers(design)):
        yield f"The data are of {listed(counts)}."
    yield from _describe_formulas(fits, results.look)
    if fit.is_pooled and fits.groupby("label")["model"].nunique().max() > 1:
        yield "The estimates were then averaged over each group's seeds."


def _count_items_and_readers(design: pd.DataFrame) -> Iterator[str]:
    for column, sets in (("item", _SETS_OF_ITEMS), ("reader", _SETS_OF_READERS)):
        if column in design and design[column].notna().any():
            named = design.dropna(subset=column).filter([*sets, column])
            yield counted(len(named.drop_duplicates()), column)


def _describe_formulas(fits: pd.DataFrame, look: Look) -> Iterator[str]:
    by_formula = list(fits.groupby("formula", sort=False))
    if len(by_formula) == 1:
        yield f"The formula was `{by_formula[0][0]}`."
        return
    for formula, rows in by_formula[:_MOST_FORMULAS]:
        whom = counted(len(rows), "fit")
        if len(rows) <= _MOST_NAMED:
            whom = quoted_list(names_of_fits(rows, look))
        yield f"For {whom}, the formula was `{formula}`."
    if len(by_formula) > _MOST_FORMULAS:
        yield "The table's TSV has the formulas of the other fits."
