rule download:
    """Fetch a source's files and verify them."""
    output:
        marker="results/downloads/.sources/{name}/.done",
    log:
        "results/logs/download/{name}.log",
    localrule: True
    shell:
        RUN_JOB


rule text:
    """Read, tokenise, deduplicate and split one text."""
    input:
        needs("results/texts/{name}/.done"),
    output:
        marker="results/texts/{name}/.done",
    log:
        "results/logs/text/{name}.log",
    group:
        "preparation"
    resources:
        **resources_for("results/texts/{name}/.done"),
    shell:
        RUN_JOB


rule corpus:
    """Mix texts into a corpus, and fix its vocabulary."""
    input:
        needs("results/corpora/{name}/.done"),
    output:
        marker="results/corpora/{name}/.done",
    log:
        "results/logs/corpus/{name}.log",
    group:
        "preparation"
    resources:
        **resources_for("results/corpora/{name}/.done"),
    shell:
        RUN_JOB
