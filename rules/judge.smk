place = study.place("judge")


rule judge:
    """Ask the judge about the attempts of all seeds, so that it loads once per round."""
    input:
        layout.SAMPLES,
        expand(layout.GENERATED, seed=study.config.seeds, allow_missing=True),
        expand(layout.EDITED_IMAGES, seed=study.config.seeds, allow_missing=True),
        place.weights,
    output:
        layout.JUDGED,
    log:
        "logs/judge/{benchmark}/{shard}-round{round}.log",
    localrule: place.is_local
    conda:
        place.environment
    threads: place.threads
    resources:
        **place.resources(),
    params:
        job=study.command("judge"),
    shell:
        "{params.job:q} {log:q}"
