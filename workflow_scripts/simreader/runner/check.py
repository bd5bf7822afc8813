"""`simreader check`: whether a study is sound, what it would run, and what that would cost."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from simreader.materials.audit import audit
from simreader.planning.cost import JobCost
from simreader.planning.plan import Job, Plan
from simreader.runner.freshness import Freshness, has_model
from simreader.runner.plan_study import plan_study
from simreader.runner.preflight import preflight
from simreader.runner.runtime_estimate import Stopwatch
from simreader.runner.step import run_job, spec_of

_SECONDS_OF_PREPARATION = 120


def check_study(path: Path) -> Iterator[str]:
    """The report, a paragraph at a time. Raises at the first fault."""
    plan = plan_study(path)
    unchecked = preflight(plan, {job.step for job in plan.jobs.values()}, is_strict=True)
    yield f"{path} is sound: its keys, files, items and formulas, and R with lme4."
    if code := [*plan.plugins.values(), *plan.custom_rules]:
        yield f"This study runs code of its own, which is not checked: {', '.join(code)}."
    if unchecked:
        yield f"Not checked until after `simreader run fetch`: {', '.join(unchecked)}."
    for job in plan.of_step("audit"):
        yield f"Audit of {job.name}:\n{_audit(plan, job)}"
    if pending := Freshness(plan).pending():
        yield _costs(plan, pending)
    else:
        yield "Nothing would run: all results are up to date."


def _costs(plan: Plan, pending: list[Job]) -> str:
    cores = os.cpu_count() or 1
    threads = min(cores, plan.model_threads(cores))
    watch = Stopwatch(plan.compute, threads)
    rows: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for job in (each for each in pending if each.step != "pack"):  # its models are counted
        cost = JobCost(**job.cost)
        kind = f"{job.step} {job.spec['shape']['type']}" if job.trains else job.step
        rows[kind].append((watch.seconds(spec_of(job), cost) / 3600, cost.disk_mb / 1000))
    table = pd.DataFrame(
        [(kind, len(jobs), *map(sum, zip(*jobs, strict=True))) for kind, jobs in rows.items()],
        columns=["would run", "jobs", "hours", "GB"],
    ).set_index("would run")
    table.loc["in all"] = table.sum()
    where = "this GPU" if watch.device.type == "cuda" else f"this CPU, {threads} thread(s) a job"
    free = shutil.disk_usage(".").free / 1e9
    table = table.astype({"jobs": int}).reset_index()
    return (
        f"{table.to_string(index=False, float_format='%.2f')}\n\n"
        f"Hours are for one job at a time on {where}, estimated from a short measurement.\n"
        f"Downloads are not counted. {free:.0f} GB of disk are free."
    )


def _audit(plan: Plan, job: Job) -> str:
    """The audit needs vocabularies. Corpora that are quick to prepare are prepared, and kept."""
    needs = [plan.jobs[need] for need in job.needs]
    corpora = {n.folder: n.spec["corpus"] for n in needs if n.trains and not has_model(n)}
    wanted = [each for each in plan.jobs.values() if each.folder in corpora.values()]
    jobs = Freshness(plan).pending([*wanted, *(need for need in needs if not need.trains)])
    is_quick = sum(each.cost["seconds"] for each in jobs) <= _SECONDS_OF_PREPARATION
    if not (is_quick and all(_is_offline(each) and not each.trains for each in jobs)):
        return "  It needs the corpora and items. Check again after `simreader run fetch corpora`."
    for each in jobs:
        run_job(plan, each)
    findings, counts = audit(spec_of(job), corpora)
    lines = [f"  {kind}, {where}: {details}" for kind, where, details in findings.to_numpy()]
    if len(counts):
        lines.append(f"  rarest measured words: {_rarest(counts, 'word', 'count_')}")
        lines.append(f"  rarest before them: {_rarest(counts, 'rarest_before', 'rarest_count_')}")
    return "\n".join(lines) or "  Nothing to report."


def _rarest(counts: pd.DataFrame, word: str, prefix: str) -> str:
    columns = [name for name in counts if name.startswith(prefix)]
    rows = counts.assign(total=counts[columns].sum(axis=1))[counts[word] != ""]
    shown = []
    for row in (
        rows.sort_values("total", kind="stable").drop_duplicates(word)[:3].to_dict("records")
    ):
        met = [f"{row[c]:.0f} in {c.removeprefix(prefix)}" for c in columns if pd.notna(row[c])]
        shown.append(f"{row[word]} ({row['corpus']}: {', '.join(met)})")
    return "; ".join(shown)


def _is_offline(job: Job) -> bool:
    mirror = os.environ.get("SIMREADER_MIRROR")
    return all(
        mirror and Path(mirror, each["path"]).exists() for each in job.spec.get("remotes", ())
    )
