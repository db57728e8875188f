"""What builders and readers produce, and how it becomes a benchmark folder with stored images."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

from vlb.benchmarks.annotations.coco import Coco
from vlb.benchmarks.annotations.scenes import Frame, scene_of
from vlb.benchmarks.core.parallel import in_threads, serialised
from vlb.errors import VlbError
from vlb.hashing import seeded_order
from vlb.records import Aggregate, BenchmarkInfo, ImagePart, MatchName, Sample, Scene, by_cluster
from vlb.store.benchmark import INFO, SAMPLES, SCENES, unique
from vlb.store.files import inside, write_lines, write_records
from vlb.store.originals import stored_form
from vlb.store.workspace import Workspace


@dataclass(frozen=True)
class ImageFile:
    name: str
    """As the samples call it."""
    where: str
    """As an error message should call it."""
    data: bytes


ImageSource = Callable[[Sequence[str]], Iterable[ImageFile]]
"""Gives the named images, one at a time and in any order."""


@dataclass
class Draft:
    protocol: str
    samples: Iterable[Sample]

    clusters: dict[str, str]
    """The cluster of every image that the samples use."""
    images: ImageSource | None = None
    coco: Coco | None = None
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    vocabulary: list[str] = field(default_factory=list)
    skips_bad_images: bool = False
    shuffled: bool = False
    match: MatchName | None = None
    aggregate: Aggregate | None = None
    stored: dict[str, str] = field(default_factory=dict)
    """The hash of each image that the builder has itself put in the store."""

    def keep(self, samples: list[Sample]) -> None:
        self.samples = samples
        used = {image.image for sample in samples for image in sample.images}
        self.clusters = {name: cluster for name, cluster in self.clusters.items() if name in used}

    def limit_questions(self, most: int, seed: int) -> None:
        """Whole clusters, until there are that many. A question's rotations count once."""
        samples, kept, count = list(self.samples), set(), 0
        clusters = by_cluster(samples)
        for name in seeded_order(clusters, "sample", seed):
            if count < most:
                kept.add(name)
                count += sum(not sample.rotation for sample in clusters[name])
        self.keep([sample for sample in samples if sample.cluster in kept])


def read_image_file(name: str, path: Path) -> ImageFile:
    try:
        return ImageFile(name, str(path), path.read_bytes())
    except OSError as error:
        raise VlbError(f"{path}: cannot read the image '{name}' ({error.strerror})") from None


def folder_source(folder: Path) -> ImageSource:
    def read(names: Sequence[str]) -> Iterator[ImageFile]:
        return (read_image_file(name, inside(folder, name)) for name in names)

    return read


def merged_clusters(links: Iterable[tuple[str, object]]) -> dict[str, str]:
    """New names for the clusters that share something: the first of them in the alphabet."""
    parent: dict[str, str] = {}

    def root(name: str) -> str:
        while name in parent:
            name = parent[name]
        return name

    owners: dict[object, str] = {}
    for cluster, shared in links:
        first, second = sorted((root(owners.setdefault(shared, cluster)), root(cluster)))
        if first != second:
            parent[second] = first
    return {name: root(name) for name in parent}


def write_benchmark(
    draft: Draft, folder: Path, workspace: Workspace, frame: Frame
) -> BenchmarkInfo:
    """Store the images that the samples use, and tie samples and annotations to them."""
    # The threads that read images would undo each other's filters of warnings.
    with warnings.catch_warnings(action="ignore"):
        hashes, scenes = _store_images(draft, workspace, frame)
    renamed = merged_clusters((draft.clusters[name], sha) for name, sha in hashes.items())
    counts = {"samples": 0, "images": len(set(hashes.values()) or draft.clusters)}

    def finish(sample: Sample) -> Sample:
        return _with_pixels(sample, hashes, scenes, renamed) if hashes else sample

    def lines() -> Iterator[str]:
        for _, line in unique(serialised(draft.samples, finish), itemgetter(0)):
            counts["samples"] += 1
            yield line
        if not counts["samples"]:
            raise VlbError("there are no samples")

    write_lines(folder / SAMPLES, lines())
    by_model = draft.coco is not None and draft.coco.model_labelled
    info = BenchmarkInfo(
        protocol=draft.protocol,
        images=Path(os.path.relpath(workspace.images.root, folder)).as_posix() if hashes else None,
        vocabulary=draft.vocabulary,
        shuffled=draft.shuffled,
        match=draft.match,
        aggregate=draft.aggregate,
        counts=counts | draft.counts,
        notes=[*draft.notes, *(["Its annotations are model-labelled."] if by_model else [])],
    )
    write_records(folder / SCENES, _one_per_image(scenes.values()))
    write_records(folder / INFO, [info])
    return info


def _store_images(
    draft: Draft, workspace: Workspace, frame: Frame
) -> tuple[dict[str, str], dict[str, Scene]]:
    annotated = {image.name: image for image in draft.coco.images} if draft.coco else {}
    hashes, scenes, problems = dict(draft.stored), {}, []
    files = draft.images(list(draft.clusters)) if draft.images else ()
    for file, form in in_threads(lambda file: stored_form(file.data, workspace), files):
        try:
            stored = form.result()
        except VlbError as error:
            problems.append(f"{file.where}: {error}")
            continue
        sha = hashes[file.name] = workspace.images.put(stored.data)
        image = annotated.get(file.name) or annotated.get(Path(file.name).name)
        if draft.coco and draft.coco.located and image:
            scenes[file.name] = scene_of(draft.coco, image, sha, stored, frame)
    if problems and not draft.skips_bad_images:
        raise VlbError("\n  ".join(problems))
    if problems:
        samples = list(draft.samples)
        broken = {s.unit for s in samples if any(x.image not in hashes for x in s.images)}
        draft.counts["samples dropped for a bad image"] = sum(s.unit in broken for s in samples)
        draft.keep([sample for sample in samples if sample.unit not in broken])
    return {name: sha for name, sha in hashes.items() if name in draft.clusters}, scenes


def _one_per_image(scenes: Iterable[Scene]) -> list[Scene]:
    """A photograph filed twice has the objects of both its entries."""
    merged: dict[str, Scene] = {}
    for scene in scenes:
        if earlier := merged.get(scene.sha256):
            regions = {region.id: region for region in (*earlier.regions, *scene.regions)}
            scene = earlier.model_copy(update={"regions": list(regions.values())})
        merged[scene.sha256] = scene
    return list(merged.values())


def _with_pixels(
    sample: Sample,
    hashes: Mapping[str, str],
    scenes: Mapping[str, Scene],
    renamed: Mapping[str, str],
) -> Sample:
    parts = [
        part.model_copy(update={"sha256": hashes[part.image]})
        if isinstance(part, ImagePart)
        else part
        for part in sample.parts
    ]
    regions = sample.regions
    if regions and (scene := scenes.get(sample.images[0].image)):
        upright = {region.id: region.box for region in scene.regions}
        regions = [r.model_copy(update={"box": upright.get(r.id, r.box)}) for r in regions]
    cluster = renamed.get(sample.cluster, sample.cluster)
    return sample.model_copy(update={"parts": parts, "regions": regions, "cluster": cluster})
