"""Run a study's analysis on simulated scores, in the working folder."""

import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from simreader.core import Frozen, write_json
from simreader.core.model_specs import RECORD, ModelEntry
from simreader.core.tables import write_table
from simreader.experiments.base.competence.plan import CompetenceScores
from simreader.experiments.base.estimates.columns import CLEAR_VERDICTS, Role, Verdict
from simreader.experiments.base.estimates.table import judged_findings, results_of
from simreader.experiments.base.findings import Finding, Results
from simreader.experiments.contrast.specs import BaselineScores
from simreader.runner.plan_study import plan_study

SEEDS = (1, 2, 3)  # a group's default

# A simulation takes the spec of a job that scores, and one of its models. It returns that model's
# rows.
type Simulation = Callable[[Any, ModelEntry], pd.DataFrame]


class Outcome(Frozen):
    """An outcome is what one run says of one estimate."""

    is_found: bool  # The report calls it a clear effect.
    holds_truth: bool  # This is false also if there is no sound interval.


def outcomes(finding: Finding, truths: float | Iterable[float]) -> list[Outcome]:
    """Return what became of each row of a finding, given their true values."""
    rows = finding.rows.assign(truth=truths)
    return [
        Outcome(
            is_found=row.verdict in CLEAR_VERDICTS,
            holds_truth=bool(
                row.verdict != Verdict.UNSOUND and row.ci_low <= row.truth <= row.ci_high
            ),
        )
        for row in rows.itertuples()
    ]


def study_with(corpora: Iterable[str] = ("english",), **experiments: Any) -> dict[str, Any]:
    """Return the shortest study that has these experiments, with one LSTM for each corpus."""
    return {
        "name": "calibration",
        "texts": {
            "en": {"language": "en", "sources": "demo-english"},
            "nl": {"language": "nl", "sources": "demo-dutch"},
        },
        "corpora": {"english": {"mix": {"en": 1}}, "bilingual": {"mix": {"en": 1, "nl": 1}}},
        "models": {"readers": {"corpus": list(corpora), "architecture": "lstm", "size": 16}},
        "experiments": {name: {"models": "readers", **keys} for name, keys in experiments.items()},
    }


def _passing_scores(spec: CompetenceScores, model: ModelEntry) -> pd.DataFrame:
    """Return the row of a model that passes the competence check."""
    return pd.DataFrame([{"language": spec.language, "perplexity": 100, "bigram": 200}])


class SimulatedStudy:
    """Such a study is planned as usual, but its models are never trained."""

    def __init__(self, study: dict[str, Any]) -> None:
        YAML().dump(study, Path("config.yaml"))
        self.plan = plan_study(Path("config.yaml"))
        models = self.plan.jobs["summary models"].spec.models
        self._models = {model.folder: model for model in models}
        for folder in self._models:
            write_json(Path(folder, RECORD), {"status": "trained"})

    def run(self, simulate: Simulation, *jobs: str) -> None:
        """Write simulated scores for all models, and then run these jobs, such as `fit x.fit`."""
        for job in self.plan.of_step("score"):
            spec = job.spec
            if isinstance(spec, BaselineScores):
                scores = pd.DataFrame()
            elif isinstance(spec, CompetenceScores):
                scores = self._scores(spec, _passing_scores)
            else:
                scores = self._scores(spec, simulate)
            write_table(spec.outputs[0], scores.reindex(columns=list(spec.columns)))
        for name in jobs:
            job = self.plan.jobs[name]
            task = pkgutil.resolve_name(job.task)
            task(job.spec)

    def _scores(self, spec: Any, simulate: Simulation) -> pd.DataFrame:
        models = (self._models[folder] for folder in spec.models)
        return pd.concat(simulate(spec, model).assign(model=model.name) for model in models)

    def fits(self, name: str) -> list[str]:
        """Return the jobs that make an experiment's fits."""
        return [job.id for job in self.plan.of_step("fit") if job.name.startswith(f"{name}.")]

    def results(self, name: str) -> Results:
        """Return an experiment's tables and fits, as its `find` gets them."""
        return results_of(self.plan.jobs[f"estimates {name}"].spec)

    def findings(self, name: str) -> list[Finding]:
        """Return what the report would state of an experiment, without its controls."""
        find = pkgutil.resolve_name(self.plan.jobs[f"estimates {name}"].task)
        judged = judged_findings(find, self.results(name))
        return [finding for finding in judged if finding.role is Role.FINDING]
