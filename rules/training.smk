# These rules make models. Snakemake deletes none of them, and `simreader step` leaves a finished
# one alone. So not even --forceall trains a model again.

from simreader.core.model_specs import (
    ImportSpec,
    NgramSpec,
    PackSpec,
    RateTrialSpec,
    RateSearchSpec,
    TrainingSpec,
)


rule train:
    """Train one model, or carry on from its checkpoint."""
    input:
        inputs_of("train"),
    output:
        update(outputs_of(TrainingSpec)),
    log:
        log_of("train"),
    wildcard_constraints:
        name=RUN.names_pattern("train"),
    priority: priority_of("train")
    threads: model_threads
    resources:
        **resources_for("train", gpu=True),
    params:
        step="train",
        files=files_of("train"),
    shell:
        "{STEP} {params.step} {wildcards.name} {STUDY} {params.files:q} --log {log:q}"


use rule train as trial with:
    """Train one model of a learning-rate search."""
    input:
        inputs_of("trial"),
    output:
        update(outputs_of(RateTrialSpec)),
    log:
        log_of("trial"),
    wildcard_constraints:
        name=RUN.names_pattern("trial"),
    priority: priority_of("trial")
    resources:
        **resources_for("trial", gpu=True),
    params:
        step="trial",
        files=files_of("trial"),


rule pick:
    """Pick the rate whose trial has the best validation perplexity."""
    input:
        inputs_of("pick"),
    output:
        outputs_of(RateSearchSpec),
    log:
        log_of("pick"),
    wildcard_constraints:
        name=RUN.names_pattern("pick"),
    priority: priority_of("pick")
    localrule: True
    params:
        files=files_of("pick"),
    shell:
        "{STEP} pick {wildcards.name} {STUDY} {params.files:q} --log {log:q}"


use rule train as pack with:
    """Train small models of one shape in one process. Each has its own folder."""
    input:
        inputs_of("pack"),
    output:
        outputs_of(PackSpec),
    log:
        log_of("pack"),
    wildcard_constraints:
        name=RUN.names_pattern("pack"),
    priority: priority_of("pack")
    resources:
        **resources_for("pack", gpu=True),
    params:
        step="pack",
        files=files_of("pack"),


use rule train as packed with:
    """Stand for a model that a pack has trained."""
    log:
        log_of("packed"),
    wildcard_constraints:
        name=RUN.names_pattern("packed"),
    localrule: True
    threads: 1
    resources:
        # It only finds its model finished, and so needs none of the resources of `train`.
        **{},


rule import_model:
    """Convert another tool's model, or copy one of ours from elsewhere."""
    input:
        inputs_of("import"),
    output:
        update(outputs_of(ImportSpec)),
    log:
        log_of("import_model"),
    wildcard_constraints:
        name=RUN.names_pattern("import_model"),
    priority: priority_of("import")
    resources:
        **resources_for("import"),
    params:
        files=files_of("import"),
    shell:
        "{STEP} import {wildcards.name} {STUDY} {params.files:q} --log {log:q}"


use rule import_model as derive with:
    """Count a corpus's n-grams, or make a version of another model."""
    output:
        update(outputs_of(NgramSpec)),
    log:
        log_of("derive"),
    wildcard_constraints:
        name=RUN.names_pattern("derive"),
