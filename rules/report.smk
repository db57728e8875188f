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
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("report"),
    shell:
        "{params.job:q} {log:q}"


rule partial_report:
    """Report on the predictions that exist, and name those that do not."""
    input:
        study.finished_files,
    output:
        layout.PARTIAL_REPORT,
        layout.PARTIAL_METRICS,
    log:
        "logs/partial_report.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("partial_report"),
    shell:
        "{params.job:q} {log:q}"
