rule label:
    """Annotate photographs that came without annotations."""
    input:
        study.weights("label"),
    output:
        layout.LABELS,
    log:
        "logs/label/{benchmark}.log",
    conda:
        "../envs/edit.yaml"
    threads: study.threads("label")
    params:
        job=study.command("label"),
    shell:
        "{params.job:q} {log:q}"


rule construct:
    """Build or import a benchmark, and store its images."""
    input:
        study.source_files,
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
    input:
        study.source_files,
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
