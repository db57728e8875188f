rule infer:
    """Run one model on the originals and all variants of one shard."""
    input:
        layout.SAMPLES,
        layout.INFO,
        layout.SOURCE_IMAGES,
        study.variant_samples,
        study.weights("infer"),
    output:
        layout.SHARD_PREDICTIONS,
    log:
        "logs/infer/{model}/{benchmark}/{shard}.log",
    conda:
        "../envs/core.yaml"
    threads: study.threads("infer")
    params:
        job=study.command("infer"),
    shell:
        "{params.job:q} {log:q}"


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
