"""The `simreader` command, with a file for each of its subcommands."""

from simreader.cli.app import main

__all__ = ["main"]
