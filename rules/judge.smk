rule judge:
    """Ask the judge about the attempts of all seeds, so that it loads once per round."""
    input:
        layout.SAMPLES,
        expand(layout.GENERATED, seed=study.config.seeds, allow_missing=True),
        expand(layout.EDITED_IMAGES, seed=study.config.seeds, allow_missing=True),
        study.weights("judge"),
    output:
        layout.JUDGED,
    log:
        "logs/judge/{benchmark}/{shard}-round{round}.log",
    conda:
        "../envs/core.yaml"
    threads: study.threads("judge")
    params:
        job=study.command("judge"),
    shell:
        "{params.job:q} {log:q}"
