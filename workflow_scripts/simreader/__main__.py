import sys

from simreader.runner.forkserver import run_warm

if (status := run_warm(sys.argv[1:])) is not None:
    sys.exit(status)

from simreader.cli import main

main()
