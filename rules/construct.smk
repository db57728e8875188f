rule construct:
    """Build or import a benchmark, and store its images."""
    input:
        study.weights("construct"),
    output:
        layout.SAMPLES,
        layout.SCENES,
        layout.INFO,
        layout.SOURCE_IMAGES,
    log:
        "logs/construct/{benchmark}.log",
    conda:
        "../envs/core.yaml"
    threads: study.threads("construct")
    params:
        job=study.command("construct"),
    shell:
        "{params.job:q} {log:q}"


rule cutouts:
    """Cut out the objects that V1 can add."""
    output:
        layout.CUTOUTS,
        layout.CUTOUT_IMAGES,
    log:
        "logs/cutouts/{benchmark}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("cutouts"),
    shell:
        "{params.job:q} {log:q}"
