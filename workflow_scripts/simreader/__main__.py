"""`python -m simreader` is the same as the `simreader` command."""

from simreader.cli import main

main()
