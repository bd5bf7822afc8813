"""The `simreader` command has a file for each of its subcommands, which `app.py` lists.

Every job of a run starts here. So a subcommand imports the code that does its work only when it is
called.
"""

from simreader.cli.app import main

__all__ = ["main"]
