from vlb.workflow.doctor.trials import trials_of

trials = trials_of(study)

# The jobs of `vlb doctor`. Each is placed like the jobs that it stands for.
for trial in trials:
    place = study.place(trial.stage, **trial.wildcards)

    rule:
        name:
            f"doctor_{trial.name}"
        output:
            layout.TRIAL_RESULT.format(trial=trial.name),
        log:
            layout.TRIAL_LOG.format(trial=trial.name),
        localrule: place.is_local
        conda:
            place.environment
        threads: place.threads
        resources:
            **(place.resources() | {"runtime": trial.minutes}),
        params:
            job=study.command("doctor", trial=trial.name),
        shell:
            "{params.job:q} {log:q}"


rule doctor:
    input:
        [layout.TRIAL_RESULT.format(trial=trial.name) for trial in trials],
