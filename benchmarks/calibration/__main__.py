"""`python -m benchmarks.calibration` prints the table in `docs/reference/calibration.md`."""

import argparse
import importlib
import sys
import tempfile
from contextlib import chdir

from benchmarks.calibration.harness import Outcome
from simreader.core import Frozen
from simreader.experiments import KINDS

MOST_FALSE_FINDINGS = 0.08
LEAST_COVERAGE = 0.9


class Calibration(Frozen):
    """These shares say how one kind of experiment did."""

    false_findings: float  # of the runs with nothing planted, those with a finding
    coverage: float  # of the intervals in runs with an effect, those that hold the truth
    power: float  # of the runs with an effect, those with a finding


def calibrate(kind: str, runs: int) -> Calibration:
    """Run a kind's trial `runs` times with nothing planted, and as often with its effect."""
    module = importlib.import_module(f"benchmarks.calibration.{kind}")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        null_runs = [module.trial(seed, 0.0) for seed in range(runs)]
        planted_runs = [module.trial(runs + seed, module.EFFECT) for seed in range(runs)]
    holds_truth = [outcome.holds_truth for run in planted_runs for outcome in run]
    return Calibration(
        false_findings=_share_with_finding(null_runs),
        coverage=sum(holds_truth) / len(holds_truth),
        power=_share_with_finding(planted_runs),
    )


def _share_with_finding(runs: list[list[Outcome]]) -> float:
    has_finding = [any(outcome.is_found for outcome in run) for run in runs]
    return sum(has_finding) / len(runs)


def main() -> None:
    """Print a row for each kind, and exit with 1 if one misses a target."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration")
    parser.add_argument("kinds", nargs="*", default=KINDS, help=f"any of: {', '.join(KINDS)}")
    parser.add_argument("--runs", type=int, default=200, help="with and without the effect")
    arguments = parser.parse_args()
    if unknown := set(arguments.kinds) - set(KINDS):
        parser.error(f"there is no kind called {', '.join(unknown)}")
    runs = arguments.runs
    print(f"Simulated scores, {runs} runs with nothing planted and as many with an effect.\n")
    print("| Kind | False findings | Intervals that hold the truth | Planted effects found |")
    print("|---|---|---|---|")
    off_target = []
    for kind in arguments.kinds:
        shares = calibrate(kind, runs)
        cells = f"{shares.false_findings:.1%} | {shares.coverage:.1%} | {shares.power:.1%}"
        print(f"| `{kind}` | {cells} |", flush=True)
        if shares.false_findings > MOST_FALSE_FINDINGS or shares.coverage < LEAST_COVERAGE:
            off_target.append(kind)
    if off_target:
        sys.exit(f"These miss a target: {', '.join(off_target)}.")


if __name__ == "__main__":
    main()
