"""The benchmarks need no more than the libraries of training and scoring."""

import subprocess
import sys

from support.helpers import ROOT

ABSENT = "pydantic regex rpy2 ruamel snakemake filelock matplotlib typer".split()


def test_the_quick_benchmarks_run_with_only_what_a_bare_gpu_node_has():
    # A module that is None in sys.modules cannot be imported.
    code = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({ABSENT}));"
        "runpy.run_module('benchmarks', run_name='__main__')"
    )
    output = subprocess.check_output([sys.executable, "-c", code, "--quick"], cwd=ROOT, text=True)
    assert output.count("usual / ours") == 3
