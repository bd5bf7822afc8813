# Tables and figures have plain names, and which files a job writes depends on its experiment. So
# each job has a rule of its own: summary_models, audit_<experiment>, effects_<experiment>,
# fit_<experiment>.fit, figure_<experiment>, report_page, and so on.

for planned in [job for job in PLAN.jobs.values() if not job.folder]:

    rule:
        name:
            planned.rule
        input:
            inputs_of(planned.step, planned.name),
        output:
            planned.outputs,
        log:
            str(PLAN.log_of(planned)),
        priority: priority_of(planned.step, planned.name)
        group:
            group_of(planned.step, planned.name)
        resources:
            **resources_for(planned.step, planned.name),
        params:
            step=planned.step,
            name=planned.name,
            files=files_of(planned.step, planned.name),
        shell:
            "{STEP} {params.step} {params.name:q} {STUDY} {params.files:q} --log {log:q}"
