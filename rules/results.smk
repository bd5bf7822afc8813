# Tables and figures have plain names, so each job also writes a key file that is named by its hash.
# No wildcard could match both, hence one rule for each job: summary_models, audit_<experiment>,
# effects_<experiment>, fit_<experiment>.fit, figure_<experiment>, and so on.

from simreader.study.plan import NAMED_RULES

for job in PLAN.of_rule(*NAMED_RULES):

    rule:
        name:
            f"{job.rule}_{job.name}"
        input:
            inputs(job),
        output:
            marker=job.marker,
            files=job.outputs[1:],
        log:
            f"results/logs/{PLAN.study}/{job.rule}_{job.name}.log",
        group:
            # These two need all the rest, and would tie it into a single cluster job.
            "report" if job.rule in ("scorecard", "report") else "results"
        resources:
            **resources_for(job.marker),
        shell:
            RUN_JOB
