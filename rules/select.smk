# Take each unit's first passing attempt. Each benchmark has its own recipes, so its own rule.
for benchmark in filter(study.has_variants_to_make, study.config.benchmarks):

    rule:
        name:
            f"select_{benchmark}"
        input:
            study.per_benchmark(layout.SAMPLES, layout.INFO, benchmarks=[benchmark]),
            study.verdicts(benchmark),
        output:
            study.variant_files(
                benchmark, layout.VARIANT_SAMPLES, layout.VARIANT_INFO, layout.ATTEMPTS
            ),
        log:
            f"logs/select/{benchmark}.log",
        localrule: True
        conda:
            "../envs/core.yaml"
        params:
            job=study.command("select", benchmark=benchmark),
        shell:
            "{params.job:q} {log:q}"


place = study.place("fidelity")


rule fidelity:
    """Local-FID of the accepted edits."""
    input:
        layout.SAMPLES,
        study.variant_samples,
        place.weights,
    output:
        layout.FIDELITY,
    log:
        "logs/fidelity/{benchmark}.log",
    localrule: place.is_local
    conda:
        place.environment
    threads: place.threads
    resources:
        **place.resources(),
    params:
        job=study.command("fidelity"),
    shell:
        "{params.job:q} {log:q}"
