rule score:
    """Have all the models of one corpus read a contrast's items, or two languages' text."""
    input:
        inputs_of("score"),
    output:
        scores="results/scores/{name}/scores.tsv",
    log:
        "results/logs/score/{name}.log",
    wildcard_constraints:
        name=RUN.names("score"),
    threads: model_threads
    resources:
        **resources_for("score"),
    shell:
        "{STEP} score {wildcards.name} {STUDY} --log {log:q}"


rule adapt:
    """Have one model read stories, lists, primes or suites, on a GPU if there is one."""
    input:
        inputs_of("score"),
    output:
        scores="results/scores/{name}/scores.tsv",
    log:
        "results/logs/adapt/{name}.log",
    wildcard_constraints:
        name=RUN.names("adapt"),
    threads: model_threads
    resources:
        **resources_for("score", gpu=True),
    shell:
        "{STEP} score {wildcards.name} {STUDY} --log {log:q}"
