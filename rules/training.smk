# Snakemake deletes no model (see keeping.smk), and the step leaves a finished one alone.
# So not even --forceall trains a model again.


rule trial:
    """Train one model of a learning-rate search."""
    input:
        inputs_of("trial"),
    output:
        weights=update("results/trials/{name}/weights.safetensors"),
        vocabulary=update("results/trials/{name}/vocabulary.json"),
        record=update("results/trials/{name}/model.json"),
    log:
        "results/logs/trial/{name}.log",
    wildcard_constraints:
        name=RUN.names("trial"),
    threads: model_threads
    resources:
        **resources_for("trial", gpu=True),
    shell:
        "{STEP} trial {wildcards.name} {STUDY} --log {log:q}"


rule pick:
    """Pick the rate whose trial has the best validation perplexity."""
    input:
        inputs_of("pick"),
    output:
        record="results/searches/{name}/search.json",
    log:
        "results/logs/pick/{name}.log",
    wildcard_constraints:
        name=RUN.names("pick"),
    localrule: True
    shell:
        "{STEP} pick {wildcards.name} {STUDY} --log {log:q}"


rule pack:
    """Train small models of one shape in one process. Each has its own folder."""
    input:
        inputs_of("pack"),
    output:
        record="results/.packs/{name}/pack.json",
    log:
        "results/logs/pack/{name}.log",
    wildcard_constraints:
        name=RUN.names("pack"),
    threads: model_threads
    resources:
        **resources_for("pack", gpu=True),
    shell:
        "{STEP} pack {wildcards.name} {STUDY} --log {log:q}"


rule train:
    """Train one model, or carry on from its checkpoint."""
    input:
        inputs_of("train"),
    output:
        weights=update("results/models/{name}/weights.safetensors"),
        vocabulary=update("results/models/{name}/vocabulary.json"),
        record=update("results/models/{name}/model.json"),
    log:
        "results/logs/train/{name}.log",
    wildcard_constraints:
        name=RUN.names("train"),
    threads: model_threads
    resources:
        **resources_for("train", gpu=True),
    shell:
        "{STEP} train {wildcards.name} {STUDY} --log {log:q}"


rule packed:
    """Stand for a model that a pack has trained."""
    input:
        inputs_of("train"),
    output:
        weights=update("results/models/{name}/weights.safetensors"),
        vocabulary=update("results/models/{name}/vocabulary.json"),
        record=update("results/models/{name}/model.json"),
    log:
        "results/logs/packed/{name}.log",
    wildcard_constraints:
        name=RUN.names("packed"),
    localrule: True
    shell:
        "{STEP} train {wildcards.name} {STUDY} --log {log:q}"


rule import_model:
    """Convert another tool's model, or copy one of ours from elsewhere."""
    input:
        inputs_of("import"),
    output:
        weights=update("results/imported/{name}/weights.safetensors"),
        vocabulary=update("results/imported/{name}/vocabulary.json"),
        record=update("results/imported/{name}/model.json"),
    log:
        "results/logs/import/{name}.log",
    wildcard_constraints:
        name=RUN.names("import_model"),
    resources:
        **resources_for("import"),
    shell:
        "{STEP} import {wildcards.name} {STUDY} --log {log:q}"


rule derive:
    """Count a corpus's n-grams, or give a model less memory."""
    input:
        inputs_of("import"),
    output:
        record=update("results/models/{name}/model.json"),
    log:
        "results/logs/derive/{name}.log",
    wildcard_constraints:
        name=RUN.names("derive"),
    resources:
        **resources_for("import"),
    shell:
        "{STEP} import {wildcards.name} {STUDY} --log {log:q}"


rule download_model:
    """Keep a copy of a Hugging Face model."""
    input:
        inputs_of("download"),
    output:
        record=update("results/downloads/.sources/{name}/model.json"),
    log:
        "results/logs/download/{name}.log",
    wildcard_constraints:
        name=RUN.names("download_model"),
    localrule: True
    shell:
        "{STEP} download {wildcards.name} {STUDY} --log {log:q}"
