rule score:
    """Have models read an experiment's materials."""
    input:
        needs("results/scores/{name}/.done"),
    output:
        marker="results/scores/{name}/.done",
    log:
        "results/logs/score/{name}.log",
    threads: model_threads
    shell:
        RUN_JOB
