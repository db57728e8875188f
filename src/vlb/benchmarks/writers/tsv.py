"""VLMEvalKit's TSV."""

import base64
import csv
from pathlib import Path

from vlb.benchmarks.writers.flat import (
    asked_question,
    flat_answer,
    flat_options,
    indices,
    printed_options,
)
from vlb.errors import VlbError, some_of
from vlb.progress import log
from vlb.records import LETTERS, Depiction
from vlb.registry import BENCHMARKS
from vlb.store.benchmark import Benchmark
from vlb.store.files import atomic_path

_READ_AS_MISSING = {"None", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL"}


def write_tsv(benchmark: Benchmark, path: Path) -> None:
    samples, store = list(benchmark.samples()), benchmark.images()
    definition = BENCHMARKS[benchmark.info().protocol]
    if turn := next((sample for sample in samples if sample.previous), None):
        raise VlbError(
            f"a TSV row cannot hold a conversation, and '{turn.id}' is a later turn; use parquet"
        )
    definition.check_tsv_export(samples)
    letters = LETTERS[: max(len(sample.options) for sample in samples)]
    header = [
        "index",
        "question",
        "hint",
        *letters,
        "answer",
        "category",
        "l2-category",
        "image_path",
        "image",
        "sample_id",
        "cluster",
        *(["printed_options"] if any(map(printed_options, samples)) else []),
    ]
    unused = [] if definition.is_circular else ["l2-category"]
    if isinstance(samples[0].basis, Depiction):
        unused += ["question", "hint"]
    first_rows: dict[tuple[str, ...], int] = {}
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(
            file,
            [c for c in header if c not in unused],
            extrasaction="ignore",
            delimiter="\t",
            lineterminator="\n",
        )
        writer.writeheader()
        for index, sample in zip(indices(samples), samples, strict=True):
            hashes = tuple(image.sha256 or "" for image in sample.images)
            stem = definition.exported_image_prefix(sample)
            names = [f"{stem}{sha[:20]}{store.suffix(sha)}" for sha in hashes]
            first = first_rows.setdefault(hashes, index)
            encoded = [
                base64.b64encode(store.read_for_sharing(sha)).decode()
                for sha in hashes
                if first == index
            ]
            writer.writerow(
                {
                    "index": index,
                    "question": asked_question(sample),
                    "hint": sample.hint,
                    **flat_options(sample),
                    "printed_options": printed_options(sample),
                    "answer": flat_answer(sample),
                    "category": sample.subset,
                    "l2-category": sample.groups.get("l2_category"),
                    "image_path": _cell(names),
                    "image": _cell(encoded) if first == index else first,
                    "sample_id": sample.id,
                    "cluster": sample.cluster,
                }
            )
    has_options = {bool(sample.options) for sample in samples}
    if len(has_options) > 1:
        log.warning("warning: in a table with options, VLMEvalKit marks other questions wrong")
    if pictureless := [sample.id for sample in samples if not sample.images]:
        log.warning("warning: VLMEvalKit drops rows without an image: %s", some_of(pictureless))
    if lost := [s.id for s in samples if _READ_AS_MISSING.intersection(s.options)]:
        log.warning(
            "warning: pandas, and so VLMEvalKit, reads an option of %s as missing", some_of(lost)
        )


def _cell(values: list[str]) -> str:
    return repr(values) if len(values) > 1 else "".join(values)
