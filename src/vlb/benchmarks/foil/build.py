"""Builds FOIL from COCO: pairs, splits, substitution and mining."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from vlb.benchmarks.annotations.coco import Coco, CocoImage, image_keys
from vlb.benchmarks.annotations.fields import Id
from vlb.benchmarks.annotations.scenes import box_region
from vlb.benchmarks.core.draft import Draft
from vlb.benchmarks.core.parallel import LazySamples
from vlb.benchmarks.foil.balancing import NgramScorer, TextScorer, balance
from vlb.benchmarks.foil.settings import FoilBuild
from vlb.benchmarks.foil.substitution import Slot, Swaps, slots_in, split_pairs
from vlb.benchmarks.foil.tasks import FoilPair, foil_samples
from vlb.errors import VlbError
from vlb.grouping import group_by
from vlb.hashing import seeded_order, seeded_pick
from vlb.language.grammar import plural, words
from vlb.progress import track
from vlb.records import ImagePart

Miner = Callable[[str, Sequence[Sequence[str]]], list[list[float]]]
"""How well each caption of each group fits the named image."""


@dataclass(slots=True)
class _Caption:
    """A caption with the foils that one split allows it."""

    image: CocoImage
    id: Id
    foils: list[tuple[Slot, str]]

    def texts(self) -> list[str]:
        return [slot.filled(foil) for slot, foil in self.foils]


Choice = tuple[_Caption, int]


def build_foil(
    coco: Coco, settings: FoilBuild, miner: Miner | None, filters: Sequence[TextScorer]
) -> Draft:
    coco.require_absences()
    swaps = split_pairs(coco.supercategories, settings.seed)
    work: dict[str, list[_Caption]] = {split: [] for split in settings.splits}
    used = dropped = 0
    for image in seeded_order(coco.images, "foil", settings.seed, name=lambda image: image.name):
        if used == settings.limit:
            break
        found = list(
            _captions(coco, image, {split: swaps[split] for split in work}, settings.min_area)
        )
        used, dropped = used + bool(found), dropped + (not found)
        for split, caption in found:
            work[split].append(caption)
    counts = {"images dropped for want of a word to swap": dropped}
    chosen: dict[str, list[Choice]] = {}
    for split, captions in work.items():
        if split == "balanced":
            chosen[split] = _balanced(coco, captions, filters)
            counts["captions filtered out of balanced"] = len(captions) - len(chosen[split])
        else:
            chosen[split] = _mined(captions, miner) if miner else _picked(captions, settings.seed)
        if not chosen[split]:
            raise VlbError(f"{coco.path}: no caption gives a foil for the split '{split}'")
    keys, vocabulary = image_keys(coco.images), sorted(swaps["balanced"])
    samples = LazySamples(
        [(split, *choice) for split, own in chosen.items() for choice in own],
        lambda item: foil_samples(
            _pair(item[0], keys, item[1], item[2]), settings.tasks, vocabulary
        ),
    )
    clusters = {c.image.name: c.image.cluster for own in chosen.values() for c, _ in own}
    return Draft("foil", samples, clusters, coco=coco, counts=counts, vocabulary=vocabulary)


def _captions(
    coco: Coco, image: CocoImage, swaps: dict[str, Swaps], min_area: float
) -> Iterator[tuple[str, _Caption]]:
    smallest = min_area * image.width * image.height
    targets = {a.label for a in image.annotations if not a.unsure and a.area >= smallest}
    forms = {form for target in targets for form in (target, plural(target))}
    likely = [
        (own_id, text) for own_id, text in image.captions if not forms.isdisjoint(words(text))
    ]
    slots = [(own_id, list(slots_in(text, targets, coco.lexicon))) for own_id, text in likely]
    absent = coco.absent_from(image) if any(own for _, own in slots) else ()
    for split, allowed in swaps.items():
        for caption_id, own in slots:
            options = ((slot, foil) for slot in own for foil in allowed.get(slot.target, ()))
            if foils := [
                (slot, foil) for slot, foil in options if foil in absent and slot.takes(foil)
            ]:
                yield split, _Caption(image, caption_id, foils)


def _picked(captions: list[_Caption], seed: int) -> list[Choice]:
    return [(c, seeded_pick(range(len(c.foils)), seed, c.image.name, c.id)) for c in captions]


def _mined(captions: list[_Caption], miner: Miner) -> list[Choice]:
    chosen = []
    for name, own in track(group_by(captions, lambda c: c.image.name).items(), "mine"):
        scores = miner(name, [caption.texts() for caption in own])
        chosen += [(caption, s.index(max(s))) for caption, s in zip(own, scores, strict=True)]
    return chosen


def _balanced(coco: Coco, captions: list[_Caption], filters: Sequence[TextScorer]) -> list[Choice]:
    ngrams = NgramScorer(text for image in coco.images for _, text in image.captions)
    groups = [[caption.foils[0][0].caption, *caption.texts()] for caption in captions]
    return [
        (captions[number], position - 1)
        for number, position in balance(groups, ngrams, filters).items()
    ]


def _pair(split: str, keys: dict[str, str], caption: _Caption, choice: int) -> FoilPair:
    (slot, foil), image = caption.foils[choice], caption.image
    return FoilPair(
        id=f"{split}/{keys[image.name]}/{caption.id}/{slot.target}-{foil}",
        split=split,
        image=ImagePart(image=image.name),
        cluster=image.cluster,
        caption=slot.caption,
        foil_caption=slot.filled(foil),
        target_word=slot.target,
        foil_word=foil,
        regions=[box_region(a, image) for a in image.annotations if a.label == slot.target],
    )
