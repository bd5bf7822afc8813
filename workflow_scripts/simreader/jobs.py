"""Runs one job of a frozen plan: `python -m simreader.jobs PLAN MARKER LOG`.

Each kind of job imports its own stage and no other, since start-up is most of a small job's cost.
"""

import gc
import logging
import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter

from simreader.errors import SimreaderError, explain
from simreader.files import sha256, write_bytes
from simreader.gpus import gpu_seat
from simreader.study import analysis_specs, experiment_specs, report_specs, specs
from simreader.study.plan import Job, Plan

TASKS = {
    "Download": "corpora.download:download",
    "HuggingFace": "models.huggingface:fetch_model",
    "Text": "corpora.text:prepare_text",
    "Corpus": "corpora.mix:mix_corpus",
    "Trial": "training.train:train_model",
    "Pick": "training.search:pick_rate",
    "Training": "training.train:train_model",
    "Import": "models.importing:run_import",
    "Copy": "models.record:copy_model",
    "Summary": "report.summary:summarise",
    "ContrastScores": "experiments.contrast:score_items",
    "ContrastEffects": "experiments.contrast_effects:gather_effects",
    "ReadingScores": "experiments.reading:score_stories",
    "ReadingEffects": "experiments.reading_effects:gather_reading_times",
    "TrialScores": "experiments.trial_order:score_lists",
    "TrialEffects": "experiments.trial_effects:gather_trials",
    "PrimingScores": "experiments.priming:score_priming",
    "PrimingEffects": "experiments.priming_effects:gather_priming",
    "SuiteScores": "experiments.suites:score_suites",
    "SuiteEffects": "experiments.suite_effects:gather_suites",
    "SeparationScores": "experiments.separation:score_separation",
    "SeparationEffects": "experiments.separation_effects:gather_separation",
    "PeopleEffects": "experiments.people:gather_people",
    "Audit": "experiments.audit:write_audit",
    "Comparison": "stats.comparison:compare_models",
    "Fit": "stats.fits:fit_table",
    "ContrastFigure": "report.contrast:draw_contrast",
    "PerplexityFigure": "report.reading:draw_perplexity",
    "ReadingFigure": "report.reading:draw_coefficients",
    "TrialFigure": "report.trial_order:draw_trials",
    "PrimingFigure": "report.priming:draw_priming",
    "SuiteFigure": "report.suites:draw_suites",
    "SeparationFigure": "report.separation:draw_separation",
    "FrequencyFigure": "report.frequency:draw_frequency",
    "ExposureFigure": "report.exposure:draw_exposure",
    "PeopleFigure": "report.people:draw_people",
    "TransferFigure": "report.priming:draw_transfer",
    "CurvesFigure": "report.curves:draw_curves",
    "Scorecard": "report.scorecard:write_scorecard",
    "Report": "report.page:write_report",
}

log = logging.getLogger("simreader")


def spec_of(job: Job) -> Any:
    kinds = vars(specs) | vars(experiment_specs) | vars(analysis_specs) | vars(report_specs)
    return TypeAdapter(kinds[job.kind]).validate_python(job.spec)


def run_job(job: Job) -> None:
    spec, marker = spec_of(job), Path(job.marker)
    marker.parent.mkdir(parents=True, exist_ok=True)
    # A killed workflow leaves its jobs running, and the next one must wait for them.
    with FileLock(marker.with_name(".lock")), gpu_seat(getattr(spec, "compute", None)):
        if isinstance(spec, specs.Named):
            for older in marker.parent.glob("[!.]*"):
                older.unlink()
        for leftover in marker.parent.glob(".*.partial"):
            leftover.unlink()
        _check_inputs(job.spec)
        _task(job.kind)(spec)
        write_bytes(marker, b"")


def _task(kind: str) -> Any:
    # Importing torch makes a million objects that stay for good, and collecting among them is slow.
    gc.disable()
    task = pkgutil.resolve_name(f"simreader.{TASKS[kind]}")
    gc.freeze()
    gc.enable()
    return task


def _check_inputs(value: Any) -> None:
    """A file that was edited while its job waited must not be read under its old hash."""
    if isinstance(value, dict) and re.fullmatch("[0-9a-f]{64}", str(value.get("identity"))):
        path = Path(value["path"])
        if not path.is_relative_to(specs.DOWNLOADS) and sha256(path) != value["identity"]:
            raise SimreaderError(f"{path} has changed since this run began. Run the command again.")
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            _check_inputs(each)


def main(plan: str, marker: str, log_file: str) -> int:
    to_file, to_screen = logging.FileHandler(log_file, encoding="utf-8"), logging.StreamHandler()
    to_file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    to_screen.setFormatter(logging.Formatter("simreader: %(message)s"))
    # Users must see the licence of what is downloaded for them.
    to_screen.setLevel(logging.INFO if Path(marker).is_relative_to(specs.DOWNLOADS) else "WARNING")
    log.handlers, log.propagate = [to_screen, to_file], False
    log.setLevel(logging.INFO)
    logging.raiseExceptions = False  # a full disk is reported once, below
    try:
        run_job(Plan.thaw(Path(plan)).jobs[marker])
    except (SimreaderError, OSError, KeyboardInterrupt) as error:
        log.error("%s", explain(error))
        return 1
    except Exception:
        log.exception("This is a fault in simreader. Please report it with what follows.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
