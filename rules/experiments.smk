rule score:
    """Have all the models of one corpus read a contrast's items, or two languages' text."""
    input:
        needs("results/scores/{name}/.done"),
    output:
        marker="results/scores/{name}/.done",
    log:
        "results/logs/score/{name}.log",
    wildcard_constraints:
        name="(contrast|separation)-[a-z0-9]+",
    threads: model_threads
    resources:
        **resources_for("results/scores/{name}/.done"),
    shell:
        RUN_JOB


rule adapt:
    """Have one model read stories, lists or primes, and learn as it does."""
    input:
        needs("results/scores/{name}/.done"),
    output:
        marker="results/scores/{name}/.done",
    log:
        "results/logs/adapt/{name}.log",
    wildcard_constraints:
        name="(?!contrast|separation)[a-z0-9-]+",
    threads: model_threads
    resources:
        **resources_for("results/scores/{name}/.done", gpu=True),
    shell:
        RUN_JOB
