# These rules lead from sources to the corpora that models are trained on.

from simreader.core.model_specs import CorpusSpec, DownloadSpec, HuggingFaceSpec, TextSpec


rule download:
    """Fetch a source's files into results/downloads, and record their checksums."""
    input:
        inputs_of("download"),
    output:
        update(outputs_of(DownloadSpec)),
    log:
        log_of("download"),
    wildcard_constraints:
        name=RUN.names_pattern("download"),
    priority: priority_of("download")
    localrule: True
    params:
        files=files_of("download"),
    shell:
        "{STEP} download {wildcards.name} {STUDY} {params.files:q} --log {log:q}"


use rule download as download_model with:
    """Keep a copy of a Hugging Face model."""
    output:
        update(outputs_of(HuggingFaceSpec)),
    log:
        log_of("download_model"),
    wildcard_constraints:
        name=RUN.names_pattern("download_model"),
    localrule: True


rule text:
    """Read, tokenise, deduplicate and split one text."""
    input:
        inputs_of("text"),
    output:
        outputs_of(TextSpec),
    log:
        log_of("text"),
    wildcard_constraints:
        name=RUN.names_pattern("text"),
    priority: priority_of("text")
    group:
        group_of("text")
    resources:
        **resources_for("text"),
    params:
        files=files_of("text"),
    shell:
        "{STEP} text {wildcards.name} {STUDY} {params.files:q} --log {log:q}"


rule corpus:
    """Mix texts into the tokens that a model is trained on, and fix its vocabulary."""
    input:
        inputs_of("corpus"),
    output:
        outputs_of(CorpusSpec),
    log:
        log_of("corpus"),
    wildcard_constraints:
        name=RUN.names_pattern("corpus"),
    priority: priority_of("corpus")
    group:
        group_of("corpus")
    resources:
        **resources_for("corpus"),
    params:
        files=files_of("corpus"),
    shell:
        "{STEP} corpus {wildcards.name} {STUDY} {params.files:q} --log {log:q}"
