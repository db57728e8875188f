for benchmark in filter(study.grader, study.config.benchmarks):
    stage = study.stage("grade", [benchmark])

    rule:
        """Have a model grade the replies that have no reference answer."""
        name:
            f"grade_{benchmark}"
        input:
            samples=each(layout.SAMPLES, benchmark=benchmark),
            info=each(layout.INFO, benchmark=benchmark),
            variants=study.variant_files(benchmark, layout.VARIANT_SAMPLES),
            predictions=each(layout.PREDICTIONS, benchmark=benchmark),
            weights=stage.weights,
        output:
            grades=each(layout.GRADES, benchmark=benchmark),
        log:
            f"logs/grade/{{model}}/{benchmark}.log",
        localrule: stage.is_local
        conda:
            stage.environment
        threads: stage.threads
        resources:
            **stage.resources(),
        params:
            version=1,
            settings=stage.settings(specs.recipes, specs.leak_test),
            vlb=study.launcher,
        shell:
            "{params.vlb:q} grade model={wildcards.model:q} {params.settings:q} {log:q}"


rule score:
    """Read the replies into the table of answers, and compute every metric and test from it."""
    input:
        samples=study.per_benchmark(layout.SAMPLES),
        info=study.per_benchmark(layout.INFO),
        variants=study.variants(layout.VARIANT_SAMPLES),
        predictions=study.predictions(),
        grades=study.grades(),
        extractions=study.extractions(),
    output:
        metrics=layout.METRICS,
        comparisons=layout.COMPARISONS,
        robustness=layout.ROBUSTNESS,
        leaks=layout.LEAKS,
        leak_hits=layout.LEAK_HITS,
        answers=layout.ANSWERS,
        ranks=layout.RANKS,
        checkpoints=layout.CHECKPOINTS,
        doubted_labels=layout.DOUBTED_LABELS,
    log:
        "logs/score.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        version=3,
        settings=study.stage("score").settings(specs.whole_config),
        vlb=study.launcher,
    shell:
        "{params.vlb:q} score {params.settings:q} {log:q}"


rule audit_text:
    """Predict a benchmark's answers from its text alone, and from that of each recipe."""
    input:
        samples=layout.SAMPLES,
        variants=study.variant_samples,
    output:
        audit=layout.TEXT_AUDIT,
    log:
        "logs/text_audit/{benchmark}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        version=1,
        settings=study.stage("audit_text").settings(specs.recipes),
        vlb=study.launcher,
    shell:
        "{params.vlb:q} audit_text benchmark={wildcards.benchmark:q} {params.settings:q} {log:q}"


rule review:
    """Count the reviewers' votes, which are in the files that the config names."""
    input:
        variants=study.variants(layout.VARIANT_SAMPLES),
        attempts=study.variants(layout.ATTEMPTS),
    output:
        review=layout.REVIEW,
    log:
        "logs/review.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    params:
        version=1,
        settings=study.stage("review").settings(specs.whole_config),
        vlb=study.launcher,
    shell:
        "{params.vlb:q} review {params.settings:q} {log:q}"
