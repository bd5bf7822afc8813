"""List what a study would ask a cluster for, for `simreader check --profile`.

Snakemake is asked for the requests, so that they are just those of a run with the same profile.
"""

import json
import subprocess
from pathlib import Path

import pandas as pd

from simreader.core import SimreaderError
from simreader.runner.launch import snakemake_command

_LISTER = "snakemake_logger_plugin_simreader.list_requests"


def describe_requests(study: Path, profile: str) -> str:
    """Return a table of the largest request of each rule, with a sentence on how to read it."""
    requests = requests_of(study, profile)
    if requests.empty:
        return "No job would be submitted."
    requests["GB"] = requests["mem_mb"] / 1000
    table = requests.groupby("rule", sort=True).agg(
        jobs=("rule", "size"),
        cores=("cores", "max"),
        GPUs=("gpus", "max"),
        GB=("GB", "max"),
        minutes=("minutes", "max"),
    )
    text = table.reset_index().to_string(index=False, float_format="%.1f")
    return (
        f"The largest request of each rule, with the profile {profile}:\n{text}\n\n"
        "A retry asks for more memory and time, up to the profile's limits. Short jobs are "
        "submitted in groups."
    )


def requests_of(study: Path, profile: str) -> pd.DataFrame:
    """Return a row for each job or group that a run would submit, with its first request."""
    command = snakemake_command(["--profile", profile, "--configfile", str(study)], module=_LISTER)
    answer = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if answer.returncode:
        raise SimreaderError(f"The study cannot be run with the profile {profile}.")
    requests = json.loads(answer.stdout.splitlines()[-1])
    columns = ["rule", "cores", "gpus", "mem_mb", "minutes"]
    return pd.DataFrame(requests, columns=columns).fillna(0).astype({"minutes": int})
