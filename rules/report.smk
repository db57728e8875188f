rule report:
    """Write the page, its figures and tables, the summary for the terminal and the manifest."""
    input:
        samples=study.per_benchmark(layout.SAMPLES),
        info=study.per_benchmark(layout.INFO),
        scenes=study.per_benchmark(layout.SCENES),
        variants=study.variants(layout.VARIANT_SAMPLES),
        attempts=study.variants(layout.ATTEMPTS),
        images=study.markers(),
        predictions=study.predictions(),
        grades=study.grades(),
        extractions=study.extractions(),
        scores=layout.SCORES,
        fidelity=study.fidelity_files(),
        text_audits=study.per_benchmark(layout.TEXT_AUDIT),
        overlap=study.overlap_files(),
        review=study.review_files(),
        weights=study.all_weights(),
    output:
        page=report(layout.REPORT, category="Report"),
        figures=report(directory(layout.FIGURES), patterns=["{name}.svg"], category="Figures"),
        tables=report(directory(layout.TABLES), patterns=["{name}.csv"], category="Tables"),
        summary=layout.SUMMARY,
        manifest=layout.MANIFEST,
    log:
        "logs/report.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        version=3,
        release=vlb.__version__,
        settings=study.stage("report").settings(specs.whole_config),
        vlb=study.launcher,
    shell:
        "{params.vlb:q} report {params.settings:q} {log:q}"


rule partial_report:
    """Report on the predictions that exist, and name those that do not."""
    input:
        finished=study.finished_files,
    output:
        page=layout.partial(layout.REPORT),
        scores=[layout.partial(path) for path in layout.SCORES],
    log:
        "logs/partial_report.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        version=1,
        settings=study.stage("partial_report").settings(specs.whole_config, specs.unfinished_models),
        vlb=study.launcher,
    shell:
        "{params.vlb:q} partial_report {params.settings:q} {log:q}"
