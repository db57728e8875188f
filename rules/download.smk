rule fetch_weights:
    """Download a model, and pin the revision that every later job uses."""
    output:
        layout.PIN,
    log:
        "logs/fetch_weights/{checkpoint}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("fetch_weights"),
    shell:
        "{params.job:q} {log:q}"


rule download:
    """Fetch a known data set. Single images are fetched later, once it is known which are needed."""
    output:
        layout.DOWNLOADED,
    log:
        "logs/download/{dataset}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("download"),
    shell:
        "{params.job:q} {log:q}"
