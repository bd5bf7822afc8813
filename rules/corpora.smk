rule download:
    """Fetch a source's files into results/downloads, and record their checksums."""
    input:
        inputs_of("download"),
    output:
        record=update("results/downloads/.sources/{name}/source.json"),
    log:
        "results/logs/download/{name}.log",
    wildcard_constraints:
        name=RUN.names("download"),
    localrule: True
    shell:
        "{STEP} download {wildcards.name} {STUDY} --log {log:q}"


rule text:
    """Read, tokenise, deduplicate and split one text."""
    input:
        inputs_of("text"),
    output:
        tokens="results/texts/{name}/tokens.safetensors",
        vocabulary="results/texts/{name}/vocabulary.json",
        record="results/texts/{name}/text.json",
    log:
        "results/logs/text/{name}.log",
    wildcard_constraints:
        name=RUN.names("text"),
    group:
        "preparation"
    resources:
        **resources_for("text"),
    shell:
        "{STEP} text {wildcards.name} {STUDY} --log {log:q}"


rule corpus:
    """Mix texts into the tokens that a model is trained on, and fix its vocabulary."""
    input:
        inputs_of("corpus"),
    output:
        tokens="results/corpora/{name}/tokens.safetensors",
        vocabulary="results/corpora/{name}/vocabulary.json",
        record="results/corpora/{name}/corpus.json",
    log:
        "results/logs/corpus/{name}.log",
    wildcard_constraints:
        name=RUN.names("corpus"),
    group:
        "preparation"
    resources:
        **resources_for("corpus"),
    shell:
        "{STEP} corpus {wildcards.name} {STUDY} --log {log:q}"
