# simreader: from a study file to models, mixed-model tables and figures.
#
# The study is planned in Python (workflow_scripts/simreader/planning/plan.py defines the terms).
# simreader decides what is stale, and Snakemake schedules. Each rule declares the files and the
# resources of some of the plan's jobs, and runs `simreader step` for each.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"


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


# A workflow has only one `onstart` and one `onsuccess`, so these call those of the custom rules.
custom_onstart, custom_onsuccess = internals.start_and_success_handlers(workflow)


onstart:
    start_run()
    custom_onstart(log)


onsuccess:
    finish_run()
    custom_onsuccess(log)
