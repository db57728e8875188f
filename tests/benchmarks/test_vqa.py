"""`build: vqa`, and the operators on its samples."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from support.project import lines, rows, vlb
from support.samples import built, sample
from support.shapes import LABELS

from vlb.audit.text.rows import audit_text
from vlb.benchmarks.annotations.coco import Annotation, Coco, CocoImage, read_coco
from vlb.benchmarks.core.sources import Photographs
from vlb.benchmarks.core.standalone import settings_from
from vlb.benchmarks.vqa.build import build_vqa
from vlb.benchmarks.vqa.facts import FACTS
from vlb.benchmarks.vqa.objects import Objects
from vlb.errors import VlbError
from vlb.grouping import group_by
from vlb.language.coco_words import SUPERCATEGORIES
from vlb.language.objects import lexicon_for
from vlb.operators.guards.dependence import dependence_of
from vlb.operators.guards.topics import may_change_with_a_border
from vlb.operators.mirror import why_not_mirrored
from vlb.records import Count, LargerArea, Relation

FAMILIES = {label: family for family, labels in SUPERCATEGORIES.items() for label in labels}


def thing(label, x, y, width=20, height=20, fill=0.8, crowd=False, unsure=False):
    box = (x, y, width, height)
    return Annotation(str(box), label, box, fill * width * height, crowd, [], None, unsure)


def image_of(*things, name="1"):
    return CocoImage(name, f"{name}.jpg", 200, 200, annotations=list(things))


def facts(split, *things):
    return list(FACTS[split](Objects(image_of(*things), min_area=0.006)))


def build(images, **keys):
    coco = Coco(Path("instances.json"), images, FAMILIES, model_labelled=False, located=True)
    settings = settings_from({"build": "vqa", "dataset": "demo", "levels": [1, 2, 3], **keys})
    return build_vqa(Photographs(coco, images=None), settings).samples


DOG, CAT = thing("dog", 20, 90), thing("cat", 150, 90)
CLUTTER = [thing("book", 10 * n, 5, 4, 4) for n in range(7)]


def test_clear_objects_settle_each_kind():
    assert [f.basis for f in facts("count", DOG, thing("dog", 90, 90))] == [
        Count(object="dog", number=2)
    ]
    assert [f.basis for f in facts("relation", CAT, DOG)] == [
        Relation(object="dog", direction="left", reference="cat")
    ]
    assert [f.basis for f in facts("relation", DOG, thing("kite", 25, 10))] == [
        Relation(object="kite", direction="above", reference="dog")
    ]
    assert [f.basis for f in facts("size", DOG, thing("cat", 90, 90, 50, 50))] == [
        LargerArea(object="cat", smaller="dog")
    ]


@pytest.mark.parametrize(
    ("label", "others"),
    [
        ("dog", [thing("dog", 90, 20, crowd=True)]),
        ("dog", [thing("dog", 90, 20, unsure=True)]),
        ("dog", [thing("dog", 90, 20, 5, 5)]),
        ("dog", [thing("dog", 0, 20, 10, 60)]),
        ("dog", [thing("dog", 22, 92, 28, 28)]),
        ("dog", [thing("cat", 21, 90, 28, 28, unsure=True)]),
        ("dog", [thing("tv", 10, 80, 60, 60)]),
        ("dog", CLUTTER),
        ("cow", [thing("horse", 90, 20)]),
        ("apple", []),
        ("person", [thing("person", 0, 20, 70, 30)]),
    ],
    ids="crowd unsure speck sliver hidden renamed depicted clutter look-alike lumped limb".split(),
)
def test_a_doubtful_number_is_not_asked(label, others):
    counted = facts("count", thing(label, 20, 90, 28, 28), *others)
    assert label not in [fact.basis.object for fact in counted]


@pytest.mark.parametrize(
    "things",
    [
        [DOG, thing("cat", 42, 90)],
        [thing("dog", 20, 90, 150, 40), thing("cat", 130, 100)],
        [DOG, thing("cat", 90, 90), thing("dog", 150, 90)],
        [thing("cow", 20, 90), thing("cat", 90, 90), thing("horse", 150, 90, 5, 5)],
    ],
    ids=["close", "within", "on both sides", "look-alike on the other side"],
)
def test_a_doubtful_direction_is_not_asked(things):
    assert facts("relation", *things) == []


@pytest.mark.parametrize(
    "things",
    [
        [thing("dog", 20, 20, 50, 50), thing("cat", 90, 90, 40, 40)],
        [thing("dog", 20, 20, 50, 50, fill=1), thing("cat", 90, 90, 30, 30, fill=1)],
        [thing("dog", 20, 20, 50, 50), thing("cat", 90, 90, 60, 60, fill=0.2)],
        [thing("dog", 20, 20, 50, 50), *(thing("cat", x, 120, 30, 30) for x in (20, 70, 120))],
    ],
    ids=["close", "boxes alone", "the smaller spreads wider", "the smaller are many"],
)
def test_a_doubtful_size_is_not_asked(things):
    assert facts("size", *things) == []


def test_instances_margin_and_clutter_each_raise_the_level():
    def level(*things):
        (fact,) = facts("relation", *things)
        return fact.level

    near, second = thing("cat", 70, 90), thing("cat", 150, 60)
    assert level(DOG, CAT) == 1
    assert [level(DOG, near), level(DOG, CAT, second), level(DOG, CAT, *CLUTTER)] == [2, 2, 2]
    assert level(DOG, near, *CLUTTER) == 3


things = st.builds(
    thing,
    st.sampled_from(["dog", "kite", "clock", "fork"]),
    *[st.integers(5, 130)] * 2,
    *[st.integers(18, 60)] * 2,
)


@given(st.lists(st.lists(things, max_size=4), min_size=6, max_size=15), st.integers(0, 9))
def test_answers_are_true_of_the_boxes_and_balanced(scenes, seed):
    always = [[DOG, CAT]]
    images = [image_of(*scene, name=str(n)) for n, scene in enumerate(scenes + always)]
    samples = build(images, seed=seed)
    for one in samples:
        image = next(image for image in images if image.name == one.cluster)
        by_label = group_by(image.annotations, lambda annotation: annotation.label)
        (answer,) = one.answer_texts
        if one.subset == "count":
            assert int(answer) == len(by_label.get(one.meta["object"], []))
        elif one.subset == "size":
            assert answer == max(one.options, key=lambda x: sum(a.area for a in by_label[x]))
        else:
            named = sorted((x for x in by_label if f"the {x}" in one.text), key=one.text.index)
            axis = int(answer in ("above", "below"))
            first, second = (by_label[x][0].bbox for x in named)
            offset = first[axis] - second[axis] + (first[axis + 2] - second[axis + 2]) / 2
            assert (offset < 0) == (answer in ("above", "to the left"))
    assert_balanced(samples)


def assert_balanced(samples):
    for (subset, size), alike in group_by(samples, lambda s: (s.subset, len(s.options))).items():
        letters = [sum(s.answers == [letter] for s in alike) for letter in "ABCD"[:size]]
        assert max(letters) - min(letters) <= (subset == "relation")
    counts = [s for s in samples if s.subset == "count"]
    for (_, *options), alike in group_by(counts, lambda s: (s.text, *sorted(s.options))).items():
        right = Counter(s.answer_texts[0] for s in alike)
        assert right == dict.fromkeys(options, len(alike) / len(options))
    said = Counter(s.answer_texts[0] for s in samples if s.subset == "relation")
    assert said["above"] == said["below"]
    assert abs(said["to the left"] - said["to the right"]) <= 1


def test_real_annotations_give_a_hundred_balanced_questions_of_each_kind(data):
    images = read_coco(data / "coco_annotations/instances_mixed.json", outlines=False).images
    samples = build(images)
    sizes = Counter(s.subset for s in samples)
    assert min(sizes[split] for split in ("count", "relation", "size")) >= 100
    assert_balanced(samples)
    long = [s.options for s in samples if len(s.options) > 2]
    assert sum(options == sorted(options) for options in long) < len(long) / 3
    limited = build(images, limit=20)
    assert len({s.cluster for s in limited}) == 20
    assert limited == samples[: len(limited)]
    harder = build(images, levels=[2, 3])
    assert {s.groups["level"] for s in harder} == {"2", "3"}
    assert_balanced(harder)


@pytest.mark.parametrize("split", ["count", "relation", "size"])
def test_the_audit_finds_nothing_in_the_text_of_real_builds(data, split):
    images = read_coco(data / "coco_annotations/instances_mixed.json", outlines=False).images
    (row,) = audit_text(build(images, splits=[split]))
    assert row.accuracy == pytest.approx(row.chance, abs=0.04)
    if split == "count":
        (row,) = audit_text(build(images, splits=[split], balanced=False))
        assert row.accuracy > row.chance + 0.1


def test_nothing_is_asked_of_an_object_whose_annotations_may_be_incomplete():
    image = image_of(DOG, CAT)
    partial = replace(image, complete_for=frozenset({"cat"}))
    assert {s.subset for s in build([image], balanced=False)} >= {"count", "relation"}
    assert [s.meta["object"] for s in build([partial], balanced=False)] == ["cat"]


def test_a_set_that_gives_no_question_says_what_to_change():
    with pytest.raises(VlbError, match=r"too few to balance.*'balanced: false' to keep 1 "):
        build([image_of(DOG)])
    assert [s.answer_texts for s in build([image_of(DOG)], balanced=False)] == [["1"]]
    with pytest.raises(VlbError, match="in none of its 1 images"):
        build([image_of(*CLUTTER)])


def test_a_table_of_objects_is_refused(shapes):
    with pytest.raises(VlbError, match="need boxes"):
        settings_from({"build": "vqa", "images": shapes.images, "objects": shapes.captions})


@pytest.mark.parametrize(("frame", "is_asked"), [("upright", True), ("stored", False)])
def test_no_direction_is_asked_of_boxes_drawn_before_a_turn(shapes, workspace, frame, is_asked):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    Image.open(shapes.images / "0000.png").copy().save(shapes.images / "0000.png", exif=exif)
    clusters, _ = built(shapes.settings(build="vqa", annotation_frame=frame), workspace)
    asked = {s.cluster for c in clusters for s in c.samples if s.subset == "relation"}
    assert ("0000.png" in asked, "0001.png" in asked) == (is_asked, True)


def test_the_command_builds_it_and_scores_show_each_level(shapes, tmp_path):
    out, answers, table = (tmp_path / name for name in ("built", "answers.jsonl", "metrics.csv"))
    shapes.change(lambda content: content["annotations"][0].update(bbox=[75, 10, 20, 20]))
    vlb("build", "vqa", "--instances", shapes.instances, "--out", out)
    samples = lines(out / "samples.jsonl")
    replies = (
        {"id": s["id"], "reply": s["answers"][0] if s["groups"]["level"] == "1" else "?"}
        for s in samples
    )
    answers.write_text("\n".join(map(json.dumps, replies)))
    vlb("score", out, answers, "--out", table)
    accuracy = {r["subset"]: float(r["value"]) for r in rows(table) if r["metric"] == "accuracy"}
    assert (accuracy["level=1"], accuracy["level=2"]) == (1, 0)
    assert "relation" in accuracy


def test_declared_samples_are_taken_at_their_word():
    def dependence(text, options, basis):
        return dependence_of([sample(text, "A", options=options, rests_on=basis)], lexicon_for())

    question = "Which takes up more of the image?"
    larger = LargerArea(object="dog", smaller="cat")
    for basis, may_change in ((None, True), (larger, False)):
        asked = sample(question, "A", options=["dog", "cat"], rests_on=basis)
        assert may_change_with_a_border([asked]) == may_change
    size = dependence(question, ["dog", "cat"], larger)
    assert (size.understood, size.labels) == (True, {"dog", "cat"})
    assert size.present == ({"dog"}, {"cat"})
    none = dependence("How many dogs?", ["0", "1"], Count(object="dog", number=0))
    assert (none.counts, none.labels, none.present) == (True, {"dog"}, ())


@pytest.fixture
def bench(bench, shapes, workspace):
    bench.clusters, _ = built(shapes.settings(build="vqa", limit=2, balanced=False), workspace)
    return bench


def seen_answer(one, pixels):
    """Found from the squares' colours alone."""

    def places(label):
        return np.nonzero((pixels == (250, LABELS.index(label) * 15, 0)).all(axis=2))

    if one.subset == "count":
        return str(round(len(places(one.meta["object"])[0]) / 400))
    named = re.search(r"see the (\w+) relative to the (\w+)", one.text).groups()
    down, across = np.subtract(*(np.mean(places(label), axis=1) for label in named))
    if "above" in one.options:
        return "above" if down < 0 else "below"
    return "to the left" if across < 0 else "to the right"


@pytest.mark.parametrize("recipe", ["V1", "V2", "V3", "permute", "L4", "mirror", "mirror_sham"])
def test_variants_have_the_answer_that_their_pixels_show(bench, recipe):
    variants, _ = bench.make(recipe)
    accepted = [one for one in variants if one.variant.status == "accepted"]
    assert {one.subset for one in accepted} >= {
        "relation",
        *(() if "mirror" in recipe else ["count"]),
    }
    for one in accepted:
        assert one.answer_texts == [seen_answer(one, bench.pixels(one))]


def test_mirror_and_its_sham_share_a_picture_and_differ_in_their_answer(bench):
    originals = [one for cluster in bench.clusters for one in cluster.samples]
    triples = zip(originals, bench.make("mirror")[0], bench.make("mirror_sham")[0], strict=True)
    for old, new, sham in triples:
        is_sideways = "to the left" in old.options and "clock" not in old.text
        assert [x.variant.status == "accepted" for x in (new, sham)] == [is_sideways] * 2
        if is_sideways:
            assert np.array_equal(bench.pixels(new), bench.pixels(old)[:, ::-1])
            assert new.image_hashes == sham.image_hashes
            assert (new.text, new.options, sham.options) == (old.text, old.options, old.options)
            assert sham.answers == old.answers != new.answers
            assert new.regions[0].box[0] == 160 - 20 - old.regions[0].box[0]
            for one in (new, sham):
                assert one.basis.direction in one.answer_texts[0]
                assert one.text.index(one.basis.object) < one.text.index(one.basis.reference)


@pytest.mark.parametrize(
    ("text", "fields", "reason"),
    [
        ("Where is the dog from the hot dog?", {}, None),
        ("Where is the dog from the hot dog?", {"rests_on": None}, "declares no"),
        ("Where is the dog from the hot dog sign?", {}, "writing"),
        ("Where is the dog from the hot dog in her hand?", {}, "body's own"),
        ("Where is the red dog from the hot dog?", {}, "change places"),
        ("Where is the dog from the hot dog?", {"options": ["left", "behind"]}, "opposite side"),
    ],
)
def test_mirror_declines_what_a_flip_may_not_reverse(text, fields, reason):
    basis = Relation(object="dog", direction="left", reference="hot dog")
    one = sample(text, "A", **{"options": ["left", "right"], "rests_on": basis} | fields)
    assert reason in why_not_mirrored(one) if reason else why_not_mirrored(one) is None


def test_the_demo_s_photographs_have_questions_to_mirror(workspace):
    settings = settings_from({"build": "vqa", "dataset": "demo", "limit": 2})
    clusters, _ = built(settings, workspace)
    assert any(why_not_mirrored(s) is None for cluster in clusters for s in cluster.samples)
