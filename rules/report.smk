rule report:
    """Write the page, its figures and tables, the summary for the terminal and the manifest."""
    input:
        study.artifacts(),
        study.markers(),
        study.all_weights(),
    output:
        report(layout.REPORT, category="Report"),
        report(directory(layout.FIGURES), patterns=["{name}.svg"], category="Figures"),
        report(directory(layout.TABLES), patterns=["{name}.csv"], category="Tables"),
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
        layout.partial(layout.REPORT),
        [layout.partial(path) for path in layout.SCORES],
        touch(layout.PARTIAL_STAMP),
    log:
        "logs/partial_report.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        job=study.command("partial_report"),
    shell:
        "{params.job:q} {log:q}"
