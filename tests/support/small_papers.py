"""`studies/papers.yaml` at small sizes, with small files in the place of its downloads.

Run as a module, this is Snakemake's command line for a study that uses those files.
"""

import runpy
from dataclasses import replace
from pathlib import Path

from simreader.corpora.registry import registry

PAPERS = Path(__file__).parents[2] / "studies/papers.yaml"
# Each key that is a size, wherever it stands in the file
SMALL = {
    "sentences": 500, "size": [32, 40, 64], "seed": [1, 2], "epochs": 1, "batch_size": 8,
    "orders": 1, "primes": 5, "filler_sentences": 5, "samples": 3, "rate_sentences": 10,
}  # fmt: skip


def shrunken(content):
    """Return a study's content with a small value for each of its sizes."""
    if not isinstance(content, dict):
        return content
    sizes = {key: SMALL[key] for key in content.keys() & SMALL}
    if isinstance(content.get("size"), int):
        sizes["size"] = 16
    return {key: shrunken(nested) for key, nested in content.items()} | sizes


def small_sources():
    """Return the registry's sources as the small mirror has them."""
    sources = {}
    for name, source in registry().items():
        # A small file has another checksum, and one that is missing must not be fetched.
        remotes = tuple(replace(remote, url=remote.path, sha256=None) for remote in source.remotes)
        sources[name] = replace(source, remotes=remotes)
    return sources


def use_small_mirror(study, data, monkeypatch):
    """Let every download of the study come from a small file on disk."""
    from support.small_mirror import build_mirror  # which loads torch

    bundled = []
    for experiment in ("cognates", "relatives"):
        stimuli = study["experiments"][experiment]["stimuli"]
        name = stimuli["path"] if isinstance(stimuli, dict) else stimuli
        bundled.append(registry()[name].bundled)
    mirror = Path("mirror").resolve()
    build_mirror(data, mirror, bundled)
    monkeypatch.setenv("SIMREADER_MIRROR", str(mirror))
    for name, source in small_sources().items():
        monkeypatch.setitem(registry(), name, source)


if __name__ == "__main__":
    registry().update(small_sources())
    runpy.run_module("snakemake_logger_plugin_simreader", run_name="__main__")
