"""`python -m benchmarks.calibration` prints the table in `docs/reference/calibration.md`."""

import argparse
import importlib
import sys
import tempfile
from contextlib import chdir

from simreader.experiments import KINDS

MOST_FALSE, LEAST_HELD = 0.08, 0.9


def calibrate(kind: str, runs: int) -> tuple[float, float, float]:
    """Return the shares of null runs with a finding, of right intervals, and of planted finds."""
    module = importlib.import_module(f"benchmarks.calibration.{kind}")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        nulls = [module.trial(seed, 0.0) for seed in range(runs)]
        planted = [module.trial(runs + seed, module.EFFECT) for seed in range(runs)]
    false, found = (
        sum(any(outcome.is_found for outcome in run) for run in trials) / runs
        for trials in (nulls, planted)
    )
    held = [outcome.holds_truth for run in planted for outcome in run]
    return false, sum(held) / len(held), found


def main() -> None:
    """Print a row for each kind, and exit with 1 if one misses a target."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration")
    parser.add_argument("kinds", nargs="*", default=KINDS, help=f"any of: {', '.join(KINDS)}")
    parser.add_argument("--runs", type=int, default=200, help="with and without the effect")
    given = parser.parse_args()
    if unknown := set(given.kinds) - set(KINDS):
        parser.error(f"there is no kind called {', '.join(unknown)}")
    print(f"Simulated scores, {given.runs} runs with nothing planted and as many with an effect.\n")
    print("| Kind | False findings | Intervals that hold the truth | Planted effects found |")
    print("|---|---|---|---|")
    missed = []
    for kind in given.kinds:
        false, held, found = calibrate(kind, given.runs)
        print(f"| `{kind}` | {false:.1%} | {held:.1%} | {found:.1%} |", flush=True)
        if false > MOST_FALSE or held < LEAST_HELD:
            missed.append(kind)
    if missed:
        sys.exit(f"These miss a target: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
