"""One source image's questions and scenes: what planners and guards look at."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vlb.bootstrap.questions import Needs, needs_of
from vlb.language.objects import Lexicon, lexicon_for, with_look_alikes
from vlb.records import Region, Sample, Scene, by_cluster, by_unit
from vlb.store.masks import decode_mask, grow, region_bitmap
from vlb.store.pixels import Bitmap

_NEIGHBOUR_OVERLAP = 0.15


@dataclass
class Cluster:
    name: str
    samples: Sequence[Sample]
    scenes: Mapping[str, Scene]
    """By image hash. An image that no operator needed to understand has none."""

    @cached_property
    def units(self) -> dict[str, list[Sample]]:
        return by_unit(self.samples)

    @cached_property
    def lexicon(self) -> Lexicon:
        annotated = (r.label for scene in self.scenes.values() for r in scene.regions if r.label)
        asked = (str(sample.meta["object"]) for sample in self.samples if "object" in sample.meta)
        return lexicon_for([*annotated, *asked])

    @cached_property
    def needs(self) -> dict[str, Needs]:
        seen = {r.label for scene in self.scenes.values() for r in scene.regions if r.label}
        found = {name: needs_of(unit, self.lexicon) for name, unit in self.units.items()}
        return {
            n: replace(own, labels=own.labels | seen) if own.vague else own
            for n, own in found.items()
        }

    def images_of(self, unit: str) -> list[str]:
        return list(dict.fromkeys(sha for s in self.units[unit] for sha in s.image_hashes))

    def units_on(self, sha: str) -> list[str]:
        return [unit for unit in self.units if sha in self.images_of(unit)]

    def labels_asked(self, units: Iterable[str]) -> frozenset[str]:
        return frozenset(label for unit in units for label in self.needs[unit].labels)


def clusters_of(samples: Iterable[Sample], scenes: Iterable[Scene]) -> list[Cluster]:
    by_hash = {scene.sha256: scene for scene in scenes}
    return [
        Cluster(name, own, {h: by_hash[h] for s in own for h in s.image_hashes if h in by_hash})
        for name, own in by_cluster(samples).items()
    ]


def protected_regions(scene: Scene, labels: frozenset[str]) -> list[Region]:
    """A detector may have named an object as its look-alike, so those are protected too."""
    wanted = labels if scene.annotated else with_look_alikes(labels)
    return [region for region in scene.regions if region.label in wanted]


def region_by_id(scene: Scene, region_id: object) -> Region | None:
    return next((region for region in scene.regions if region.id == region_id), None)


def removal_mask(scene: Scene, region: Region) -> Bitmap:
    """The object and a margin, without the neighbours that it merely touches."""
    shape = (scene.height, scene.width)
    own = region_bitmap(region, shape)
    mask = grow(own, max(2, max(shape) // 130))
    for other in scene.regions:
        if other is not region and other.label and _boxes_near(region, other, max(shape) // 60):
            theirs = region_bitmap(other, shape)
            if np.count_nonzero(own & theirs) < _NEIGHBOUR_OVERLAP * np.count_nonzero(own):
                mask &= ~theirs
    return mask


def area_of(region: Region) -> int:
    return int(decode_mask(region.mask).sum()) if region.mask else region.box[2] * region.box[3]


def _boxes_near(first: Region, second: Region, gap: int) -> bool:
    (x, y, width, height), (ox, oy, other_width, other_height) = first.box, second.box
    return -other_width - gap < ox - x < width + gap and -other_height - gap < oy - y < height + gap
