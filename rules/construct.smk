stage = study.stage("label")


rule label:
    """Annotate photographs that came without annotations."""
    input:
        weights=stage.weights,
    output:
        labels=layout.LABELS,
    log:
        "logs/label/{benchmark}.log",
    localrule: stage.is_local
    conda:
        stage.environment
    threads: stage.threads
    resources:
        **stage.resources(),
    params:
        version=1,
        producers=versions.PRODUCERS,
        settings=stage.settings(specs.source, specs.mirror),
        vlb=study.launcher,
    shell:
        "{params.vlb:q} label benchmark={wildcards.benchmark:q} {params.settings:q} {log:q}"


stage = study.stage("construct")


rule construct:
    """Build or import a benchmark, and store its images."""
    input:
        downloads_or_labels=study.source_files,
        weights=stage.weights,
    output:
        samples=layout.SAMPLES,
        scenes=layout.SCENES,
        info=layout.INFO,
        images=layout.SOURCE_IMAGES,
    log:
        "logs/construct/{benchmark}.log",
    wildcard_constraints:
        benchmark=one_of(study.own_benchmarks),
    localrule: stage.is_local
    conda:
        stage.environment
    threads: stage.threads
    resources:
        **stage.resources(),
    params:
        version=3,
        producers=versions.PRODUCERS,
        settings=stage.settings(
            specs.source, specs.need_for_images, specs.mirror, specs.corrected_labels
        ),
        vlb=study.launcher,
    shell:
        "{params.vlb:q} construct benchmark={wildcards.benchmark:q} {params.settings:q} {log:q}"


stage = study.stage("cutouts")


rule cutouts:
    """Cut out the objects that can be pasted, and keep those that are recognised."""
    input:
        downloads_or_labels=study.source_files,
        weights=stage.weights,
    output:
        cutouts=layout.CUTOUTS,
        images=layout.CUTOUT_IMAGES,
    log:
        "logs/cutouts/{benchmark}.log",
    localrule: stage.is_local
    conda:
        stage.environment
    threads: stage.threads
    resources:
        **stage.resources(),
    params:
        version=1,
        producers=versions.PRODUCERS,
        settings=stage.settings(specs.source, specs.mirror, specs.recipes, specs.bootstrap),
        vlb=study.launcher,
    shell:
        "{params.vlb:q} cutouts benchmark={wildcards.benchmark:q} {params.settings:q} {log:q}"


for benchmark in filter(study.is_frozen, study.config.benchmarks):

    rule:
        """Unpack a frozen benchmark with its variants."""
        name:
            f"thaw_{benchmark}"
        output:
            samples=each(layout.SAMPLES, benchmark=benchmark),
            scenes=each(layout.SCENES, benchmark=benchmark),
            info=each(layout.INFO, benchmark=benchmark),
            images=each(layout.SOURCE_IMAGES, benchmark=benchmark),
            variants=study.variant_files(benchmark, layout.VARIANT_SAMPLES),
            variant_info=study.variant_files(benchmark, layout.VARIANT_INFO),
            attempts=study.variant_files(benchmark, layout.ATTEMPTS),
        log:
            f"logs/thaw/{benchmark}.log",
        localrule: True
        conda:
            "../envs/core.yaml"
        params:
            version=1,
            settings=study.stage("thaw", [benchmark]).settings(specs.source),
            vlb=study.launcher,
        shell:
            "{params.vlb:q} thaw {params.settings:q} {log:q}"
