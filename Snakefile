# simreader: from a study file to models, mixed-model tables and figures.
#
# The study is planned in Python (workflow_scripts/simreader/runner). Each rule declares the files of
# one stage, and runs `simreader step`.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/keeping.smk"
include: "rules/cluster.smk"


rule all:
    """Every model, table and figure of the study, its report, and its `custom_targets`."""
    default_target: True
    input:
        [job.outputs for job in PLAN.jobs.values() if job.is_target],
        config["custom_targets"],


rule figures:
    """Every figure."""
    input:
        PLAN.outputs("figure"),


rule models:
    """Every model, and the tables that describe them."""
    input:
        PLAN.outputs("train", "import", "summary"),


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


for custom_rules in PLAN.custom_rules:

    include: custom_rules


# A workflow has one handler of each kind, so ours call those of the custom rules.
THEIR_ONSTART, THEIR_ONSUCCESS = workflow._onstart, workflow._onsuccess


onstart:
    start()
    THEIR_ONSTART(log)


onsuccess:
    with plain_errors():
        RUN.finish()
    THEIR_ONSUCCESS(log)
