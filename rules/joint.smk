# The rules of the stages in which a model loads once for all the benchmarks that are due.
# vlb/workflow/joint.py explains why each has three.
joint_rules.tell_remote_jobs()

for jobs in joint_rules.rules:
    place = jobs.place

    rule:
        name:
            jobs.single_name
        input:
            jobs.inputs,
        output:
            jobs.outputs,
        log:
            jobs.log,
        wildcard_constraints:
            benchmark=jobs.not_due,
        localrule: place.is_local
        conda:
            place.environment
        threads: place.threads
        resources:
            **place.resources(),
        params:
            tracked=jobs.command,
            job=jobs.work,
        shell:
            "{params.job:q} {log:q}"


for jobs in joint_rules.with_due_benchmarks:
    place = jobs.place.joined(jobs.due)

    rule:
        name:
            jobs.joint_name
        input:
            jobs.joint_inputs,
        output:
            jobs.joint_outputs,
        log:
            jobs.joint_log,
        localrule: place.is_local
        conda:
            place.environment
        threads: place.threads
        resources:
            **place.resources(),
        params:
            job=jobs.joint_command,
        shell:
            "{params.job:q} {log:q}"

    rule:
        name:
            f"copy_{jobs.joint_name}"
        input:
            jobs.inputs,
        output:
            jobs.outputs,
        log:
            jobs.log,
        wildcard_constraints:
            benchmark=one_of(jobs.due),
        localrule: True
        conda:
            jobs.place.environment
        params:
            tracked=jobs.command,
            job=jobs.copy,
        shell:
            "{params.job:q} {log:q}"
