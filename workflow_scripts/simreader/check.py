"""`simreader check`: whether a study is sound, what it would run, and what that would cost."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from simreader.estimate import Stopwatch
from simreader.jobs import spec_of
from simreader.preflight import preflight
from simreader.study.plan import Job, Plan
from simreader.study.planner import plan_study
from simreader.study.work import Work


def check_study(path: Path) -> Iterator[str]:
    """The report, a paragraph at a time. Raises at the first fault. Writes nothing."""
    plan = plan_study(path)
    unchecked = preflight(plan, {job.rule for job in plan.jobs.values()})
    yield f"{path} is sound: its keys, files, items and formulas, and R with lme4."
    if unchecked:
        yield f"Not checked until their downloads are there (`simreader run fetch`): {', '.join(unchecked)}."
    if pending := plan.pending():
        yield _costs(plan, pending)
    else:
        yield "Nothing would run: all results are up to date."


def _costs(plan: Plan, pending: list[Job]) -> str:
    cores = os.cpu_count() or 1
    threads = min(cores, plan.model_threads(cores))
    watch = Stopwatch(plan.compute, threads)
    rows: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for job in pending:
        work = Work(**job.work)
        kind = f"{job.rule} {job.spec['shape']['type']}" if job.trains else job.rule
        rows[kind].append((watch.seconds(spec_of(job), work) / 3600, work.disk_mb / 1000))
    table = pd.DataFrame(
        [(kind, len(jobs), *map(sum, zip(*jobs, strict=True))) for kind, jobs in rows.items()],
        columns=["would run", "jobs", "hours", "GB"],
    ).set_index("would run")
    table.loc["in all"] = table.sum()
    where = "this GPU" if watch.device.type == "cuda" else f"this CPU, {threads} thread(s) a job"
    free = shutil.disk_usage(".").free / 1e9
    return (
        f"{table.astype({'jobs': int}).reset_index().to_string(index=False, float_format='%.2f')}\n\n"
        f"Hours are for one job at a time on {where}, estimated from a short measurement.\n"
        f"Downloads are not counted. {free:.0f} GB of disk are free."
    )
