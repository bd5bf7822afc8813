# simreader: from a study file to models, mixed-model tables and figures.
#
# The study is planned in Python (workflow_scripts/simreader/study). The rules hand its jobs to
# Snakemake, and each runs one command.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"


rule all:
    """Every model, table and figure of the study, and its report."""
    default_target: True
    input:
        PLAN.targets,


rule figures:
    """Every figure."""
    input:
        PLAN.outputs("figure"),


rule models:
    """Every model, and the tables that describe them."""
    input:
        PLAN.outputs("summary"),


rule corpora:
    """Every corpus, which is all that the stimulus audit of `simreader check` needs."""
    input:
        PLAN.outputs("corpus"),


rule fetch:
    """Every download, so that the rest can run without internet."""
    input:
        PLAN.outputs("download"),


include: "rules/corpora.smk"
include: "rules/training.smk"
include: "rules/experiments.smk"
include: "rules/results.smk"


onstart:
    start()
