"""Builds the questions of `build: vqa` from annotations."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vlb.benchmarks.annotations.coco import Coco, CocoImage, image_keys
from vlb.benchmarks.annotations.scenes import Frame, box_region, scene_of
from vlb.benchmarks.core.draft import Draft
from vlb.benchmarks.core.sources import Photographs
from vlb.benchmarks.vqa.balancing import Balancer, unbalanced
from vlb.benchmarks.vqa.facts import FACTS
from vlb.benchmarks.vqa.objects import Objects
from vlb.benchmarks.vqa.questions import Question
from vlb.benchmarks.vqa.settings import Split, VqaBuild
from vlb.errors import VlbError, located
from vlb.grouping import group_by
from vlb.hashing import seeded_order
from vlb.records import DEALT_WITH, LETTERS, Count, ImagePart, Sample, TextPart
from vlb.store.pixels import normalise

LEVEL = "level"
"""The key in a sample's `groups`."""
_UNBALANCED = "Its answers are not balanced, so the text alone may predict them."
_Asked = tuple[Split, Question]


def build_vqa(photographs: Photographs, settings: VqaBuild) -> Draft:
    """The whole file is balanced before `limit` is applied, so a limit changes no question."""
    coco = photographs.coco
    if not coco.located:
        raise VlbError(f"{coco.path}: its objects have no boxes, which these questions need")
    asked, counts = _questions(coco, settings)
    by_image = group_by(asked, lambda pair: pair[1].fact.image.name)
    with_questions = (image for image in coco.images if image.name in by_image)
    chosen = seeded_order(with_questions, "vqa", settings.seed, name=lambda image: image.name)
    chosen = chosen[: settings.limit]
    with_relations = [i for i in chosen if "relation" in dict(by_image[i.name])]
    turned = set(_turned(with_relations, photographs, settings.annotation_frame))
    keys, samples = image_keys(coco.images), []
    for image in chosen:
        for split, question in by_image[image.name]:
            if split == "relation" and image.name in turned:
                counts["relation questions dropped for an EXIF turn"] += 1
            else:
                samples.append(_sample(split, question, keys[image.name]))
    clusters = {sample.images[0].image: sample.cluster for sample in samples}
    per_split = Counter(sample.subset for sample in samples)
    kept = {f"{split} questions": per_split[split] for split in settings.splits}
    notes = [] if settings.balanced else [_UNBALANCED]
    if absent := set(map(str, settings.levels)) - {sample.groups[LEVEL] for sample in samples}:
        notes.append(
            f"It has no question of level {' or '.join(sorted(absent))}: its photographs give none "
            "that is clear and balanced. 'build: drawn' makes any number at any level."
        )
    return Draft(
        "vqa", samples, clusters, coco=coco, counts=kept | counts, notes=notes, shuffled=True
    )


def _questions(coco: Coco, settings: VqaBuild) -> tuple[list[_Asked], Counter[str]]:
    """Also how many were dropped. Levels are chosen first, since a level hints at a count."""
    scenes = [Objects(image, settings.min_area) for image in coco.images]
    ask = Balancer(coco, scenes, settings).questions
    asked: list[_Asked] = []
    dropped: Counter[str] = Counter()
    for split in dict.fromkeys(settings.splits):
        facts = [f for scene in scenes for f in FACTS[split](scene) if f.level in settings.levels]
        kept = ask(split, facts) if settings.balanced else unbalanced(facts, settings.seed)
        questions = sorted(kept, key=lambda question: question.topic)
        asked += [(split, question) for question in questions]
        # A count of 0 has no annotations, and was not among the facts.
        if unmatched := len(facts) - sum(bool(q.fact.annotations) for q in questions):
            dropped[f"{split} questions dropped for balance"] = unmatched
    if not asked and dropped:
        raise VlbError(
            f"{coco.path}: its {len(coco.images)} images are too few to balance the answers; "
            f"add images, or set 'balanced: false' to keep {dropped.total()} questions as they are"
        )
    if not asked:
        raise VlbError(
            f"{coco.path}: in none of its {len(coco.images)} images are the objects clear enough "
            "for a question; check 'splits', 'levels' and 'min_area'"
        )
    return asked, dropped


def _turned(images: Sequence[CocoImage], photographs: Photographs, frame: Frame) -> Iterator[str]:
    """The names of those annotated before an EXIF turn, whose left is not the viewer's."""
    by_name = {image.name: image for image in images}
    for file in photographs.images(list(by_name)) if photographs.images else ():
        with located(file.where):
            stored, image = normalise(file.data), by_name[file.name]
        if stored.turn is not None:
            upright = scene_of(photographs.coco, image, "", stored, frame).regions
            if [r.box for r in upright] != [box_region(a, image).box for a in image.annotations]:
                yield file.name


def _sample(split: Split, question: Question, key: str) -> Sample:
    fact, image = question.fact, question.fact.image
    name = f"{split}/{key}/{'+'.join(question.topic)}"
    meta = {"object": fact.basis.object} if isinstance(fact.basis, Count) else {}
    return Sample(
        id=name,
        kind="choice",
        subset=split,
        cluster=image.cluster,
        unit=name,
        parts=[ImagePart(image=image.name), TextPart(text=question.text)],
        options=list(question.options),
        answers=[LETTERS[question.options.index(question.answer)]],
        meta=meta | ({DEALT_WITH: question.dealt_with} if question.dealt_with else {}),
        groups={LEVEL: str(fact.level)},
        rests_on=fact.basis,
        regions=[box_region(annotation, image) for annotation in fact.annotations],
    )
