"""The leak test against a sealed half or a second draw."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.leaks import answers_to
from support.project import rows
from support.samples import config_of, sample

from vlb import api
from vlb.errors import VlbError
from vlb.leaks.contract import Case
from vlb.leaks.held_out import SealedHalf, SecondDraw
from vlb.leaks.sign_flips import sign_flip_p
from vlb.scoring.items import Said
from vlb.workflow.sealing import draw_halves


@given(st.lists(st.integers(-9, 9), max_size=8))
def test_the_p_is_that_of_all_signs(differences):
    sums = [np.dot(signs, differences) for signs in product((1, -1), repeat=len(differences))]
    assert sign_flip_p(differences) == pytest.approx(np.mean(np.array(sums) >= sum(differences)))


def sealed_row(samples, key, reply_to, level=0.05):
    draw = draw_halves(samples, bytes([key]))
    public, private = (
        answers_to(
            [each for each in samples if (each.cluster in draw.public_clusters) == is_public],
            lambda item, is_public=is_public: reply_to(item, is_public),
        )
        for is_public in (True, False)
    )
    return SealedHalf().run(Case("m", public, held_out=private, pairs=draw.pairs, level=level))


def test_uneven_images_raise_no_more_alarms_than_the_level_and_a_leak_is_measured():
    random = np.random.default_rng(0)
    samples = [
        sample("Who?", f"name{image}x{n}", f"{image}/{n}", cluster=str(image))
        for image in range(40)
        for n in range(random.integers(1, 9))
    ]
    is_easy = random.random(40) < 0.6

    def honest(item, is_public):
        return item.answers[0] if is_easy[int(item.cluster)] else "nobody"

    assert np.mean([sealed_row(samples, key, honest).p <= 0.05 for key in range(60)]) <= 0.1
    row = sealed_row(samples, 0, lambda item, seen: item.answers[0] if seen else honest(item, seen))
    assert (row.observed, row.p < 0.01) == (1, True)
    assert row.leak_free_low < is_easy.mean() < row.leak_free_high
    failing = sealed_row(
        samples, 0, lambda item, seen: honest(item, seen) if seen else Said("", "error")
    )
    assert (failing.verdict, failing.p) == ("too few images", None)
    few = [each for each in samples if int(each.cluster) < 10]
    assert sealed_row(few, 0, honest, level=0.025).detectable is None


def draw(picture, count=200):
    return [
        sample("Who?", "Ann", str(n), sha=picture * 64, groups={"level": str(n % 2)})
        for n in range(count)
    ]


PUBLIC, FRESH = draw("a"), draw("b")


def second_draw_row(is_right_on_public, is_right_on_fresh, fresh=FRESH):
    public, held_out = (
        answers_to(side, lambda item, right=right: "Ann" if right(int(item.id)) else "Bob")
        for side, right in ((PUBLIC, is_right_on_public), (fresh, is_right_on_fresh))
    )
    return SecondDraw().run(Case("m", public, held_out=held_out, is_second_draw=True))


def test_a_lead_counts_for_more_at_a_level_that_the_model_cannot_solve():
    """At level 0 each draw has 20 right that the other has wrong. Level 1 is never solved."""

    def public(number):
        return number % 2 == 0 and number >= 40

    def fresh(number):
        return number % 2 == 0 and not 40 <= number < 80

    on_hard = second_draw_row(lambda n: public(n) or (n % 2 and n < 16), fresh)
    on_easy = second_draw_row(lambda n: public(n) or (n % 2 == 0 and n < 16), fresh)
    assert on_hard.statistic == on_easy.statistic == pytest.approx(0.04)
    assert on_hard.p < 0.01 < 0.1 < on_easy.p
    assert ("scores hide its lead" in on_hard.note, on_easy.note) == (True, "")
    assert on_hard.leak_free == pytest.approx(0.4)


def test_the_leak_that_it_says_it_would_find_is_found():
    random = np.random.default_rng(0)

    def row_with(share):
        return second_draw_row(
            lambda _: random.random() < 0.5 + share / 2, lambda _: random.random() < 0.5
        )

    stated = row_with(0).detectable
    found, half_found = (
        np.mean([row_with(share).p <= 0.05 for _ in range(40)]) for share in (stated, stated / 2)
    )
    assert half_found < 0.7 <= found


def test_time_outs_on_the_public_side_s_wrong_replies_are_no_leak():
    def slow_when_wrong(item):
        return "Ann" if int(item.id) % 4 < 2 else Said("", "error")

    fresh = answers_to(FRESH, lambda item: "Ann" if int(item.id) % 8 < 4 else "Bob")
    case = Case("m", answers_to(PUBLIC, slow_when_wrong), held_out=fresh, is_second_draw=True)
    row = SecondDraw().run(case)
    assert (row.observed, row.expected, row.missing, row.p > 0.4) == (1, 0.5, 100, True)


def test_a_draw_that_repeats_the_suspect_gives_no_fresh_score():
    row = second_draw_row(bool, bool, fresh=PUBLIC)
    assert (row.verdict, row.leak_free) == ("no test applies", None)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "has the same questions; give it another 'seed'"),
        ({"seed": 1, "levels": [9]}, "'levels' differs"),
        ({"seed": 1, "prompt": {"system": "Guess."}}, "'prompt' differs"),
    ],
)
def test_two_draws_may_differ_only_by_chance(keys, message):
    drawn = {"build": "drawn"}
    with pytest.raises(VlbError, match=message):
        config_of(benchmarks={"a": drawn, "b": drawn | keys}, leak_tests={"a": "b"})


def test_a_model_that_learnt_one_draw_is_found_by_another(project, tmp_path):
    drawn = {"build": "drawn", "questions": 24, "kinds": ["count"], "levels": [1, 2]}
    api.build(tmp_path / "seen", **drawn)
    learnt = {
        np.asarray(picture).tobytes(): each.answers[0]
        for each, (picture, _) in api.prompts(tmp_path / "seen")
    }

    def script(call):
        is_crammer = call.body["model"] == "crammer"
        return learnt.get(call.pixels[0].tobytes(), "99") if is_crammer else "3"

    project.server.script = script
    project.config = {
        "benchmarks": {"public": drawn, "fresh": drawn | {"seed": 1}},
        "models": {name: project.server.settings(model=name) for name in ("crammer", "honest")},
        "leak_tests": {"public": "fresh"},
    }
    said = " ".join(project.run().split())
    crammer, honest = rows(project.results / "leaks.csv", edit="all")
    assert (crammer["test"], crammer["verdict"]) == ("second draw", "evidence of leakage")
    assert (crammer["observed"], crammer["leak_free"]) == ("1", "0")
    assert honest["verdict"] == "no evidence"
    assert "crammer scores 100.0% on 'public', and 0.0% (0.0 to 15.1) on the held-out" in said
