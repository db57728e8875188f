import numpy as np
import pytest
from support.samples import sample

from vlb.benchmarks.demon import official as demon
from vlb.benchmarks.mme import Mme
from vlb.benchmarks.pope import Pope
from vlb.registry import BENCHMARKS
from vlb.scoring.guessing import best_fixed_accuracy
from vlb.scoring.items import Said, item_of, items_of
from vlb.scoring.table import Scorer


def test_official_parsers_keep_their_flaws():
    assert [
        Pope.official(None, reply) for reply in ("NO", "No!", "It isn't", "", "It is not.")
    ] == ["yes"] * 4 + ["no"]
    assert [Mme.official(None, reply) for reply in ("Nothing", "Well, yes")] == ["no", None]
    digits = sample(answer="E", options=list("0123456"))
    assert demon.read_reply(item_of(digits), "the answer is 4") == "A"
    assert demon.rouge_l("The cat is on the red mat.", "The cat sat on the mat.") == pytest.approx(
        0.72727, abs=1e-5
    )
    assert demon.rouge_l("a", "a a a a") == pytest.approx(1)


def rows_of(protocol, *seeds):
    """Each seed is a list of (sample, reply)."""
    scorer = Scorer("b", BENCHMARKS[protocol], "careful", [s for s, _ in seeds[0]])
    summaries = [
        scorer.summary(
            [scorer.outcome(item_of(s), r if isinstance(r, Said) else Said(r)) for s, r in seed]
        )
        for seed in seeds
    ]
    return {
        row.metric: row for row in scorer.rows("m", "v", "all", summaries) if row.subset == "all"
    }


def test_a_worked_confusion_matrix_in_which_unreadable_is_wrong():
    refusal = Said("no", "refused")
    said = [
        ("yes", "yes"),
        ("yes", "yes"),
        ("yes", "no"),
        ("yes", "hm"),
        ("no", "no"),
        ("no", "no"),
        ("no", "no"),
        ("no", refusal),
    ]
    rows = rows_of("pope", [(sample(answer=a, name=str(n)), r) for n, (a, r) in enumerate(said)])
    expected = {
        "accuracy": 5 / 8,
        "precision": 2 / 3,
        "recall": 1 / 2,
        "f1": 4 / 7,
        "yes_ratio": 2 / 8,
        "unreadable": 2 / 8,
        "refused": 1 / 8,
    }
    assert {name: row.value for name, row in rows.items()} == pytest.approx(expected)


def test_seeds_give_a_mean_and_a_standard_deviation():
    samples = [sample(name=str(n)) for n in range(4)]
    seeds = [
        list(zip(samples, ["yes"] * right + ["no"] * (4 - right), strict=True))
        for right in (1, 2, 3)
    ]
    row = rows_of("pope", *seeds)["accuracy"]
    assert (row.value, row.sd, row.n) == (0.5, 0.25, 4)


def test_repeating_an_image_s_questions_does_not_narrow_the_interval():
    def interval(copies):
        pairs = [
            (sample(name=f"{n}/{c}", cluster=str(n)), "yes" if n % 3 else "no")
            for n in range(30)
            for c in range(copies)
        ]
        row = rows_of("pope", pairs)["accuracy"]
        return row.ci_low, row.ci_high

    assert interval(10) == pytest.approx(interval(1))
    # Wilson's interval for 20 of 30 is 0.488 to 0.808; Student's quantile widens it a little.
    assert interval(1) == pytest.approx((0.488, 0.808), abs=0.012)


def test_one_image_gives_no_interval_and_no_yes_gives_no_precision():
    rows = rows_of("pope", [(sample(name=str(n), cluster="one"), "no") for n in range(5)])
    assert (rows["accuracy"].ci_low, rows["precision"].value) == (None, None)


def test_intervals_cover_the_truth_with_correlated_questions():
    random, covered = np.random.default_rng(0), 0
    samples = [sample(name=f"{n}/{q}", cluster=str(n)) for n in range(40) for q in range(6)]
    for _ in range(400):
        right = random.random(240) < np.repeat(random.beta(1.6, 0.4, 40), 6)
        row = rows_of(
            "pope", list(zip(samples, np.where(right, "yes", "no").tolist(), strict=True))
        )["accuracy"]
        covered += row.ci_low <= 0.8 <= row.ci_high
    assert 0.93 <= covered / 400 <= 0.98


def test_text_that_rouge_score_cannot_see_is_not_scored_zero():
    rows = rows_of("generic", [(sample(answer="кошка"), "Кошка")])
    assert ("rouge_l" in rows, rows["exact_match"].value) == (False, 1)


def test_caption_metrics_match_pycocoevalcap():
    cases = {
        "a red bus parked outside": ["a red bus on a street", "a bus parked outside"],
        "Two dogs in the snow.": ["two dogs play in snow", "dogs running in the snow"],
    }
    rows = rows_of(
        "captions",
        [
            (sample(answer=None, name=reply, answers=answers), reply)
            for reply, answers in cases.items()
        ],
    )
    assert [rows[m].value for m in ("cider", "bleu_2", "rouge_l_coco")] == pytest.approx(
        [3.67931, 0.93541, 0.85353], abs=1e-5
    )
    # rouge-score: 4 words in common of 5 and 4, then 4 of 5 and 5.
    assert rows["rouge_l"].value == pytest.approx((8 / 9 + 4 / 5) / 2)


def test_guessing_is_what_the_best_fixed_answer_gets_under_the_benchmark_s_tolerance():
    answers = ["2010", "2011", "2012", "2013", "7", "7", "Yes", "Yes", "Yes", "No"]
    items = items_of(sample("What?", answer, str(n)) for n, answer in enumerate(answers))
    # Any of the years is within 5% of all four, and a question's wording shows that it wants a yes.
    assert best_fixed_accuracy(items, BENCHMARKS["chartqa"]) == pytest.approx((4 + 3) / 10)
