place = study.place("survey")


rule survey:
    """Detect and outline the objects of images that have no annotations."""
    input:
        layout.SAMPLES,
        layout.SCENES,
        layout.SOURCE_IMAGES,
        place.weights,
    output:
        layout.SURVEY,
    log:
        "logs/survey/{benchmark}/{shard}.log",
    localrule: place.is_local
    conda:
        place.environment
    threads: place.threads
    resources:
        **place.resources(),
    params:
        job=study.command("survey"),
    shell:
        "{params.job:q} {log:q}"


# Plan every attempt of every operator, for all seeds.
joint_rules.add(
    "plan",
    inputs=[layout.SAMPLES, layout.SURVEY, layout.SOURCE_IMAGES, study.cutouts],
    outputs=expand(layout.PLANS, seed=study.config.seeds, allow_missing=True),
    log="logs/plan/{benchmark}/{shard}.log",
)
