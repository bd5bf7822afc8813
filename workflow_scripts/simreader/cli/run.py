"""`simreader run` makes a study's results."""

from typer import Context

from simreader.runner.launch import launch_workflow


def run(context: Context) -> None:
    """Run the workflow on this folder's config.yaml. Takes Snakemake's arguments."""
    launch_workflow(context.args)
