"""Reads the results of the experiment `it` of `adaptive_study`."""

from pathlib import Path

from simreader.core.tables import read_table


def table(name):
    return read_table(Path(f"results/study/tables/it.{name}.tsv"))


def figure_table(part=""):
    name = f"it.{part}" if part else "it"
    return read_table(Path(f"results/study/figures/{name}.tsv"))
