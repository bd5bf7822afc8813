"""Say whether a study is sound, what it would run and at what cost, for `simreader check`."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from simreader.core.model_specs import DownloadSpec, TrainingSpec
from simreader.materials.audit import audit
from simreader.planning.plan import Job, Plan
from simreader.runner.freshness import Freshness, has_model
from simreader.runner.plan_study import plan_study
from simreader.runner.preflight import preflight
from simreader.runner.runtime_estimate import RuntimeEstimator
from simreader.runner.step import run_job

_SECONDS_OF_PREPARATION = 120
_RAREST_SHOWN = 3


def check_study(path: Path) -> Iterator[str]:
    """Yield the findings a paragraph at a time, and raise at the first fault."""
    plan = plan_study(path)
    all_steps = {job.step for job in plan.jobs.values()}
    unchecked = preflight(plan, all_steps, is_strict=True)
    yield f"{path} is sound: its keys, files, items and formulas, and R with lme4."
    if users_code := [*plan.plugins.values(), *plan.custom_rules]:
        yield f"This study runs code of its own, which is not checked: {', '.join(users_code)}."
    if unchecked:
        yield f"Not checked until after `simreader run fetch`: {', '.join(unchecked)}."
    for job in plan.of_step("audit"):
        yield f"Audit of {job.name}:\n{_describe_audit(plan, job)}"
    if pending := Freshness(plan).pending():
        yield _describe_costs(plan, pending)
    else:
        yield "Nothing would run: all results are up to date."


def _describe_costs(plan: Plan, pending: list[Job]) -> str:
    cores = os.cpu_count() or 1
    threads = min(cores, plan.model_threads(cores))
    estimator = RuntimeEstimator(plan.compute, threads)
    table = _table_of_costs(pending, estimator).to_string(index=False, float_format="%.2f")
    is_on_gpu = estimator.device.type == "cuda"
    where = "this GPU" if is_on_gpu else f"this CPU, {threads} thread(s) a job"
    free_gb = shutil.disk_usage(".").free / 1e9
    return (
        f"{table}\n\n"
        f"Hours are for one job at a time on {where}, estimated from a short measurement.\n"
        f"Downloads are not counted. {free_gb:.0f} GB of disk are free."
    )


def _table_of_costs(jobs: list[Job], estimator: RuntimeEstimator) -> pd.DataFrame:
    """Return a row for each step, with training split by architecture, and a row of totals."""
    rows = []
    for job in jobs:
        if job.step == "pack":  # Its models are counted.
            continue
        label = job.step
        if job.trains:
            spec: TrainingSpec = job.spec
            label = f"{job.step} {spec.shape.type}"
        hours = estimator.seconds(job) / 3600
        rows.append({"would run": label, "jobs": 1, "hours": hours, "GB": job.cost.disk_mb / 1000})
    table = pd.DataFrame(rows).groupby("would run", sort=False).sum()
    table.loc["in all"] = table.sum()
    return table.astype({"jobs": int}).reset_index()


def _describe_audit(plan: Plan, job: Job) -> str:
    """Audit an experiment's items, if the vocabularies are there or quick to make."""
    corpus_of_untrained = {
        need.folder: need.spec.corpus
        for need in plan.needs_of(job)
        if need.trains and not has_model(need)
    }
    corpus_folders = set(corpus_of_untrained.values())
    corpora = [corpus for corpus in plan.of_step("corpus") if corpus.folder in corpus_folders]
    other_needs = [need for need in plan.needs_of(job) if not need.trains]
    preparations = Freshness(plan).pending([*corpora, *other_needs])
    if not _are_quick(preparations):
        return "  It needs the corpora and items. Check again after `simreader run fetch corpora`."
    for preparation in preparations:
        run_job(plan, preparation)

    findings, counts = audit(job.spec, corpus_of_untrained)
    lines = [f"  {finding}, {where}: {details}" for finding, where, details in findings.to_numpy()]
    if len(counts):
        measured = _rarest_words(counts, word_column="word", count_prefix="count_")
        before = _rarest_words(counts, word_column="rarest_before", count_prefix="rarest_count_")
        lines.append(f"  rarest measured words: {measured}")
        lines.append(f"  rarest before them: {before}")
    return "\n".join(lines) or "  Nothing to report."


def _are_quick(jobs: list[Job]) -> bool:
    if any(job.trains or _needs_internet(job) for job in jobs):
        return False
    return sum(job.cost.seconds for job in jobs) <= _SECONDS_OF_PREPARATION


def _needs_internet(job: Job) -> bool:
    spec = job.spec
    if not isinstance(spec, DownloadSpec):
        return False
    mirror = os.environ.get("SIMREADER_MIRROR")
    return not all(mirror and Path(mirror, remote.path).exists() for remote in spec.remotes)


def _rarest_words(counts: pd.DataFrame, word_column: str, count_prefix: str) -> str:
    """Describe the rarest words of the audit's table, which counts them in each text."""
    count_columns = [column for column in counts if column.startswith(count_prefix)]
    words = counts.assign(total=counts[count_columns].sum(axis=1))
    words = words[words[word_column] != ""]
    rarest = words.sort_values("total", kind="stable").drop_duplicates(word_column)
    descriptions = []
    for row in rarest.head(_RAREST_SHOWN).to_dict("records"):
        counts_by_text = [
            f"{row[column]:.0f} in {column.removeprefix(count_prefix)}"
            for column in count_columns
            if pd.notna(row[column])
        ]
        descriptions.append(f"{row[word_column]} ({row['corpus']}: {', '.join(counts_by_text)})")
    return "; ".join(descriptions)
