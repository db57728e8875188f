"""Ranges of ranks, doubted labels and checkpoints, from scores alone."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support.samples import config_of, sample

from vlb.audit.review.drawing import drawn_labels
from vlb.registry import BENCHMARKS
from vlb.scoring.analysis import measure
from vlb.scoring.checkpoints import against_best_earlier
from vlb.scoring.doubts import doubted_labels
from vlb.scoring.estimates import share_of
from vlb.scoring.items import Said, items_of
from vlb.scoring.outcomes import OutcomeTable
from vlb.scoring.paired import difference, is_significant
from vlb.scoring.ranks import _critical_value, _noise, rank_ranges, ranks
from vlb.scoring.table import Scorer


def accuracy(right, per_image=1):
    return share_of(np.arange(len(right)) // per_image, right, len(right) // per_image)


def first(count, of=200):
    return accuracy(np.arange(of) < count)


def test_clear_gaps_give_single_ranks_and_close_scores_share_a_range():
    scores = [first(count) for count in (120, 190, 121, 40, 120)]
    assert rank_ranges(scores) == [(3, 2, 4), (1, 1, 1), (2, 2, 4), (5, 5, 5), (3, 2, 4)]
    assert rank_ranges(scores, higher_is_better=False)[1:4] == [(5, 5, 5), (4, 2, 4), (1, 1, 1)]


def test_for_independent_models_the_bar_is_tukey_s():
    bar = _critical_value(_noise(np.eye(10), degrees=30), np.full((10, 10), 2**0.5))
    assert bar * 2**0.5 == pytest.approx(stats.studentized_range.ppf(0.95, 10, 30), rel=0.02)


def test_two_models_are_ranked_apart_just_when_their_comparison_is_beyond_noise():
    random, seen = np.random.default_rng(0), set()
    for images in (4, 6, 10, 40) * 25:
        pair = [accuracy(random.random(images * 3) < skill, 3) for skill in (0.8, 0.5)]
        seen.add(is_apart := is_significant(difference(*pair).p))
        assert all((low == high) == is_apart for _, low, high in rank_ranges(pair))
    assert seen == {True, False}


def test_equal_models_are_seldom_ranked_apart_though_an_image_s_answers_are_alike():
    random = np.random.default_rng(0)

    def is_wrong():
        right = random.random((5, 60, 8)) < random.choice([0.2, 0.9], (5, 60, 1))
        found = rank_ranges([accuracy(own.ravel(), 8) for own in right])
        return any((low, high) != (1, 5) for _, low, high in found)

    assert 0.01 <= np.mean([is_wrong() for _ in range(200)]) <= 0.08


def test_a_lead_that_missing_answers_could_explain_is_not_claimed():
    ahead, behind = first(980, of=1000), first(960, of=1000)
    assert rank_ranges([ahead, behind]) == [(1, 1, 1), (2, 2, 2)]
    assert rank_ranges([replace(ahead, missing=30), behind]) == [(1, 1, 2), (2, 1, 2)]


def test_a_score_without_an_interval_could_have_any_rank():
    lone = first(100)
    lone.replicates[1] = np.nan
    assert rank_ranges([first(190), lone, first(20)]) == [(1, 1, 2), (2, 1, 3), (3, 2, 3)]


def measured(replies):
    """The label is always A. A letter is a reply, `?` an unreadable one and `!` a failure."""
    count = len(next(iter(replies.values())))
    options = ["cat", "dog", "cow", "hen"]
    samples = list(items_of(sample("What?", "A", str(n), options=options) for n in range(count)))
    said = {m: [Said(x, "error" if x == "!" else "ok") for x in own] for m, own in replies.items()}
    table = OutcomeTable.of(Scorer("b", BENCHMARKS["generic"], "careful", samples), samples, said)
    return table, {model: measure(table, model) for model in table.models}


def right(count, rest="B"):
    return ("A" * count).ljust(100, rest)


def test_models_that_lack_answers_have_no_rank_and_take_none_from_others():
    replies = {"low": right(50), "failed": right(94, "!"), "mute": right(49, "?"), "top": right(90)}
    found = [(r.model, r.rank_low, r.rank_high) for r in ranks("b", measured(replies)[1])]
    assert found == [("top", 1, 1), ("low", 2, 2)]


def test_a_label_is_doubted_where_the_better_models_agree_on_another_answer():
    good = {"one": "ABBBB", "two": "ABBCA", "three": "ABADA"}
    replies = {model: own + "A" * 40 for model, own in good.items()}
    replies |= {f"guesser {n}": "DAAAA" + "ABCDBCDBCD" * 4 for n in range(4)}
    table, measurements = measured(replies)
    ranked = list(ranks("b", measurements))
    found = [
        (row.id, row.label, row.other_answer, row.for_label, row.for_other)
        for row in doubted_labels(table, ranked)
    ]
    assert found == [("1", "A. cat", "B. dog", 4, 3), ("2", "A. cat", "B. dog", 5, 2)]
    assert doubted_labels(table, [row for row in ranked if row.model in ("one", "two")]) == []


def test_doubted_labels_are_drawn_first_and_mixed_with_a_random_draw():
    keys = {str(n): f"key {n}" for n in range(100)}
    at_random = drawn_labels(keys, 10, 0, [])
    doubted = [name for name in keys if keys[name] not in at_random][:4]
    chosen = [keys[name] for name in doubted]
    drawn = drawn_labels(keys, 10, 0, ["gone", *doubted])
    assert set(drawn) == {*chosen, *at_random[:6]}
    assert drawn[:4] != chosen
    assert set(drawn_labels(keys, 2, 0, doubted)) == set(chosen[:2])


def test_a_checkpoint_meets_the_best_earlier_one_of_its_own_series():
    places = {"c": ("x", 30), "a": ("x", 0), "b": ("x", 20), "d": ("x", 40), "other": ("y", 10)}
    config = config_of(
        models={
            name: {"backend": "openai", "model": name, "series": series, "step": step}
            for name, (series, step) in places.items()
        }
    )
    scores = {"a": 50, "b": 80, "c": 70, "d": 75, "other": 99}
    _, measurements = measured({model: right(count) for model, count in scores.items()})
    rows = list(against_best_earlier("b", measurements, config.earlier_checkpoints))
    assert [row.model + row.against_model for row in rows] == ["ba", "cb", "db"]
    assert [row.p_adjusted / row.p for row in rows] == pytest.approx([1, 2, 3])
    assert rows[-1].p < 0.05 < rows[-1].p_adjusted
    assert config.superseded == {"a", "b", "c"}
