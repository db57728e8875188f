place = study.place("generate")


rule generate:
    """Paint and reword, then apply guards and gates. Round 2 retries what failed round 1."""
    input:
        layout.SAMPLES,
        layout.SURVEY,
        layout.PLANS,
        layout.SOURCE_IMAGES,
        study.cutouts,
        study.first_verdicts,
        place.weights,
    output:
        layout.GENERATED,
        layout.EDITED_IMAGES,
    log:
        "logs/generate/{benchmark}/{shard}-seed{seed}-round{round}.log",
    localrule: place.is_local
    conda:
        place.environment
    threads: place.threads
    resources:
        **place.resources(),
    params:
        job=study.command("generate"),
    shell:
        "{params.job:q} {log:q}"
