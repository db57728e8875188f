# Benchmarks can have different recipes, and so different outputs: each gets its own rule.
for benchmark in filter(study.operators, study.config.benchmarks):

    rule:
        name:
            f"select_{benchmark}"
        input:
            study.per_benchmark(layout.SAMPLES, layout.INFO, benchmarks=[benchmark]),
            expand(layout.JUDGED, benchmark=benchmark, shard=study.shards, round=[1, 2]),
        output:
            study.variant_files(benchmark, layout.VARIANT_SAMPLES, layout.VARIANT_INFO, layout.ATTEMPTS),
        log:
            f"logs/select/{benchmark}.log",
        localrule: True
        conda:
            "../envs/core.yaml"
        params:
            job=study.command("select", benchmark=benchmark),
        shell:
            "{params.job:q} {log:q}"


rule fidelity:
    """Local-FID of the accepted edits."""
    input:
        layout.SAMPLES,
        study.variant_samples,
        study.weights("fidelity"),
    output:
        layout.FIDELITY,
    log:
        "logs/fidelity/{benchmark}.log",
    conda:
        "../envs/edit.yaml"
    threads: study.threads("fidelity")
    params:
        job=study.command("fidelity"),
    shell:
        "{params.job:q} {log:q}"
