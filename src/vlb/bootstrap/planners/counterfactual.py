"""Plans the edits that change an answer, and their shams. No model has a say in the new label."""

from collections.abc import Sequence
from itertools import count

import cv2
import numpy as np

from vlb.bootstrap.cluster import Cluster, protected_regions
from vlb.bootstrap.guards.counterfactual import (
    asked_label,
    instances_of,
    why_not_erasable,
    why_not_permutable,
)
from vlb.bootstrap.guards.image import why_object_matters
from vlb.bootstrap.planners.placing import Placer
from vlb.bootstrap.planning import Impossible, Proposal, Task
from vlb.bootstrap.questions import question_of
from vlb.config.bootstrap import RULES, Bootstrap
from vlb.grouping import group_by
from vlb.hashing import derive_seed, seeded_order
from vlb.models.editors.cutouts import Cutout
from vlb.recipes import OLD_ANSWER, SHAM_OF, TWIN_OF
from vlb.records import Operator, Sample, Scene, Step
from vlb.store.images import ImageStore
from vlb.store.masks import bounding_box, box_slices, encode_mask, grow, union, without_holes
from vlb.store.pixels import Bitmap

_LARGEST_ERASURE, _SHAM_PLACES_TRIED, _SHAM_SHORTLIST = 0.25, 300, 8
Pair = tuple[Step, Step] | Impossible


def _real(operator: Operator) -> Operator:
    return operator if operator in SHAM_OF else TWIN_OF[operator]


def _target(cluster: Cluster, unit: str, operator: Operator) -> Sample | None:
    return next((s for s in cluster.units[unit] if s.answers == [OLD_ANSWER[operator]]), None)


class CounterfactualPlanner:
    def __init__(self, settings: Bootstrap, cutouts: Sequence[Cutout], images: ImageStore) -> None:
        self._cutouts = cutouts
        self._pastes = bool(settings.composite_editors)
        self._images = images

    def declines(self, operator: Operator, cluster: Cluster, unit: str) -> str | None:
        samples = cluster.units[unit]
        if operator == "permute":
            if len({len(sample.options) for sample in samples}) > 1:
                return "the unit's questions differ in their number of options"
            return next(filter(None, map(why_not_permutable, samples)), None)
        if not all(asked_label(sample, cluster.lexicon) for sample in samples):
            return "the question is not simply whether an object is there"
        real = _real(operator)
        if (target := _target(cluster, unit, real)) is None:
            return f"the answer is not {OLD_ANSWER[real]}"
        scene = cluster.scenes.get(target.image_hashes[0])
        if scene is None or not scene.annotated or len(cluster.images_of(unit)) > 1:
            return "the image has no annotations"
        label = asked_label(target, cluster.lexicon) or ""
        if real == "erase":
            return why_not_erasable(label, scene)
        if self._pastes and all(cutout.label != label for cutout in self._cutouts):
            return "there is no cut-out of the object"
        return "the object is annotated" if instances_of(label, scene) else None

    def propose(self, tasks: Sequence[Task]) -> list[Proposal]:
        proposals: dict[Task, Proposal] = {t: _permutation(t) for t in tasks if not t.image}
        edits = (task for task in tasks if task.image)
        for twins in group_by(
            edits, lambda t: (t.units, _real(t.operator), t.seed, t.attempt)
        ).values():
            pair = self._pair(twins[0])
            for task in twins:
                is_sham = task.operator not in SHAM_OF
                proposals[task] = pair if isinstance(pair, Impossible) else pair[is_sham]
        return [proposals[task] for task in tasks]

    def _pair(self, task: Task) -> Pair:
        cluster, unit, real = task.cluster, task.units[0], _real(task.operator)
        target, scene = _target(cluster, unit, real), cluster.scenes[task.image or ""]
        assert target
        label = asked_label(target, cluster.lexicon) or ""
        # Tied to the object, so that the splits which ask the same question share the pictures.
        random = np.random.default_rng(derive_seed(task.seed, task.image, label, task.attempt))
        shape = (scene.height, scene.width)
        asked = union(protected_regions(scene, cluster.needs[unit].labels), shape)
        step = Step(
            operator=real,
            planner=RULES,
            image=task.image,
            object=label,
            question=question_of(target),
        )
        if real == "erase":
            return _erasure(step, scene, asked, random)
        return self._addition(step, cluster, unit, asked, random)

    def _addition(
        self, step: Step, cluster: Cluster, unit: str, asked: Bitmap, random: np.random.Generator
    ) -> Pair:
        sha, needs = step.image or "", cluster.needs[unit]
        own = [cutout for cutout in self._cutouts if cutout.label == step.object]
        # An editor that paints from a name needs only a box, which any cut-out can suggest.
        models = own or self._cutouts
        placer = Placer(cluster.scenes[sha], self._images.pixels(sha), asked)
        placed = placer.place([models[int(random.integers(len(models)))]], random)
        labels = {cutout.label for cutout in self._cutouts}
        harmless = {x for x in labels if not why_object_matters(x, needs, cluster.lexicon, True)}
        if placed is None or not harmless:
            return Impossible("there is no room for the object, or nothing else to add")
        cutout, box = placed
        alike = sorted(
            (other for other in self._cutouts if other.label in harmless),
            key=lambda other: abs(np.log(_aspect(other) / _aspect(cutout))),
        )[:_SHAM_SHORTLIST]
        sham = alike[int(random.integers(len(alike)))]
        pasted = {"cutout": cutout.id, "licence": cutout.licence} if own else {}
        other = {"object": sham.label, "cutout": sham.id, "licence": sham.licence}
        return step.model_copy(update={"box": box, **pasted}), _sham(step, box=box, **other)


def _aspect(cutout: Cutout) -> float:
    return cutout.mask.size[0] / cutout.mask.size[1]


def _sham(step: Step, **fields: object) -> Step:
    blank = {"operator": SHAM_OF[step.operator], "object": None, "question": None}
    return step.model_copy(update=blank | fields)


def _erasure(step: Step, scene: Scene, asked: Bitmap, random: np.random.Generator) -> Pair:
    # Outlines are drawn loosely, and a rim that is left would give the object away.
    margin = max(3, max(asked.shape) // 64)
    mask = grow(without_holes(union(instances_of(step.object, scene), asked.shape)), margin)
    if mask.mean() > _LARGEST_ERASURE:
        return Impossible("the object fills too much of the image")
    sham = _moved(mask, grow(asked, margin), random)
    if sham is None:
        return Impossible("there is no room for a sham of the same size")
    real = step.model_copy(update={"mask": encode_mask(mask), "box": bounding_box(mask)})
    return real, _sham(step, mask=encode_mask(sham), box=bounding_box(sham))


def _moved(mask: Bitmap, forbidden: Bitmap, random: np.random.Generator) -> Bitmap | None:
    """The same shapes, each at a place of its own."""
    pieces, numbered = cv2.connectedComponents(mask.astype(np.uint8))
    moved = np.zeros_like(mask)
    for piece in sorted((numbered == n for n in range(1, pieces)), key=lambda p: -p.sum()):
        box = bounding_box(piece)
        outline, taken = piece[box_slices(box)], forbidden | moved
        room = np.subtract(mask.shape, outline.shape) + 1
        corners = random.integers(room, size=(_SHAM_PLACES_TRIED, 2)).tolist()
        places = (box_slices((left, top, *box[2:])) for top, left in corners)
        place = next((own for own in places if not (taken[own] & outline).any()), None)
        if place is None:
            return None
        moved[place] |= outline
    return moved


def _permutation(task: Task) -> Step:
    """Every option moves. From four options up it is no rotation, which MMBench has itself."""
    size = len(task.cluster.units[task.units[0]][0].options)
    for number in count():
        order = seeded_order(range(size), task.random_seed, number)
        shifts = {(origin - place) % size for place, origin in enumerate(order)}
        if 0 not in shifts and (size < 4 or len(shifts) > 1):
            break
    return Step(operator="permute", planner=RULES, order=order)
