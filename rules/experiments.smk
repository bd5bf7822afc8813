# These rules have the models read the experiments' materials.

from simreader.experiments import Scores


rule score:
    """Have all the models of one corpus read a contrast's items, or two languages' text."""
    input:
        inputs_of("score"),
    output:
        outputs_of(Scores),
    log:
        log_of("score"),
    wildcard_constraints:
        name=RUN.names_pattern("score"),
    priority: priority_of("score")
    threads: model_threads
    resources:
        **resources_for("score"),
    params:
        files=files_of("score"),
    shell:
        "{STEP} score {wildcards.name} {STUDY} {params.files:q} --log {log:q}"


use rule score as adapt with:
    """Have one model read stories, lists, primes or suites, on a GPU if there is one."""
    log:
        log_of("adapt"),
    wildcard_constraints:
        name=RUN.names_pattern("adapt"),
    resources:
        **resources_for("score", gpu=True),
