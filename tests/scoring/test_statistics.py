"""Paired differences, on worked examples and in simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.samples import sample

from vlb.recipes import Recipe
from vlb.records import History
from vlb.registry import BENCHMARKS
from vlb.scoring import analysis as analyses
from vlb.scoring.estimates import share_of
from vlb.scoring.items import Said, items_of
from vlb.scoring.outcomes import OutcomeTable
from vlb.scoring.paired import difference, holm
from vlb.scoring.table import Scorer


def accuracy(right):
    """Of a table of images by questions."""
    images, questions = right.shape
    return share_of(np.repeat(range(images), questions), right.ravel(), images)


def test_a_difference_is_the_paired_t_test_on_the_images_means():
    first, second = np.random.default_rng(0).random((2, 200, 6)) < [[[0.8]], [[0.76]]]
    found = difference(accuracy(first), accuracy(second))
    expected = stats.ttest_rel(first.mean(axis=1), second.mean(axis=1))
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()), abs=1e-4)
    assert found.p == pytest.approx(expected.pvalue, rel=0.03)


def test_equal_models_are_rarely_called_different_and_the_detectable_gap_is_found():
    random = np.random.default_rng(0)

    def trial(gap):
        ease = random.uniform(0.3, 0.9, (60, 1)) + random.uniform(-0.1, 0.1, (2, 60, 1))
        first, second = random.random((2, 60, 6)) < ease - [[[0]], [[gap]]]
        return difference(accuracy(first), accuracy(second))

    equal = [trial(0) for _ in range(1500)]
    assert 0.03 <= np.mean([found.p <= 0.05 for found in equal]) <= 0.06
    detectable = np.mean([found.detectable for found in equal])
    assert np.mean([trial(detectable).p <= 0.05 for _ in range(500)]) == pytest.approx(
        0.8, abs=0.06
    )


def test_three_images_prove_nothing_however_they_agree():
    right, wrong = accuracy(np.ones((3, 50))), accuracy(np.zeros((3, 50)))
    assert difference(right, wrong).p == 0.25
    assert difference(right, right).high == 1
    assert difference(accuracy(np.ones((1, 5))), accuracy(np.zeros((1, 5)))).p is None


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, None, 0.03, 0.005]) == pytest.approx([0.03, 0.06, None, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), max_size=8))
def test_holm_lies_between_no_correction_and_bonferroni_s(values):
    assert all(p <= q <= min(1, p * len(values)) for p, q in zip(values, holm(values), strict=True))


def analysed(replies, recipes, baseline=None):
    """Each sample's answer is yes. A letter stands for one sample's reply, or for its status."""

    def items(recipe, statuses):
        known = {"a": "accepted", "f": "fallback"}
        histories = (
            recipe and History(recipe=recipe, seed=0, attempt=1, status=known[x]) for x in statuses
        )
        return list(items_of(sample(name=str(n), variant=h) for n, h in enumerate(histories)))

    def speaker(script):
        return lambda item: Said({"y": "yes", "n": "no"}[script[item.variant[0]][int(item.id)]])

    samples = items(None, "aaaa")
    for name, statuses in recipes.items():
        samples += items(name, statuses)
    said = {model: map(speaker(script), samples) for model, script in replies.items()}
    scorer = Scorer("b", BENCHMARKS["generic"], "careful", samples)
    return Analysis(
        OutcomeTable.of(scorer, samples, said, [*map(Recipe.parse, recipes)], [0]), baseline
    )


class Analysis:
    """Every function of a table of outcomes, as the stage calls them."""

    def __init__(self, table, baseline=None):
        self.table = table
        self.measured = {model: analyses.measure(table, model) for model in table.models}
        self.comparisons = [
            *(
                c
                for m, own in self.measured.items()
                for c in analyses.against_originals(table, m, own)
            ),
            *analyses.between_models("b", self.measured, baseline),
        ]

    def robustness(self, model):
        return list(analyses.robustness(self.table, model, self.measured[model]))

    def metrics(self, model):
        return self.measured[model].rows


def test_scopes_flips_levels_and_the_share_always_right():
    script = {"original": "yyyn", "V1": "nyyy", "V2": "yyyn", "L4": "nnyn"}
    analysis = analysed({"m": script}, {"V1": "aafa", "V2": "ffff", "L4": "aaaa"})
    found = {
        (r.variant, r.scope): (
            r.value,
            r.against_value,
            r.right_to_wrong,
            r.wrong_to_right,
            r.warning,
        )
        for r in analysis.comparisons
    }
    assert found["V1", "all"] == (0.75, 0.75, 1, 1, "too few images")
    assert found["V1", "accepted"][:2] == pytest.approx((2 / 3, 2 / 3))
    # With no accepted variant, V2 gets no score, and so gives no level of difficulty either.
    assert not any(variant == "V2" for variant, _ in found)
    assert {r.variant: r.value for r in analysis.robustness("m") if r.scope == "all"} == {
        "difficulty=1": 0.5,
        "every": 0.25,
    }


def test_models_meet_each_other_or_only_the_baseline():
    replies = {
        name: {"original": said} for name, said in zip("abc", ("yyyy", "yynn", "ynnn"), strict=True)
    }
    pairs = [
        [(r.model, r.against_model, r.difference) for r in analysed(replies, {}, b).comparisons]
        for b in (None, "b")
    ]
    assert len(pairs[0]) == 3
    assert pairs[1] == [("a", "b", 0.5), ("c", "b", -0.25)]


@pytest.mark.parametrize("order", [("blind", "L3+blind"), ("L3+blind", "blind")])
def test_a_context_is_compared_with_the_bare_question_blind(order):
    script = {"original": "yyyy", "blind": "nnny", "L3+blind": "yyny"}
    found = analysed({"m": script}, dict.fromkeys(order, "aaaa")).comparisons
    assert [(r.variant, r.difference) for r in found if r.against_variant == "blind"] == [
        ("L3+blind", 0.5)
    ]


def paired(originals, edited, reply, recipe, shams=None, protocol="generic"):
    variants = {recipe: edited} | ({f"{recipe}_sham": shams} if shams else {})
    samples = list(originals)
    for name, own in variants.items():
        history = History(recipe=name, seed=0, attempt=1, status="accepted")
        samples += [each.model_copy(update={"variant": history}) for each in own]
    items = list(items_of(samples))
    scorer = Scorer("b", BENCHMARKS[protocol], "careful", items)
    recipes = [*map(Recipe.parse, variants)]
    return Analysis(OutcomeTable.of(scorer, items, {"m": map(reply, items)}, recipes, [0]))


def test_the_unchanged_half_of_a_pair_does_not_dilute_a_counterfactual():
    def pairs(first):
        return [
            sample(name=f"{n}/{k}", unit=str(n), cluster=str(n), answer=answer)
            for n in range(4)
            for k, answer in enumerate((first, "no"))
        ]

    def stale(item):
        return Said("yes" if item.id.endswith("0") else "no")

    (row,) = paired(pairs("yes"), pairs("no"), stale, "erase", pairs("yes"), "mme").comparisons
    assert (row.value, row.difference, row.n) == (0, -1, 4)
