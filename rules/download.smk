rule fetch_weights:
    """Download a model, and pin the revision that every later job uses."""
    output:
        # Snakemake would delete a plain output whenever the command changes, as under --sdm conda.
        update(layout.PIN),
    log:
        "logs/fetch_weights/{checkpoint}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("fetch_weights"),
    shell:
        "{params.job:q} {log:q}"


rule fetch_dataset:
    """Download a known data set."""
    output:
        layout.DOWNLOADED,
    log:
        "logs/fetch_dataset/{dataset}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("fetch_dataset"),
    shell:
        "{params.job:q} {log:q}"


rule fetch_images:
    """Download the single images that a benchmark uses, and no others."""
    input:
        study.dataset_files,
    output:
        layout.FETCHED_IMAGES,
    log:
        "logs/fetch_images/{benchmark}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("fetch_images"),
    shell:
        "{params.job:q} {log:q}"
