# Snakemake deletes a job's outputs before it starts and when it fails. So these rules declare only a
# marker, and the weights and checkpoints beside it are safe.


rule trial:
    """Train one model of a learning-rate search."""
    input:
        needs("results/trials/{name}/.done"),
    output:
        marker="results/trials/{name}/.done",
    log:
        "results/logs/trial/{name}.log",
    threads: model_threads
    resources:
        **resources_for("results/trials/{name}/.done", gpu=True),
    shell:
        RUN_JOB


rule pick:
    """Pick the rate whose trial has the best validation perplexity."""
    input:
        needs("results/searches/{name}/.done"),
    output:
        marker="results/searches/{name}/.done",
    log:
        "results/logs/pick/{name}.log",
    localrule: True
    shell:
        RUN_JOB


rule train:
    """Train one model, or carry on from its checkpoint."""
    input:
        needs("results/models/{name}/.done"),
    output:
        marker="results/models/{name}/.done",
    log:
        "results/logs/train/{name}.log",
    threads: model_threads
    resources:
        **resources_for("results/models/{name}/.done", gpu=True),
    shell:
        RUN_JOB


rule import_model:
    """Convert another tool's model, or copy one of ours from elsewhere."""
    input:
        needs("results/imported/{name}/.done"),
    output:
        marker="results/imported/{name}/.done",
    log:
        "results/logs/import/{name}.log",
    resources:
        **resources_for("results/imported/{name}/.done"),
    shell:
        RUN_JOB
