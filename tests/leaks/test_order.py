"""The leak test of option order. bench/leak_test.py has the full simulations."""

from collections import defaultdict
from itertools import permutations

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.leaks import rows_of
from support.project import write_lines
from support.samples import chat_of, noise, sample
from support.server import likely

from vlb import api
from vlb.benchmarks.core.circular import link_rotations, with_rotations
from vlb.benchmarks.core.option_order import require_shuffled
from vlb.config.prompt import Prompt
from vlb.errors import VlbError
from vlb.inference.answering import predict
from vlb.inference.extraction import extract
from vlb.leaks.order import Stratum, dealt_totals, p_of
from vlb.leaks.verdicts import leak_questions
from vlb.records import DEALT_WITH, ROTATED, BenchmarkInfo, ImagePart, Prediction, TextPart
from vlb.registry import BENCHMARKS
from vlb.report.leak_finding import leak_text
from vlb.scoring.items import Said, items_of
from vlb.store.benchmark import Benchmark

SIZE = 120
KNOWS = np.random.default_rng(1).random(SIZE) < 0.6


def words(random, count=4):
    """In no rotation of the alphabet, as the test would leave such a list out."""
    while True:
        drawn = [
            "".join(random.choice([*"bcdfgklmp"], random.integers(4, 9))) for _ in range(count)
        ]
        if not any(drawn[n:] + drawn[:n] == sorted(drawn) for n in range(count)):
            return drawn


def quiz(first_is_right=0.25, arrange=list, size=SIZE):
    random, others = np.random.default_rng(0), (1 - first_is_right) / 3
    letters = random.choice([*"ABCD"], size, p=[first_is_right, others, others, others]).tolist()
    return [
        sample("Which?", letter, str(n), options=arrange(words(random)))
        for n, letter in enumerate(letters)
    ]


def likes_a(item):
    return item.answers[0] if KNOWS[int(item.id.partition("/")[0]) % SIZE] else "A"


def memoriser(questions, every=1):
    letters = {each.id: each.answers[0] for each in questions[::every]}
    return lambda item: letters.get(item.id) or likes_a(item)


def is_moved(item):
    return bool(item.variant[1])


def asked(questions, is_shuffled=False):
    return {each.id for each in leak_questions(questions, is_shuffled)}


@pytest.mark.parametrize(
    "options", [["2 cones", "1 cone", "no cones"], ["tin", "gold", "Other Answers"]]
)
def test_counts_down_to_none_and_catch_alls_keep_their_order(options):
    assert not asked([sample("Which?", "A", options=options)])


def test_a_model_that_has_grown_weaker_since_its_first_replies_is_not_accused():
    def weaker_now(item):
        return likes_a(item) if item.variant[0] == ROTATED else item.answers[0]

    [row] = rows_of(quiz(), m=weaker_now)
    assert (row.verdict, row.observed < 0.8) == ("no evidence", True)


def test_a_hard_subset_that_is_rich_in_the_favourite_letter_is_no_leak():
    hard = [each.model_copy(update={"subset": "hard"}) for each in quiz(0.9, size=2 * SIZE)[SIZE:]]
    [row] = rows_of(
        [*quiz(0.05), *hard], m=lambda item: "A" if item.subset == "hard" else item.answers[0]
    )
    assert (row.verdict, row.p) == ("no evidence", 1)
    assert row.ci_low < row.ci_high


@pytest.mark.parametrize(
    ("text", "meta"),
    [
        ("Is the dog awake or asleep?", {}),
        (
            "Awake or asleep?\nA. It is awake\nB. It is asleep",
            {"options_in_text": "lettered"},
        ),
    ],
)
def test_options_that_the_question_names_are_left_out(text, meta):
    for wording, kept in ((text, set()), (text.replace(" or asleep", ""), {"q"})):
        question = sample(wording, "A", "q", options=["It is awake", "It is asleep"], meta=meta)
        assert asked([question]) == kept


@pytest.mark.parametrize(
    ("text", "options", "is_named"),
    [
        ("Is he smiling or not?", ["smiling", "not smiling"], True),
        ("Is it the dog or the hot dog?", ["dog", "hot dog"], True),
        ("Is it the cat or the owl?", ["a cat", "an owl"], True),
        ("Which is larger, the cat or the owl?", ["cat", "owl", "They are equal"], True),
        ("这是猫还是狗", ["猫", "狗"], True),
        ("Which category is the bowl in?", ["cat", "owl"], False),
        ("What is chasing the cat?", ["cat", "owl"], False),
    ],
)
def test_options_are_named_in_many_ways(text, options, is_named):
    assert asked([sample(text, "A", "q", options=options)]) == (set() if is_named else {"q"})


@pytest.mark.parametrize("method", ["generate", "options"])
def test_a_hosted_model_s_old_reply_is_not_compared_with_new_rotations(server, workspace, method):
    question = sample("Which?", "A", sha=noise(workspace), options=["owl", "bat", "cow"])
    how = BenchmarkInfo(protocol="seed"), Prompt(method=method)
    server.script = lambda _: "A" if method == "generate" else likely(A=0.9)
    predict([question], *how, chat_of(server.settings(), workspace))
    server.script = lambda _: "B" if method == "generate" else likely(B=0.9)
    for _ in range(2):
        samples = [question, *leak_questions([question], False)]
        predictions = predict(samples, *how, chat_of(server.settings(), workspace))
        assert ([each.reply for each in predictions], len(server.calls)) == ([*"ABBB"], 4)


def test_nor_are_a_hosted_model_s_old_extractions_used(server, workspace):
    question = sample("Which?", "A", sha=noise(workspace), options=["owl", "bat", "cow"])
    published, *_ = leak_questions([question], False)
    chat = chat_of(server.settings(), workspace)
    unread = [Prediction(id=question.id, variant=ROTATED, reply="Hard to say")]
    for shown, letter in ((question, "A"), (published, "B")):
        server.script = lambda _, letter=letter: letter
        (found,) = extract(zip(items_of([shown]), unread, strict=True), BENCHMARKS["seed"], chat)
        assert found.answer == letter


def test_a_server_that_fails_on_the_rotations_accuses_nobody():
    def fails_later(item):
        return Said("", "error") if is_moved(item) and int(item.id) % 2 else likes_a(item)

    [row] = rows_of(quiz(), m=fails_later)
    assert (row.verdict, row.questions) == ("no evidence", SIZE // 2)


@pytest.mark.parametrize(
    "options",
    [
        ["$900", "$1,200", "$10,000"],
        ["two", "three", "four"],
        ["2, 5", "2, 7", "3, 1"],
        ["Monday", "Friday", "Sunday"],
        ["It increases", "It decreases", "It stays the same"],
        ["Three rings are present", "Four rings are present", "Five rings are present"],
        ["north of the hut", "east of the hut", "south of the hut"],
        ["ant", "bee", "cow", "doe"],
        ["A", "B", "C"],
        ["Point A", "Point B", "Point C"],
        ["cat", "dog", "nan"],
        ["cat", "dog", "All of the above"],
        ["cat", "dog", "Cannot be determined"],
        ["cat", "dog", "Both A and B"],
    ],
)
def test_options_with_a_natural_order_are_left_out(options):
    odd = sample("Which?", "A", "odd", options=options)
    assert asked([odd, *quiz()]) == {str(n) for n in range(SIZE)}


@pytest.mark.parametrize(
    "text", ["Which?\nA. {}\nB. {}\nC. {}\nGive the letter.", "Which? Options: A: {}, B: {}, C: {}"]
)
@settings(max_examples=25)
@given(
    st.lists(
        st.text("bBx ", min_size=1, max_size=4).map(str.strip).filter(bool),
        min_size=3,
        max_size=3,
        unique=True,
    )
)
def test_options_in_the_question_move_within_its_own_layout_or_not_at_all(text, options):
    for shown in (options, ["owl", "bat", "cow"]):
        parts = [ImagePart(image="a.png"), TextPart(text=text.format(*shown))]
        question = sample(
            answer="A", options=shown, parts=parts, meta={"options_in_text": "lettered"}
        )
        rotations = list(leak_questions([question], False))
        for rotation in rotations:
            assert rotation.text == text.format(*rotation.options)
            assert rotation.answer_texts == question.answer_texts
    assert [rotation.answers for rotation in rotations] == [["A"], ["B"], ["C"]]


def test_it_is_said_when_the_source_publishes_its_rotations():
    ours = list(with_rotations(quiz()))
    numbers = (int(each.id.partition("/")[0]) + 10**6 * each.rotation for each in ours)
    theirs = link_rotations(
        [
            each.model_copy(update={"id": str(number), "unit": str(number), "meta": {}})
            for each, number in zip(ours, numbers, strict=True)
        ]
    )
    [added], [published] = (rows_of(each, m=likes_a) for each in (ours, theirs))
    assert (added.note, added.questions, published.questions) == ("", SIZE, SIZE)
    assert "publishes its rotations too" in published.note


def test_memorised_letters_are_evidence_only_where_the_options_were_shuffled():
    questions = quiz()
    models = {"honest": likes_a, "guilty": memoriser(questions, every=3)}
    (_, sign), (honest, proof) = (
        rows_of(questions, None, each, **models) for each in (False, True)
    )
    assert [row.verdict for row in (honest, sign, proof)] == [
        "no evidence",
        "suspicious",
        "evidence of leakage",
    ]
    assert honest.ci_low < 0 < honest.ci_high
    assert proof.p_adjusted == 2 * proof.p
    for row in (sign, proof):
        points = 100 * (row.observed - row.in_all_orders)
        lead = f"The published order of the options raises guilty's score by {points:.1f} "
        assert leak_text(row).startswith(lead)
        assert leak_text(row).count(". ") == 1
    assert "a position bias could also explain it" in leak_text(sign)
    assert "the answers' words and not their letters" in leak_text(honest)


def test_a_favourite_letter_that_is_often_right_is_not_suspicious():
    (row,) = rows_of(quiz(first_is_right=0.55), m=likes_a)
    assert row.verdict == "no evidence"
    (row,) = rows_of(with_letters(lambda n: "AAAB"[n % 4]), m=lambda _: "A")
    assert "raises m's score by 50.0 points" in leak_text(row)
    assert "position bias could explain 50.0. That is no evidence" in leak_text(row)


def test_subsets_of_one_question_hide_a_leak_only_where_nothing_was_shuffled():
    questions = [each.model_copy(update={"subset": each.id}) for each in quiz()]
    (blind,), (seeing,) = (
        rows_of(questions, None, x, m=memoriser(questions)) for x in (False, True)
    )
    assert (blind.p, seeing.verdict) == (1, "evidence of leakage")


def test_an_answer_that_a_reviewer_moved_is_not_taken_for_shuffled():
    first, second = quiz(size=2)
    corrected = second.model_copy(update={"meta": {"answers_before_review": ["B"]}})
    assert asked([first, corrected], True) == {first.id}


def test_a_sorted_benchmark_is_told_that_no_test_applies_and_how_to_test():
    [row] = rows_of(quiz(arrange=sorted), m=likes_a)
    assert row.verdict == "no test applies"
    assert "natural order, or cannot be moved. To test it, set 'shuffled: true'" in leak_text(row)


def test_numbers_and_recurring_lists_count_only_where_shuffled_and_a_copy_never():
    random = np.random.default_rng(0)
    counts = [
        sample("How many?", "A", f"n{n}", options=random.permutation([*"012"]).tolist())
        for n in range(5)
    ]
    moods = [
        sample(
            "Mood?", "A", f"m{n}", options=[f"{mood} {noun}" for mood in ("sad", "wild", "cosy")]
        )
        for n, noun in enumerate(words(random, 9))
    ]
    copy = counts[0].model_copy(update={"id": "copy"})
    assert asked([*counts, *moods]) == {"m0"}
    assert asked([*counts, *moods, copy], True) == {each.id for each in (*counts, *moods)}


def test_a_matched_set_s_letters_are_dealt_as_its_builder_dealt_them():
    """The model is right only if "left" comes first, so a set's two questions go together."""
    questions = [
        sample("Where?", letter, f"{n}{letter}", options=options, meta={DEALT_WITH: str(n)})
        for n in range(10)
        for options in [["left", "right"] if n < 7 else ["right", "left"]]
        for letter in "AB"
    ]

    def likes_left_first(item):
        return item.answers[0] if item.options[0] == "left" else "no idea"

    (row,) = rows_of(questions, is_shuffled=True, m=likes_left_first)
    assert row.p == pytest.approx(176 / 1024, abs=0.015)


def test_the_vqa_builder_records_how_it_shuffled(data, tmp_path):
    api.build(tmp_path / "b", build="vqa", instances=data / "coco/instances.json")
    built, letters = Benchmark(tmp_path / "b"), defaultdict(list)
    for each in built.samples():
        letters[each.meta[DEALT_WITH]] += each.answers
    assert built.info().shuffled
    assert all(len(set(own)) == len(own) for own in letters.values())
    assert max(map(len, letters.values())) > 1


def with_letters(letter_of, subset_of=lambda n: "all"):
    return [
        each.model_copy(update={"answers": [letter_of(n)], "subset": subset_of(n)})
        for n, each in enumerate(quiz())
    ]


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        (with_letters(lambda n: "ABACAD"[n % 6]), "A is right for 60 of the 120 questions with 4"),
        (with_letters(lambda n: "ABCD"[n % 4], lambda n: "wxyz"[n % 4]), "4 options in 'w'"),
        (quiz(arrange=sorted), "sorted by alphabet"),
        (quiz(arrange=lambda _: ["100", "20", "9", "8"]), "sorted by number"),
        ([x for x in quiz(size=20) for _ in range(3)], "on one image share their letter"),
        ([sample()], "no multiple-choice question"),
    ],
)
def test_shuffled_is_refused_where_the_table_contradicts_it(questions, message):
    with pytest.raises(VlbError, match=message):
        require_shuffled(questions)


def test_a_table_that_was_shuffled_may_say_so(tmp_path):
    random = np.random.default_rng(0)
    for name, letters in (("fair", "ABCD"), ("unfair", "A")):
        table = [
            {"question": f"{n}?", "answer": random.choice([*letters])}
            | dict(zip("ABCD", random.permutation(["one", "two", "six", "ten"]), strict=True))
            for n in range(60)
        ]
        write_lines(tmp_path / f"{name}.jsonl", table)
    api.build(tmp_path / "b", format="jsonl", path=tmp_path / "fair.jsonl", shuffled=True)
    assert Benchmark(tmp_path / "b").info().shuffled
    pinned = [sample("?", "A", str(n), options=["a", "b", "None of the above"]) for n in range(99)]
    require_shuffled([*quiz(), *pinned])
    with pytest.raises(VlbError, match="'shuffled: true' cannot be right, as A is right for 60"):
        api.build(tmp_path / "c", format="jsonl", path=tmp_path / "unfair.jsonl", shuffled=True)


def test_the_p_is_that_of_all_deals():
    scores, published = np.random.default_rng(0).random((6, 3)) < 0.5, np.array([0, 0, 0, 1, 2, 2])
    totals = np.array([scores[range(6), deal].sum() for deal in permutations(published)])
    dealt = dealt_totals([Stratum(scores, published)])
    for total in set(totals):
        assert p_of(total, dealt) == pytest.approx(np.mean(totals >= total), abs=0.015)


def test_llava_s_replies_on_mmbench_get_neither_verdict(data):
    path = data / "mmbench/llava-v1.5-13b_dev_20230712.xlsx"
    header, *cells = openpyxl.load_workbook(path, read_only=True).active.values
    published, replies = [], {}
    for row in (dict(zip(header, each, strict=True)) for each in cells):
        options = [str(row[letter]) for letter in "ABCD" if row[letter] is not None]
        name = str(row["index"] % 10**6)
        replies[name, tuple(options)] = row["prediction"]
        if row["index"] < 10**6:
            published.append(sample(row["question"], row["answer"], name, options=options))

    def llava(item):
        return replies.get((item.id, item.options), Said("", "error"))

    (row,) = rows_of(published, m=llava)
    assert (row.verdict, row.questions > 400, row.p > 0.5) == ("no evidence", True, True)
