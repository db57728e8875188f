rule score:
    """Read the replies, and compute every metric with its interval."""
    input:
        study.per_benchmark(layout.SAMPLES, layout.INFO),
        study.variants(layout.VARIANT_SAMPLES),
        study.predictions(),
    output:
        layout.METRICS,
    log:
        "logs/score.log",
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("score"),
    shell:
        "{params.job:q} {log:q}"
