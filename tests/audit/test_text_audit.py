"""The text-only audit, what the report makes of it, and scores on other references."""

import random

import pytest
from PIL import Image
from support.project import rows
from support.samples import sample

from vlb.audit.text import rows as audit
from vlb.audit.text.changes import WordChanges
from vlb.audit.text.rows import ADDS, ADDS_NOTHING, audit_text
from vlb.recipes import Recipe
from vlb.records import BenchmarkInfo, Depiction, History, TextPart
from vlb.registry import BENCHMARKS
from vlb.report.results import Results
from vlb.report.text_findings import text_findings
from vlb.scoring import analysis
from vlb.scoring.comparisons import OTHER_REFERENCES, corrected
from vlb.scoring.items import Said, items_of
from vlb.scoring.outcomes import OutcomeTable
from vlb.scoring.table import Scorer

LABELS = "dog cat car bus cup fork kite clock vase bed".split()
ACCEPTED = History(recipe="r", seed=0, attempt=1, status="accepted")


def balanced(images=40):
    """Each object is asked as often with yes as with no, as in POPE's balanced split."""
    draw, samples = random.Random(0), []
    for pair in range(images // 2):
        for place, label in enumerate(draw.sample(LABELS, 6)):
            for side in (0, 1):
                answer, image = ("yes", "no")[(place + side) % 2], f"{pair}-{side}"
                question = f"Is there a {label} in the image?"
                samples.append(sample(question, answer, f"{image}/{label}", cluster=image))
    return samples


def with_context(samples, context):
    texts = (TextPart(text=f"{context(s)} {s.text}") for s in samples)
    return [
        s.model_copy(update={"parts": [text], "variant": ACCEPTED})
        for s, text in zip(samples, texts, strict=True)
    ]


def first_release_l3(samples):
    """It named the present objects, but for the one asked about."""

    def context(asked):
        present = (s for s in samples if s.cluster == asked.cluster and s.answers == ["yes"])
        names = [s.id.partition("/")[2] for s in present if s is not asked]
        return f"The scene includes {' '.join(names)}."

    return with_context(samples, context)


def findings(text_audit=(), comparisons=()):
    info = BenchmarkInfo(protocol="generic")
    results = Results("b", info, [], [], comparisons, [], [], 40, None, text_audit=text_audit)
    return " ".join(finding.text for finding in text_findings(results))


def test_counting_the_named_objects_is_flagged_and_chatter_is_not():
    samples, draw = balanced(), random.Random(1)
    chatter = with_context(samples, lambda _: f"Think of a {draw.choice(LABELS)}.")
    table = audit_text(samples, {"L3": first_release_l3(samples), "chatter": chatter})
    original, old, harmless = table
    assert (original.accuracy, original.chance, original.cue) == (0.5, 0.5, "guess")
    assert (old.accuracy, old.gain, old.cue, old.verdict) == (1, 0.5, "form", ADDS)
    assert harmless.verdict == ADDS_NOTHING
    assert "L3 (relevant context added) gives answers away. Its text alone gets 100.0%" in findings(
        table
    )
    assert "chatter" not in findings(table)


def test_the_company_that_an_object_keeps_is_flagged():
    def context(asked):
        """Each object is named as often with yes as with no, so only the pair tells."""
        is_first_half = LABELS.index(asked.id.partition("/")[2]) < 5
        return (
            "A pizza is here." if is_first_half == (asked.answers == ["yes"]) else "A tv is here."
        )

    samples = balanced()
    _, row = audit_text(samples, {"r": with_context(samples, context)})
    assert (row.cue, row.verdict) == ("company", ADDS)


def test_a_word_that_only_one_image_s_questions_share_teaches_nothing():
    draw = random.Random(0)
    answers = [draw.choice(["yes", "no"]) for _ in range(60)]
    samples = [
        sample(f"Is it w{image}?", answer, f"{image}/{n}", cluster=str(image))
        for image, answer in enumerate(answers)
        for n in range(4)
    ]
    (row,) = audit_text(samples)
    assert row.unselected < 0.65


@pytest.mark.parametrize("tell", ["place", "length", "text", "echo", None])
def test_what_tells_a_choice(tell):
    draw, samples = random.Random(0), []
    for n in range(80):
        right = 2 if tell == "place" else draw.randrange(4)
        options = [f"w{draw.randrange(1000, 9999)} thing" for _ in range(4)]
        question = f"Is it {options[right]}?" if tell == "echo" else "What is it?"
        options[right] += f" w{n}" * (tell == "length")
        options[right] = options[right].replace("thing", "other" if tell == "text" else "thing")
        samples.append(sample(question, "ABCD"[right], str(n), options=options))
    (row,) = audit_text(samples)
    assert (row.accuracy, row.chance) == (1 if tell else 0.25, 0.25)


def test_open_answers_are_audited_only_where_they_repeat():
    pairs = [("How many?", "2"), ("What colour?", "Red.")] * 20
    (row,) = audit_text(sample(q, a, str(n)) for n, (q, a) in enumerate(pairs))
    assert (row.accuracy, row.chance) == (1, 0.5)
    assert audit_text(sample("Describe it.", f"scene {n}", str(n)) for n in range(40)) == []


def test_few_images_are_not_audited_and_many_are_sampled(monkeypatch):
    assert audit_text(balanced(images=10)) == []
    monkeypatch.setattr(audit, "MOST_ANSWERS", 300)
    samples = balanced(images=60)
    (row,) = audit_text(samples)
    assert (row.n, row.images) == (150, 25)
    assert audit_text(samples[::-1])[0].unselected == pytest.approx(row.unselected, abs=0.02)


def test_one_answer_throughout_and_empty_text_are_no_error():
    (row,) = audit_text(sample("", "yes", str(n)) for n in range(30))
    assert row.accuracy == 1


def test_words_are_counted_as_removed_and_added():
    original, changes = sample("Is there a dog in the image?"), WordChanges()
    replaced = sample("Is there a dog in this photo?", variant=ACCEPTED)
    (led_in,) = with_context([original], lambda _: "Tell me:")
    changes.count([(original, replaced), (original, led_in), (original, original)])
    assert changes == WordChanges(variants=2, before=14, removed=2, added=4, only_added_to=1)


@pytest.mark.parametrize("references", [["a dog on grass"], ["a brown dog lies in a field"]])
def test_a_score_on_other_references_has_no_p_value(references):
    history = ACCEPTED.model_copy(update={"recipe": "V1"})
    originals = [
        sample("Describe it.", "a dog on grass", str(n), rests_on=Depiction()) for n in range(4)
    ]
    edited = [s.model_copy(update={"answers": references, "variant": history}) for s in originals]
    items = list(items_of([*originals, *edited]))
    scorer = Scorer("b", BENCHMARKS["captions"], "careful", items)
    table = OutcomeTable.of(scorer, items, {"m": [Said("a dog")] * 8}, [Recipe.parse("V1")], [0])
    compared = corrected(analysis.against_originals(table, "m", analysis.measure(table, "m")))
    is_unlike = references != originals[0].answers
    assert {(row.p_adjusted is None, row.warning == OTHER_REFERENCES) for row in compared} == {
        (is_unlike, is_unlike)
    }
    assert ("V1 (object added) cannot be compared" in findings(comparisons=compared)) == is_unlike


def test_a_run_reports_the_audit(project):
    picture = next((project.folder / "shapes/images").iterdir())
    questions = project.folder / "questions.csv"
    lines = ["image,question,answer"]
    for asked in balanced(images=24):
        name = f"{asked.cluster}.png"
        with Image.open(picture) as image:
            image.putpixel((0, 0), (int(asked.cluster[:-2]), int(asked.cluster[-1]), 0))
            image.save(project.folder / name)
        lines.append(f"{name},{asked.text},{asked.answers[0]}")
    questions.write_text("\n".join(lines))
    project.config["benchmarks"] = {"b": {"format": "csv", "path": questions.name}}
    project.config["variants"] = ["L3"]
    project.run()
    table = rows(project.results / "text_audit/b.csv")
    assert [(row["variant"], row["verdict"]) for row in table] == [
        ("original", ""),
        ("L3", ADDS_NOTHING),
    ]
    summary = " ".join((project.results / "summary.txt").read_text().split())
    assert "The text alone does not predict the yes/no answers" in summary
    assert rows(project.results / "tables/b-words.csv")[0]["percent that only add words"] == "100"
    assert len(rows(project.results / "tables/b-text-audit.csv")) == 2


def test_a_capital_that_gives_the_answer_away_is_flagged():
    samples = balanced()
    capitals = with_context(samples, lambda s: "Look." if s.answers == ["yes"] else "look.")
    _, found = audit_text(samples, {"capitals": capitals})
    assert (found.accuracy, found.verdict) == (1, ADDS)
