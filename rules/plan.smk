rule survey:
    """Detect and outline the objects of images that have no annotations."""
    input:
        layout.SAMPLES,
        layout.SCENES,
        layout.SOURCE_IMAGES,
        study.weights("survey"),
    output:
        layout.SURVEY,
    log:
        "logs/survey/{benchmark}/{shard}.log",
    conda:
        "../envs/edit.yaml"
    threads: study.threads("survey")
    params:
        job=study.command("survey"),
    shell:
        "{params.job:q} {log:q}"


rule plan:
    """Plan every attempt of every operator, for all seeds."""
    input:
        layout.SAMPLES,
        layout.SURVEY,
        layout.SOURCE_IMAGES,
        study.cutouts,
        study.weights("plan"),
    output:
        expand(layout.PLANS, seed=study.config.seeds, allow_missing=True),
    log:
        "logs/plan/{benchmark}/{shard}.log",
    conda:
        "../envs/core.yaml"
    threads: study.threads("plan")
    params:
        job=study.command("plan"),
    shell:
        "{params.job:q} {log:q}"
