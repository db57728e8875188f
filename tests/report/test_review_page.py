"""The review page records only the votes that were meant. Every vote here is scripted."""

import json
import re
from types import SimpleNamespace

import pytest
from support.bench import Bench
from support.browser import DESKTOP, PHONE, downloaded, watched_page
from support.reviewer import begin, look, press, save
from support.samples import noise, sample
from support.server import ScriptedServer
from support.shapes import write_shapes

from vlb.audit.review.decisions import corrected
from vlb.audit.review.drawing import candidates
from vlb.audit.review.votes import Vote, Votes
from vlb.recipes import Recipe
from vlb.records import ImagePart, Prediction, TextPart
from vlb.report import review_page
from vlb.report.cards import Album
from vlb.report.review_questions import on_label, on_variant
from vlb.store.workspace import Workspace

LAPTOP = {"width": 1366, "height": 650}
OPTIONS = [f"A rather long option, number {number} of ten" for number in range(10)]
LONG_REPLY = "It is a picture of noise. " * 80


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    workspace = Workspace.at(folder / "images", folder / "cache", folder / "pins")
    with ScriptedServer() as server:
        bench = Bench(write_shapes(folder / "shapes"), workspace, server)
    originals = [each for cluster in bench.clusters for each in cluster.samples]
    pictures = [ImagePart(image=f"{n}.png", sha256=noise(workspace, n)) for n in range(3)]
    parts = [*pictures, TextPart(text="Which option fits the three pictures?")]
    choice = sample(answer="C", options=OPTIONS, parts=parts)
    tall = noise(workspace, shape=(200, 60))
    donuts = sample("How many donuts?", "C", sha=tall, options=["2", "1", "0", "3"])
    # Its options are in the picture.
    unseen = sample("Which shape is next?", "A", name="2", sha=tall, options=["", "", ""])
    many = sample(parts=[*pictures * 4, TextPart(text="Is there a dog?"), TextPart(text=" ")])
    talk = [
        sample("Is it art?", "maybe", sha=pictures[0].sha256),
        sample(answer="noise", name="2", parts=[TextPart(text="What is it?")], previous="1"),
    ]

    def write(name, task, items_for):
        album = Album(workspace.images, review_page.SIDE)
        items = [item | {"benchmark": "toy"} for item in items_for(album)]
        (path := folder / f"{name}.html").write_text(review_page.review_page(task, items, album))
        return SimpleNamespace(path=path, items=items)

    def variants(recipe, size, samples=None):
        pools = {recipe: candidates(recipe, [bench.make(recipe, samples, verify="none")])}
        drawing = (samples or originals, pools, size, 0)
        return write(recipe, "variants", lambda album: review_page.variant_items(*drawing, album))

    def labels(name, one):
        page = write(name, "labels", lambda album: review_page.label_items([one], 1, 0, album))
        return SimpleNamespace(**vars(page), sample=one)

    replies = [
        Prediction(id=name, variant="original", reply=reply, status="ok")
        for name, reply in (("1", "Hardly."), ("2", LONG_REPLY))
    ]
    grading = (talk, [replies], lambda _: True, 2, 0)
    return SimpleNamespace(
        plain=variants("L4", 6),
        erase=variants("erase", 2),
        choice=variants("permute", 1, [choice]),
        labels=labels("labels", choice),
        donuts=labels("donuts", donuts),
        unseen=labels("unseen", unseen),
        many=labels("many", many),
        grades=write("grades", "grades", lambda a: review_page.reply_items(*grading, a)),
    )


@pytest.fixture(scope="module")
def shared_page(browser):
    with watched_page(browser) as opened:
        yield opened


@pytest.fixture
def page(shared_page):
    """One tab serves all tests, and each leaves it without votes."""
    shared_page.set_viewport_size(DESKTOP)
    yield shared_page
    for other in shared_page.context.pages[1:]:
        other.close()
    shared_page.evaluate("() => { localStorage.clear(); sessionStorage.clear(); }")


def progress(page):
    return page.inner_text("#progress")


def saved_votes(page):
    return [Vote.model_validate_json(line) for line in save(page)[1].splitlines()]


def verdicts(page):
    return [(vote.key, vote.consistent, vote.holds) for vote in saved_votes(page)]


def test_a_newcomer_is_told_the_task_and_what_was_changed_on_purpose(pages, page):
    page.goto(pages.erase.path.as_uri())
    assert "That is never a fault, even where it changes the answer" in page.inner_text("#start")
    begin(page, pages.erase.path, "Ann")
    asked = page.inner_text("#questions")
    assert "the answer was changed on purpose too, from “yes” to “no”" in asked
    assert "Is “no” the right answer for the variant?" in asked
    assert not re.search("consistent|the same", asked)
    for open_dialog in (lambda: page.keyboard.press("?"), page.locator(".picture").first.click):
        open_dialog()
        press(page, "yy")
        page.keyboard.press("Escape")
        page.wait_for_selector("dialog[open]", state="detached")
    assert progress(page) == "Item 1 of 2 · 0 answered · Ann"


@pytest.mark.parametrize(
    ("recipe", "before", "after", "words"),
    [
        ("L2", {}, {}, "a question that still means the same"),
        ("mirror_sham", {}, {}, "a question that is clear"),
        ("L2", {"answer": None}, {"answer": None}, "Would a right answer to the original"),
        ("L2", {"answer": "x" * 999}, {"answer": "x" * 999}, f"Is “{'x' * 160}…” the right"),
        (
            "none_right",
            {"answer": "A", "options": ["cup", "hat"]},
            {"answer": "A", "options": ["None", "hat"]},
            "on purpose too, from “A. cup” to “A. None”",
        ),
    ],
)
def test_the_questions_fit_the_recipe_and_the_answer(recipe, before, after, words):
    asked = on_variant(sample(**before), sample(**after), [], Recipe.parse(recipe))
    assert words in json.dumps(asked, ensure_ascii=False)
    assert asked["changesAnswer"] == (before != after)


def test_a_double_click_or_a_hasty_key_is_one_vote(pages, page):
    begin(page, pages.plain.path, "Ann")
    press(page, "y")
    last_no = page.get_by_role("button", name="N No").last
    last_no.dblclick()
    look(page)
    assert progress(page) == "Item 2 of 6 · 1 answered · Ann"
    # The second click of a slow double click comes when the next item already takes votes.
    last_no.dispatch_event("click", {"detail": 2})
    assert page.locator("[aria-pressed=true]").count() == 0
    # Four presses at once; then two in good time, on a Russian keyboard.
    at_once = """keys => keys.forEach(key => document.body.dispatchEvent(
        new KeyboardEvent("keydown", {key, code: "KeyY", bubbles: true})))"""
    page.evaluate(at_once, list("yyyy"))
    assert progress(page) == "Item 3 of 6 · 2 answered · Ann"
    assert page.locator("[aria-pressed=true]").count() == 0
    look(page)
    page.evaluate(at_once, list("нн"))
    assert progress(page) == "Item 4 of 6 · 3 answered · Ann"


def test_typing_the_answer_itself_never_gives_another_answer(pages, page):
    begin(page, pages.donuts.path, "Ann")
    press(page, "0123")
    assert progress(page) == "Item 1 of 1 · 0 answered · Ann"
    press(page, "!")
    assert [vote.answer for vote in saved_votes(page)] == [None]


@pytest.mark.parametrize(
    ("options", "keys"),
    [(["A", "B", "x"], "abc!"), (["C", "A", "B"], "!"), (["(b)", "neither"], "!")],
)
def test_options_that_are_each_other_s_letters_have_no_keys(options, keys):
    choices = on_label(sample(answer="A", options=options))["choices"]
    assert "".join(choice["key"] for choice in choices) == keys


def test_an_option_without_text_is_chosen_by_its_letter(pages, page):
    begin(page, pages.unseen.path, "Ann")
    press(page, "b")
    corrections = Votes(saved_votes(page)).corrections("toy")
    assert corrected([pages.unseen.sample], corrections)[0][0].answers == ["B"]


# The page has one timer. It then runs only in `letPass`, so a busy machine changes nothing.
STOP_THE_CLOCK = """() => {
    let timer = null;
    window.setTimeout = (ring, left) => (timer = { ring, left });
    window.letPass = (pause) => { if ((timer.left -= pause) <= 0) timer.ring(); };
}"""


def test_the_keys_after_one_that_came_too_early_answer_nothing(pages, page):
    page.goto(pages.plain.path.as_uri())
    page.evaluate(STOP_THE_CLOCK)
    page.get_by_label("Your name").fill("Ann")
    page.keyboard.press("Enter")

    def type_after(pauses, keys):
        for pause, key in zip(pauses, keys, strict=True):
            page.evaluate("pause => letPass(pause)", pause)
            page.keyboard.press(key)

    for number, pauses in enumerate(([250, 250], [390, 1400], [250] * 10), 1):
        type_after([1500, 250, *pauses], "yy" + "yn" * (len(pauses) // 2))
        assert progress(page) == f"Item {number + 1} of 6 · {number} answered · Ann"
        assert page.locator("[aria-pressed=true]").count() == 0
        assert page.inner_text("#said").startswith("Too fast")
    type_after([1500, 250, 400, 250], "yyyn")
    assert page.inner_text("#said") == "Item 5: Yes, No"


def test_a_later_file_withdraws_a_cleared_vote(pages, page, tmp_path):
    first, second = (item["key"] for item in pages.plain.items[:2])
    files = []

    def vetoes_after(keys):
        press(page, keys)
        files.append(tmp_path / f"{len(files)}.jsonl")
        files[-1].write_bytes(save(page)[1])
        return Votes.read(files).vetoes("toy")

    begin(page, pages.plain.path, "Ann")
    assert vetoes_after("nnnn") == sorted([first, second])
    assert vetoes_after(["ArrowLeft", "Delete", "Delete"]) == [first]
    assert page.inner_text("#said").startswith("Saved 1 vote and 1 withdrawal as")
    page.reload()
    # No vote is left, and half of a new one does not bring the old one back.
    assert vetoes_after(["ArrowLeft", "Delete", "y"]) == []
    assert vetoes_after("n") == [first]


def test_enter_goes_on_after_a_click_and_presses_a_button_reached_by_keyboard(pages, page):
    begin(page, pages.plain.path, "Ann")
    press(page, "yy")
    page.get_by_role("button", name="Back").press("Enter")
    assert progress(page).startswith("Item 1 of 6")
    for number, button in enumerate(("[data-key='?']", ".picture"), 2):
        page.locator(button).first.click()
        page.keyboard.press("Escape")
        page.wait_for_selector("dialog[open]", state="detached")
        page.keyboard.press("Enter")
        assert progress(page).startswith(f"Item {number} of 6")
    downloaded(page, page.get_by_role("button", name="Save").click)
    page.keyboard.press("Enter")
    assert progress(page).startswith("Item 4 of 6")


def test_a_reload_keeps_the_place_and_half_a_vote_and_skipped_items_are_found(pages, page):
    keys = [item["key"] for item in pages.plain.items]
    begin(page, pages.plain.path, "Ann")
    press(page, ["y", "y", "ArrowRight", "y", "n", "y", "y", "n"])
    page.reload()
    assert progress(page) == "Item 5 of 6 · 3 answered · Ann"
    press(page, "y")
    press(page, ["Enter"])
    assert progress(page) == "Item 2 of 6 · 4 answered · Ann"
    press(page, "nn")
    assert progress(page) == "Item 6 of 6 · 5 answered · Ann"
    given = [(True, True), (False, False), (True, False), (True, True), (False, True)]
    assert verdicts(page) == [(key, *vote) for key, vote in zip(keys, given, strict=False)]

    press(page, ["ArrowLeft", "Delete"])
    later = page.context.new_page()
    later.goto(pages.plain.path.as_uri())
    later.get_by_role("button", name="Ann").click()
    assert progress(later) == "Item 5 of 6 · 4 answered · Ann"


def test_tabs_share_a_reviewer_s_votes_and_never_mix_two_reviewers(pages, page):
    keys = [item["key"] for item in pages.plain.items]
    begin(page, pages.plain.path, "Ann")
    press(page, "yy")
    begin(same := page.context.new_page(), pages.plain.path, " ANN")
    press(same, "nn")
    begin(other := page.context.new_page(), pages.plain.path, "Bo")
    press(other, "yn")
    page.bring_to_front()
    page.wait_for_selector("text=2 answered")
    assert verdicts(page) == [(keys[0], True, True), (keys[1], False, False)]
    page.reload()
    assert progress(page).endswith("2 answered · Ann")
    assert {vote.reviewer for vote in saved_votes(page)} == {"Ann"}
    other.bring_to_front()
    assert [(vote.reviewer, vote.key) for vote in saved_votes(other)] == [("Bo", keys[0])]


def test_votes_that_the_released_page_left_in_the_browser_are_all_there(pages, page):
    first, second, third = (f"toy/{item['key']}" for item in pages.plain.items[:3])
    left = {
        "variants/Ann/B": {
            first: {"consistent": True, "holds": False},
            third: {"consistent": False},
        },
        "variants/ann/b": {second: {"consistent": True, "holds": True}},
        "grades/Çelik": {"toy/k": {"grade": "A"}},
    }
    page.goto(pages.plain.path.as_uri())
    for drawer, votes in left.items():
        entry = [f"vlb-review-1/{drawer}", json.dumps(votes)]
        page.evaluate("entry => localStorage.setItem(...entry)", entry)
    page.reload()
    assert page.locator("#names button").all_inner_texts() == ["Ann/B", "Çelik"]
    page.get_by_role("button", name="Ann").click()
    press(page, "y")
    assert [vote[1:] for vote in verdicts(page)] == [(True, False), (True, True), (False, True)]


def test_saving_tells_the_count_and_a_name_of_the_page_s_own(pages, page):
    names = []
    for each in (pages.plain, pages.erase):
        begin(page, each.path, "प्रिया 王")
        page.keyboard.press("=")
        assert page.inner_text("#said").startswith("There is nothing to save yet")
        press(page, "yyn")
        name, content = save(page)
        assert content.count(b"\n") == 1
        assert page.inner_text("#said") == (
            f"Saved 1 vote as {name}. Left out: 1 half-answered item."
        )
        assert re.fullmatch("votes-variants-[0-9a-f]{6}-प्रिया-王.jsonl", name)
        names.append(name)
    assert names[0] != names[1]


def test_a_browser_that_stores_nothing_warns_and_still_saves(pages, page):
    page.goto(pages.plain.path.as_uri())
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    page.get_by_label("Your name").fill("Ann")
    page.keyboard.press("Enter")
    press(page, "yyyn")
    assert page.is_visible("#warning")
    assert [vote[1:] for vote in verdicts(page)] == [(True, True), (True, False)]


def test_a_small_edit_is_shown_large_and_grows_with_the_zoom(pages, page):
    begin(page, pages.erase.path, "Ann")
    on_screen = []
    # To a page, zooming is a smaller window with larger pixels.
    for zoom in (1, 1.25, 2):
        page.set_viewport_size({side: round(length / zoom) for side, length in LAPTOP.items()})
        boxes = (
            page.locator(box).last.bounding_box()
            for box in (".picture > .frame .box", ".inset .box")
        )
        on_screen.append([zoom * box["width"] for box in boxes])
    for widths in zip(*on_screen, strict=True):
        assert widths[0] * 1.1 < widths[1] < widths[2] / 1.1
    assert on_screen[0][1] > 80


IS_UNCOVERED = """element => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return [[left + 3, top + 3], [right - 3, bottom - 3]].every(
        ([x, y]) => element.contains(document.elementFromPoint(x, y)));
}"""


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_what_is_judged_is_in_view_and_the_panel_covers_nothing(pages, page, size):
    page.set_viewport_size(size)
    for each, judged in (
        (pages.erase, "text=Is “no” the right answer"),
        (pages.choice, f"text=/Is “[A-J]. {OPTIONS[2]}” the right answer/"),
        (pages.labels, "text=Which option fits"),
        (pages.grades, "text=How good is this reply"),
    ):
        begin(page, each.path, "Ann")
        assert page.locator(judged).evaluate(IS_UNCOVERED), each.path
        if each in (pages.erase, pages.choice):
            assert page.locator(".question button").last.evaluate(IS_UNCOVERED)
        last_line = page.locator("#item p").last
        last_line.evaluate("line => line.scrollIntoView({block: 'center'})")
        assert last_line.evaluate(IS_UNCOVERED), each.path
        assert page.evaluate("() => document.documentElement.scrollWidth") <= size["width"]


def test_a_phone_shows_the_question_with_its_buttons(pages, page):
    page.set_viewport_size({"width": 360, "height": 640})
    for each in (pages.erase, pages.choice, pages.donuts, pages.many, pages.grades):
        begin(page, each.path, "Ann")
        asked = page.locator(".question p" if each is pages.grades else "#item p:has-text('?')")
        for shown in (asked.last, page.locator(".question button").last):
            assert shown.evaluate(IS_UNCOVERED), each.path


def test_an_enlarged_picture_fills_the_window(pages, page):
    for each, size in ((pages.erase, LAPTOP), (pages.donuts, LAPTOP), (pages.erase, PHONE)):
        page.set_viewport_size(size)
        page.goto(each.path.as_uri())
        if page.is_visible("#start"):
            begin(page, each.path, "Ann")
        page.locator(".picture").last.click()
        box = page.locator(".large .sides > div > .frame").last.bounding_box()
        assert max(box[side] / size[side] for side in size) > 0.93
        assert -1 < box["x"] < size["width"] - box["width"] + 1
        assert -1 < box["y"] < size["height"] - box["height"] + 1


def test_each_reply_of_a_conversation_is_graded_under_its_own_question(pages, page):
    expected = {
        "1": ("Is it art?", "Hardly.", "Is it art? Reference answer: maybe"),
        "2": (
            "What is it?",
            LONG_REPLY.strip(),
            "Is it art? Reply: Hardly. Last question: What is it? Reference answer: noise",
        ),
    }
    begin(page, pages.grades.path, "Ann")
    for item, key in zip(pages.grades.items, "ca", strict=True):
        question, reply, shown = expected[item["id"]]
        assert page.inner_text(".question p") == f"How good is this reply to “{question}”"
        assert page.inner_text("blockquote").strip() == reply
        assert " ".join(page.inner_text("#item").split()).endswith(shown)
        press(page, key)
    assert "You have answered every item" in page.inner_text("#item")
    assert [vote.grade for vote in saved_votes(page)] == ["C", "A"]
