rule grade:
    """Have a model grade the replies that have no reference answer."""
    input:
        layout.SAMPLES,
        layout.PREDICTIONS,
        study.variant_samples,
        study.weights("grade"),
    output:
        layout.GRADES,
    log:
        "logs/grade/{model}/{benchmark}.log",
    conda:
        "../envs/core.yaml"
    threads: study.threads("grade")
    params:
        job=study.command("grade"),
    shell:
        "{params.job:q} {log:q}"


rule score:
    """Read the replies, and compute every metric with its interval."""
    input:
        study.per_benchmark(layout.SAMPLES, layout.INFO),
        study.variants(layout.VARIANT_SAMPLES),
        study.predictions(),
        study.grades(),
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
