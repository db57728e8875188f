"""Builds POPE from annotations."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from vlb.benchmarks.annotations.coco import Absent, Annotation, Coco, CocoImage, image_keys
from vlb.benchmarks.annotations.scenes import box_region
from vlb.benchmarks.core.draft import Draft
from vlb.benchmarks.core.parallel import LazySamples
from vlb.benchmarks.pope.balanced import balanced_questions
from vlb.config.base import OneOrMany
from vlb.config.benchmarks import PhotoBuild
from vlb.errors import VlbError, some_of
from vlb.hashing import seeded_order, seeded_pick
from vlb.language.grammar import UNCOUNTABLE, article, head_of
from vlb.language.objects import COCO_LABELS
from vlb.records import ImagePart, Presence, Region, Sample, TextPart

Question = tuple[str, bool]
"""An object, and whether it is there."""


class PopeBuild(PhotoBuild):
    """POPE, built from photographs. Without annotations they are labelled first."""

    build: Literal["pope"]
    splits: Annotated[
        list[Literal["random", "popular", "adversarial", "balanced"]],
        OneOrMany,
        Field(min_length=1),
    ] = ["random", "popular", "adversarial"]
    """How the absent objects are chosen. `balanced` cannot be answered from the text alone."""
    min_objects: PositiveInt = 3
    """Images with fewer different objects are dropped, and counted."""
    positives: PositiveInt = 3
    """The most questions per image with the answer yes. Each comes with one whose answer is no."""
    frequencies: Literal["file", "sample"] = "file"
    """Count objects in the whole file, or in the sampled images as the original does."""
    crowds: bool = True
    """Whether a crowd region can make an object a positive."""


@dataclass(frozen=True)
class Candidate:
    image: CocoImage
    positives: dict[str, list[Annotation]]
    """Every object that may be asked with the answer yes, in annotation order."""
    absent: Absent
    located: bool

    @cached_property
    def regions(self) -> dict[str, list[Region]]:
        """Made once per image, since every split asks the same positives."""
        placed = self.positives.items() if self.located else ()
        return {label: [box_region(a, self.image) for a in own] for label, own in placed}


class Statistics:
    """How many images show each object and each pair. Ties keep first-seen order."""

    def __init__(self, images: Iterable[CocoImage]) -> None:
        frequency: Counter[str] = Counter()
        self.frequency = frequency
        self.together: dict[str, Counter[str]] = defaultdict(Counter)
        for labels in (image.labels for image in images):
            frequency.update(labels)
            for label in labels:
                self.together[label].update(other for other in labels if other != label)
        self.popular = [label for label, _ in frequency.most_common()]
        self.alphabetical = sorted(frequency)
        self.companions = {
            label: [other for other, _ in counts.most_common()]
            for label, counts in self.together.items()
        }


def build_pope(coco: Coco, settings: PopeBuild) -> Draft:
    coco.require_absences()
    positives = {image.name: _positives(image, settings) for image in coco.images}
    eligible = [i for i in coco.images if len(positives[i.name]) >= settings.min_objects]
    if not eligible:
        raise VlbError(
            f"{coco.path}: none of its {len(coco.images)} images has {settings.min_objects} "
            "different objects; lower min_objects"
        )
    chosen = seeded_order(eligible, "pope", settings.seed, name=lambda i: i.name)[: settings.limit]
    candidates = [
        Candidate(image, positives[image.name], coco.absent_from(image), coco.located)
        for image in chosen
    ]
    statistics = Statistics(coco.images if settings.frequencies == "file" else chosen)
    keys = image_keys(coco.images)
    counts = {"images dropped for too few objects": len(coco.images) - len(eligible)}
    possible = sum(min(len(c.positives), settings.positives) for c in candidates)
    asked: dict[str, list[list[Question]]] = {}
    for split in settings.splits:
        if split == "balanced":
            asked[split] = _balanced(candidates, statistics, settings)
        else:
            asked[split] = [_questions(split, c, statistics, settings) for c in candidates]
        if short := possible - sum(map(len, asked[split])) // 2:
            counts[f"{split} pairs dropped for want of a negative"] = short
    used = [n for n in range(len(candidates)) if any(own[n] for own in asked.values())]
    if not used:
        raise VlbError(
            f"{coco.path}: no question can have the answer no. That takes an object which some "
            "image shows, and which is surely absent from an image that shows another. None is "
            "surely absent beside a wider or narrower name. Only these are shown: "
            f"{some_of(statistics.popular)}. Add images or categories"
        )

    def of_image(number: int) -> list[Sample]:
        candidate = candidates[number]
        key = keys[candidate.image.name]
        return [
            s for split, own in asked.items() for s in _samples(split, candidate, key, own[number])
        ]

    samples = LazySamples(used, of_image)
    clusters = {candidates[n].image.name: candidates[n].image.cluster for n in used}
    return Draft("pope", samples, clusters, coco=coco, counts=counts)


def _positives(image: CocoImage, settings: PopeBuild) -> dict[str, list[Annotation]]:
    smallest = settings.min_area * image.width * image.height
    found: dict[str, list[Annotation]] = {}
    for annotation in image.annotations:
        left_out = annotation.unsure or (annotation.crowd and not settings.crowds)
        if not left_out and annotation.area >= smallest:
            found.setdefault(annotation.label, []).append(annotation)
    return found


def _balanced(
    candidates: list[Candidate], statistics: Statistics, settings: PopeBuild
) -> list[list[Question]]:
    return balanced_questions(
        [c.image.name for c in candidates],
        [list(c.positives)[: settings.positives] for c in candidates],
        [c.image.labels for c in candidates],
        [c.absent for c in candidates],
        statistics.together,
        statistics.frequency,
        settings.seed,
    )


def _questions(
    split: str, candidate: Candidate, statistics: Statistics, settings: PopeBuild
) -> list[Question]:
    taken = set(candidate.absent.may_show)
    verified = candidate.image.complete_for
    pool = statistics.alphabetical if verified is None else sorted(verified)
    questions: list[Question] = []
    for positive in list(candidate.positives)[: settings.positives]:
        ranking = {
            "random": [],
            "popular": statistics.popular,
            "adversarial": statistics.companions.get(positive, []),
        }[split]
        unused = (label for label in ranking if label not in taken)
        negative = next(filter(candidate.image.lists_every, unused), None)
        if negative is None:
            free = [label for label in pool if label not in taken]
            if not free:
                break
            negative = seeded_pick(free, settings.seed, split, candidate.image.name, positive)
        taken.add(negative)
        questions += [(positive, True), (negative, False)]
    return questions


@cache
def _question(label: str) -> TextPart:
    # COCO's objects keep the wording of the published POPE, 'a broccoli' included.
    is_mass = head_of(label) in UNCOUNTABLE and label not in COCO_LABELS
    return TextPart(text=f"Is there {'any' if is_mass else article(label)} {label} in the image?")


@cache
def _presence(label: str) -> Presence:
    return Presence(object=label)


def _samples(split: str, candidate: Candidate, key: str, asked: list[Question]) -> list[Sample]:
    image = candidate.image
    picture = ImagePart(image=image.name)
    return [
        Sample(
            id=f"{split}/{key}/{label}",
            kind="yes_no",
            subset=split,
            cluster=image.cluster,
            unit=f"{split}/{key}/{label}",
            parts=[picture, _question(label)],
            answers=["yes" if present else "no"],
            meta={"object": label},
            rests_on=_presence(label),
            regions=candidate.regions.get(label, []),
        )
        for label, present in asked
    ]
