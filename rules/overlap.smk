place = study.place("embed_corpus")


rule embed_corpus:
    """Embed one part of a training corpus."""
    input:
        place.weights,
    output:
        directory(layout.CORPUS_VECTORS),
    log:
        "logs/embed_corpus/{corpus}/{part}.log",
    localrule: place.is_local
    conda:
        place.environment
    threads: place.threads
    resources:
        **place.resources(),
    params:
        job=study.command("embed_corpus"),
    shell:
        "{params.job:q} {log:q}"


place = study.place("embed_images")


rule embed_images:
    """Embed the originals and variants of one shard."""
    input:
        layout.SAMPLES,
        layout.SOURCE_IMAGES,
        study.variant_samples,
        place.weights,
    output:
        layout.IMAGE_VECTORS,
    log:
        "logs/embed_images/{benchmark}/{shard}.log",
    localrule: place.is_local
    conda:
        place.environment
    threads: place.threads
    resources:
        **place.resources(),
    params:
        job=study.command("embed_images"),
    shell:
        "{params.job:q} {log:q}"


place = study.place("search")


rule search:
    """Find each image's nearest neighbours in one part of a corpus."""
    input:
        expand(layout.IMAGE_VECTORS, shard=study.shards, allow_missing=True),
        study.corpus_vectors,
    output:
        layout.NEIGHBOURS,
    log:
        "logs/search/{benchmark}/{corpus}/{part}.log",
    localrule: place.is_local
    conda:
        place.environment
    threads: place.threads
    resources:
        **place.resources(),
    params:
        job=study.command("search"),
    shell:
        "{params.job:q} {log:q}"


place = study.place("match")


rule match:
    """Join the parts' neighbours, and tell copies from look-alikes."""
    input:
        expand(layout.NEIGHBOURS, part=study.corpus_parts, allow_missing=True),
    output:
        layout.MATCHES,
    log:
        "logs/match/{benchmark}/{corpus}.log",
    localrule: place.is_local
    conda:
        place.environment
    threads: place.threads
    resources:
        **place.resources(),
    params:
        job=study.command("match"),
    shell:
        "{params.job:q} {log:q}"


place = study.place("overlap")


rule overlap_rates:
    """Have the reader answer from the matched captions, and compute the rates."""
    input:
        layout.SAMPLES,
        layout.INFO,
        study.variant_samples,
        expand(layout.MATCHES, corpus=study.corpora, allow_missing=True),
        place.weights,
    output:
        layout.OVERLAP,
    log:
        "logs/overlap/{benchmark}.log",
    localrule: place.is_local
    conda:
        place.environment
    threads: place.threads
    resources:
        **place.resources(),
    params:
        job=study.command("overlap"),
    shell:
        "{params.job:q} {log:q}"
