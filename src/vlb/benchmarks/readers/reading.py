"""What a reader returns, and the narrowing that every import goes through."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from vlb.benchmarks.core.draft import Draft, ImageFile, ImageSource, folder_source, merged_clusters
from vlb.benchmarks.readers.image_paths import local_names
from vlb.config.base import describe
from vlb.config.benchmarks import Imported
from vlb.errors import VlbError, did_you_mean, located, some_of
from vlb.hashing import seeded_order
from vlb.records import ImagePart, Sample
from vlb.store.files import inside


@dataclass
class Reading:
    protocol: str
    samples: list[Sample]
    folder: Path | None = None
    """Where the source's own layout keeps its image files."""
    embedded: ImageSource | None = None
    embedded_names: frozenset[str] = frozenset()
    vocabulary: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What the reader guessed or left out."""


def sample_at(where: str, **fields: Any) -> Sample:
    try:
        return Sample(**{"unit": fields["id"], **fields})
    except ValidationError as error:
        raise VlbError(f"{where}: {describe(error.errors()[0], fields)}") from None


def yes_or_no(answer: str) -> str | None:
    word = answer.strip().rstrip(".").lower()
    return word if word in ("yes", "no") else None


def required_yes_or_no(answer: str, where: str) -> str:
    if word := yes_or_no(answer):
        return word
    raise VlbError(f"{where}: the answer must be yes or no, not '{answer}'")


def narrowed(
    reading: Reading, settings: Imported, remote: ImageSource | None, needs_files: bool
) -> Draft:
    """Applies `splits`, `missing_images`, `fraction` and `limit`, always to whole clusters."""
    samples, counts = _chosen_splits(reading.samples, settings.splits), dict(reading.counts)
    samples = _with_local_names(samples, settings.images or reading.folder)
    links = (
        (s.cluster, link)
        for s in samples
        for link in (("unit", s.unit), *(i.image for i in s.images))
    )
    renamed = merged_clusters(links)
    samples = [
        s.model_copy(update={"cluster": renamed[s.cluster]}) if s.cluster in renamed else s
        for s in samples
    ]
    files = {image.image for s in samples for image in s.images} - reading.embedded_names
    folder = settings.images or _own_folder(reading.folder, files, settings.path)
    if folder and settings.missing_images == "skip":
        absent = {name for name in files if not inside(folder, name).is_file()}
        broken = {s.unit for s in samples if any(image.image in absent for image in s.images)}
        counts["samples dropped for a missing image"] = sum(s.unit in broken for s in samples)
        samples = [sample for sample in samples if sample.unit not in broken]
    order = seeded_order({sample.cluster for sample in samples}, "sample", settings.seed)
    kept = set(order[: math.ceil(round(len(order) * settings.fraction, 6))][: settings.limit])
    samples = [sample for sample in samples if sample.cluster in kept]
    clusters = {image.image: s.cluster for s in samples for image in s.images}
    if folder and needs_files:
        _check_present(clusters.keys() - reading.embedded_names, folder)
    on_disk = folder_source(folder) if folder else remote
    notes = list(reading.notes)
    if samples and not clusters:
        notes.append("It names no images, so a model would see only its text.")
    if unanswered := sum(not sample.answers for sample in samples):
        counts["samples without an answer"] = unanswered
    images = _joined_sources(reading, on_disk) if on_disk or not files else None
    return Draft(
        reading.protocol,
        samples,
        clusters,
        images,
        counts=counts,
        notes=notes,
        vocabulary=reading.vocabulary,
        skips_bad_images=getattr(settings, "bad_rows", "") == "skip",
    )


def _with_local_names(samples: list[Sample], folder: Path | None) -> list[Sample]:
    local = local_names({image.image for sample in samples for image in sample.images}, folder)

    def moved(sample: Sample) -> Sample:
        parts = [
            part.model_copy(update={"image": local[part.image]})
            if isinstance(part, ImagePart) and part.image in local
            else part
            for part in sample.parts
        ]
        cluster = local.get(sample.cluster, sample.cluster)
        return sample.model_copy(update={"parts": parts, "cluster": cluster})

    return [moved(sample) for sample in samples] if local else samples


def _check_present(names: Iterable[str], folder: Path) -> None:
    if absent := sorted(name for name in names if not inside(folder, name).is_file()):
        raise VlbError(
            f"{folder}: cannot read the images {some_of(absent, 20)}, as there are no such files. "
            "The setting 'missing_images: skip' leaves out, and counts, their samples"
        )


def _chosen_splits(samples: list[Sample], splits: Sequence[str] | None) -> list[Sample]:
    known = dict.fromkeys(sample.subset for sample in samples)
    for name in splits or ():
        if name not in known:
            raise VlbError(f"splits: unknown subset '{name}'; {did_you_mean(name, known)}")
    return [sample for sample in samples if not splits or sample.subset in splits]


def _own_folder(folder: Path | None, names: set[str], source: Path | None) -> Path | None:
    """A source that came without any of its images is imported without pixels."""
    if folder is None:
        return None
    with located(source or folder):
        paths = [inside(folder, name) for name in names]
    return folder if any(path.is_file() for path in paths) else None


def _joined_sources(reading: Reading, on_disk: ImageSource | None) -> ImageSource:
    def read(names: Sequence[str]) -> Iterator[ImageFile]:
        for source, embedded in ((reading.embedded, True), (on_disk, False)):
            if source and (own := [n for n in names if (n in reading.embedded_names) == embedded]):
                yield from source(own)

    return read
