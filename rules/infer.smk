# Run a model on the originals and variants of one shard. Each has a rule, so its own resources.
for model in study.config.models:
    joint_rules.add(
        "infer",
        model=model,
        inputs=[layout.SAMPLES, layout.INFO, layout.SOURCE_IMAGES, study.variant_samples],
        outputs=expand(layout.SHARD_PREDICTIONS, model=model, allow_missing=True),
        log=f"logs/infer/{model}/{{benchmark}}/{{shard}}.log",
    )


rule collect:
    """Join the shards of one model and benchmark."""
    input:
        layout.SAMPLES,
        study.variant_samples,
        expand(layout.SHARD_PREDICTIONS, shard=study.shards, allow_missing=True),
    output:
        layout.PREDICTIONS,
    log:
        "logs/collect/{model}/{benchmark}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("collect"),
    shell:
        "{params.job:q} {log:q}"


# Have a model find the answers in the replies that the rules cannot read.
for benchmark in filter(study.extractor, study.config.benchmarks):
    place = study.place("extract", benchmark=benchmark)

    rule:
        name:
            f"extract_{benchmark}"
        input:
            study.per_benchmark(layout.SAMPLES, layout.INFO, benchmarks=[benchmark]),
            study.variant_files(benchmark, layout.VARIANT_SAMPLES),
            expand(layout.PREDICTIONS, benchmark=benchmark, allow_missing=True),
            place.weights,
        output:
            expand(layout.EXTRACTIONS, benchmark=benchmark, allow_missing=True),
        log:
            f"logs/extract/{{model}}/{benchmark}.log",
        localrule: place.is_local
        conda:
            place.environment
        threads: place.threads
        resources:
            **place.resources(),
        params:
            job=study.command("extract", benchmark=benchmark),
        shell:
            "{params.job:q} {log:q}"
