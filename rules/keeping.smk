# Snakemake removes a job's outputs before it starts, after it fails, and for --delete-all-output.
# Here all three are put under simreader's rule (core/keeping.py), for which it has no hook.

from types import SimpleNamespace

from snakemake.dag import DAG
from snakemake.io import _IOFile

remove_as_snakemake, clean_as_snakemake = _IOFile.remove, DAG.clean


async def remove_output(file, *arguments, **options):
    if RUN.makes(str(file)):
        with plain_errors():
            RUN.clear_output(str(file))
    else:  # a log, or the output of a custom rule
        await remove_as_snakemake(file, *arguments, **options)


async def delete_all_output(dag, **options):
    """Pass over models and downloads, which Snakemake would otherwise list as deleted."""
    jobs = [job for job in dag.jobs if not any(RUN.keeps(str(path)) for path in job.output)]
    await clean_as_snakemake(SimpleNamespace(jobs=jobs), **options)


_IOFile.remove, DAG.clean = remove_output, delete_all_output
