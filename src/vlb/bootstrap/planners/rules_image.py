"""V1 and V2 from annotations or detections: what to add and where, and what is spare."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vlb.bootstrap.cluster import Cluster, protected_regions, removal_mask
from vlb.bootstrap.guards.image import why_object_matters
from vlb.bootstrap.planners.placing import Placer
from vlb.bootstrap.planning import Impossible, Proposal, Task, rotation
from vlb.config.bootstrap import RULES
from vlb.language.coco_words import INDOORS, OUTDOORS, SURFACES
from vlb.models.editors.cutouts import Cutout
from vlb.records import Box, Region, Step
from vlb.store.masks import bounding_box, region_bitmap, union
from vlb.store.pixels import Pixels

_SMALLEST_REMOVAL, _LARGEST_REMOVAL = 0.0003, 0.15
_CUTOUTS_TRIED = 6


def _affinity(cutout: Cutout, here: set[str]) -> float:
    """Objects suit a scene if they were photographed among the same things, indoors or out."""
    shared = len(here.intersection(cutout.company) - {"person"}) / len(cutout.company)
    indoors = np.sign(len(here & INDOORS) - len(here & OUTDOORS))
    return float(shared + 0.4 * indoors * ((cutout.label in INDOORS) - (cutout.label in OUTDOORS)))


class ImagePlanner:
    """Plans one image's edits so that they are safe for all the given units at once."""

    def __init__(self, cluster: Cluster, units: Sequence[str], sha: str, pixels: Pixels) -> None:
        self._cluster, self._units, self._pixels = cluster, units, pixels
        self._scene = cluster.scenes[sha]
        protected = protected_regions(self._scene, cluster.labels_asked(units))
        self._protected = union(protected, pixels.shape)
        self._placer = Placer(self._scene, pixels, self._protected)
        self._harmless: dict[tuple[str, bool], bool] = {}

    def _is_harmless(self, label: str, adding: bool) -> bool:
        if (label, adding) not in self._harmless:
            needs = (self._cluster.needs[unit] for unit in self._units)
            reasons = (why_object_matters(label, n, self._cluster.lexicon, adding) for n in needs)
            self._harmless[label, adding] = not any(reasons)
        return self._harmless[label, adding]

    @cached_property
    def spare_regions(self) -> list[tuple[Region, Box]]:
        """Largest first."""
        found = []
        for region in self._scene.regions:
            label = region.label
            if (
                label
                and label not in SURFACES
                and not region.crowd
                and self._is_harmless(label, False)
            ):
                share = region_bitmap(region, self._pixels.shape).mean()
                mask = removal_mask(self._scene, region)
                if (
                    _SMALLEST_REMOVAL <= share <= _LARGEST_REMOVAL
                    and not (mask & self._protected).any()
                ):
                    found.append((share, region, bounding_box(mask)))
        return [(region, box) for _, region, box in sorted(found, key=lambda item: -item[0])]

    def remove(self, task: Task, sure: float) -> Proposal:
        spare = [pair for pair in self.spare_regions if (pair[0].score or 1) >= sure][:6]
        if not spare:
            return Impossible("the image has nothing spare to remove")
        region, box = rotation(spare, task)
        return Step(
            operator="V2",
            planner=RULES,
            image=task.image,
            object=region.label,
            region=region.id,
            box=box,
        )

    def add(self, task: Task, cutouts: Sequence[Cutout]) -> Proposal:
        allowed = [cutout for cutout in cutouts if self._is_harmless(cutout.label, True)]
        if not allowed:
            return Impossible("every object that could be added is asked about")
        random = np.random.default_rng(task.random_seed)
        here = {region.label for region in self._scene.regions if region.label}
        affinity = [_affinity(cutout, here) + 0.6 * random.random() for cutout in allowed]
        ranked = [allowed[i] for i in np.argsort(affinity, kind="stable")[::-1]]
        for tried in (ranked[:_CUTOUTS_TRIED], ranked[_CUTOUTS_TRIED:]):
            if placed := self._placer.place(tried, random):
                cutout, box = placed
                return Step(
                    operator="V1",
                    planner=RULES,
                    image=task.image,
                    object=cutout.label,
                    cutout=cutout.id,
                    licence=cutout.licence,
                    box=box,
                )
        return Impossible("what the questions are about leaves no room for another object")
