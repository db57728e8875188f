"""Stages that look for the benchmarks' images in training corpora."""

from collections.abc import Iterator

import numpy as np

from vlb.audit.overlap import search as searching
from vlb.audit.overlap.copies import with_relations
from vlb.audit.overlap.corpus import parts_of
from vlb.audit.overlap.rates import CaptionReader, OverlapRow, Rates
from vlb.audit.overlap.search import Search
from vlb.audit.overlap.thresholds import threshold_of
from vlb.audit.overlap.vectors import embedded, own_blocks, precomputed_blocks
from vlb.config.overlap import Corpus
from vlb.errors import located
from vlb.models.embedder import Embedder, Vectors
from vlb.progress import log, track
from vlb.records import Sample
from vlb.store.files import atomic_path, link_or_copy, read_record, write_records
from vlb.store.spreadsheets import write_rows
from vlb.workflow import layout
from vlb.workflow.job import Job, given


def _embedder(job: Job) -> Embedder:
    encoder = given(job.spec.overlap).encoder
    return Embedder(encoder, job.workspace)


def _corpus(job: Job) -> Corpus:
    return given(job.spec.overlap).corpora[job.wildcards["corpus"]]


def _variants(job: Job, recipe: str, seed: int) -> Iterator[Sample]:
    return job.read(layout.VARIANT_SAMPLES, Sample, recipe=recipe, seed=seed)


def embed_corpus(job: Job) -> None:
    """Its vectors are linked into the results, where pruning the cache does not reach."""
    number, count = layout.shard_number(job.wildcards["part"])
    parts = parts_of(_corpus(job), layout.own_folders(job.spec.cache))[number::count]
    embedder, folder = _embedder(job), job.path(layout.CORPUS_VECTORS)
    threshold_of(given(job.spec.overlap), embedder)  # An unknown one must not cost a night.
    folder.mkdir(parents=True, exist_ok=True)
    for part in track(parts, "embed"):
        path = embedded(part, embedder, job.workspace.cache)
        link_or_copy(path, folder / path.name)


def embed_images(job: Job) -> None:
    hashes = sorted({sha for sample in job.own_with_variants() for sha in sample.image_hashes})
    vectors = _embedder(job).stored(hashes) if hashes else np.empty((0, 0))
    with atomic_path(job.path(layout.IMAGE_VECTORS)) as temporary, temporary.open("wb") as file:
        np.savez(file, hashes=np.array(hashes, dtype=str), vectors=vectors)


def search(job: Job) -> None:
    queries: dict[str, Vectors] = {}
    for shard in job.spec.shards:
        with np.load(job.path(layout.IMAGE_VECTORS, shard=shard)) as stored:
            queries.update(zip(stored["hashes"].tolist(), stored["vectors"], strict=True))
    vectors = np.stack([*queries.values()]) if queries else np.empty((0, 0), np.float32)
    precomputed = _corpus(job).embeddings
    blocks = (
        precomputed_blocks(precomputed, *layout.shard_number(job.wildcards["part"]))
        if precomputed
        else own_blocks(job.path(layout.CORPUS_VECTORS))
    )
    threshold = threshold_of(given(job.spec.overlap), _embedder(job))
    with located(f"the corpus '{job.wildcards['corpus']}'"):
        found = searching.search([*queries], vectors, blocks, threshold)
    write_records(job.path(layout.NEIGHBOURS), [found])


def match(job: Job) -> None:
    parts = layout.shard_names(given(job.spec.overlap).shards)
    with located(f"the corpus '{job.wildcards['corpus']}'"):
        found = searching.merged(
            [read_record(job.path(layout.NEIGHBOURS, part=p), Search) for p in parts]
        )
        write_records(
            job.path(layout.MATCHES), [with_relations(found, _corpus(job), job.workspace.images)]
        )
    log.info(
        "searched: %d; unreadable: %d; matches: %d",
        found.searched,
        found.unreadable,
        len(found.matches),
    )


def overlap(job: Job) -> None:
    settings, reader = given(job.spec.overlap), None
    if settings.reader:
        reader = CaptionReader(job.chat(settings.reader), job.info(), given(job.spec.prompt))
    rows: list[OverlapRow] = []
    for name, corpus in settings.corpora.items():
        found = read_record(job.path(layout.MATCHES, corpus=name), Search)
        rates = Rates((job.wildcards["benchmark"], name), found, not corpus.embeddings, reader)
        rows += rates.of_originals(list(job.read(layout.SAMPLES, Sample)))
        for recipe in job.spec.recipes:
            rows += rates.of_recipe(recipe, [[*_variants(job, recipe, k)] for k in job.spec.seeds])
    write_rows(job.path(layout.OVERLAP), OverlapRow, rows)
