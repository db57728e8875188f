rule report:
    """Write the page, the summary for the terminal and the manifest."""
    input:
        study.artifacts(),
        study.markers(),
        study.all_weights(),
    output:
        layout.REPORT,
        layout.SUMMARY,
        layout.MANIFEST,
    log:
        "logs/report.log",
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("report"),
    shell:
        "{params.job:q} {log:q}"
