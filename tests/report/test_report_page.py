"""report.html in real browsers. Opening it takes longer than using it, so each test does a lot."""

import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from support.browser import DESKTOP, PHONE, downloaded, go_back
from support.project import rows
from support.reporting import (
    LONG,
    MARKUP,
    Scripted,
    answer,
    as_variants,
    counterfactuals,
    number_of,
    ramp,
    recipe_of,
    reported,
    workspace_in,
    yes_or_no,
)

from vlb.operators.erase import Erasure
from vlb.report import figures
from vlb.report.cards import Album, pair_of
from vlb.scoring.items import Said
from vlb.store.masks import bounding_box, encode_mask

IN_VIEW = """(element) => {
  const box = element.getBoundingClientRect();
  const top = document.elementFromPoint(box.left + 4, box.top + 4);
  return element.contains(top) && box.right <= innerWidth;
}"""
ARE_RED_IN_THE_MIDDLE = """(images) => Promise.all(images.map(async (image) => {
  await image.decode();
  const canvas = new OffscreenCanvas(48, 48).getContext("2d");
  canvas.drawImage(image, 0, 0);
  return canvas.getImageData(22, 24, 1, 1).data[0] > 200;
}))"""


@pytest.fixture
def address(rich_results, tmp_path):
    """Of the page alone, as when it is sent to someone."""
    return (tmp_path / shutil.copy(rich_results / "report.html", tmp_path)).as_uri()


def view(page):
    """The filters, the count and the cards."""
    return page.evaluate("""() => [
      Object.fromEntries([...new FormData(document.forms.filters)].filter(([, value]) => value)),
      document.getElementById("count").textContent,
      [...document.querySelectorAll("#examples article a")].map((link) => link.hash),
    ]""")


def wait_for_count(page, text):
    page.locator("#count").filter(has_text=text).wait_for()


def test_a_view_survives_reload_sending_and_back(page, address):
    page.goto(address)
    everything = view(page)
    wanted = {"recipe": "V3", "model": LONG, "outcome": "lost"}
    for name, value in wanted.items():
        page.select_option(f"[name={name}]", value)
    page.click("#more")
    filtered = view(page)
    assert (filtered[0], filtered[1], len(filtered[2])) == (wanted, "55 samples.", 30)
    assert all("V3%2F" in link for link in filtered[2])
    assert f"{LONG}: ✗ wrong" in page.inner_text("#examples article")
    assert MARKUP in page.inner_text("#examples article")
    assert "coin" not in page.inner_text("#examples")

    page.click("nav >> text=Terms")
    page.reload()
    assert view(page) == filtered
    sent = page.url
    page.goto("about:blank")
    go_back(page)
    assert view(page) == filtered
    page.goto("about:blank")
    page.goto(sent)
    assert view(page) == filtered
    page.click("#clear")
    assert view(page) == everything


def test_a_sample_has_a_link_can_be_searched_for_and_shows_its_own_verdict(page, address):
    page.goto(f"{address}#samples?recipe=gone&benchmark=captions")
    assert view(page)[0] == {"benchmark": "captions"}
    page.select_option("[name=recipe]", "V3")
    page.fill("[name=search]", "a COW/foil")
    wait_for_count(page, "1 sample.")
    assert page.locator(".reason").all_inner_texts() == [
        f"The judge passed this sample: Yes, for the cow. {MARKUP}"
    ]
    page.click("#examples article a")
    wait_for_count(page, "One sample")
    linked = view(page)
    page.reload()
    assert view(page) == linked
    go_back(page)
    wait_for_count(page, "1 sample.")

    page.goto(f"{address}#samples?sample=captions/V3%2BL4/0/cow/true")
    wait_for_count(page, "One sample")
    assert [
        text.partition(", for the dog")[0] for text in page.locator(".reason").all_inner_texts()
    ] == [
        "The judge passed this sample's V3 (outpainted): Yes",
        "The judge passed this sample's L4 (irrelevant context added): Yes",
    ]
    marked = "".join(page.locator("#examples mark").all_inner_texts())
    assert marked
    assert "Is this" not in marked
    page.goto(f"{address}#samples?sample=captions/V3/0/zebra/true")
    page.get_by_text("The judge rejected zebra/foil, and so this sample with it").wait_for()
    page.goto(f"{address}#samples?sample=nothing")
    wait_for_count(page, "has no sample of that link")


def test_a_tiny_edit_gets_a_large_view_and_a_close_up(page, address):
    page.goto(f"{address}#samples?benchmark=pairs&recipe=V2")
    page.click("#examples article a")
    page.reload()
    assert f"D. {MARKUP}" in page.inner_text("#examples")
    picture = page.locator("#examples .picture").last
    small = picture.bounding_box()["width"]
    picture.press("Enter")
    large = page.locator("dialog")
    assert large.locator("img").first.bounding_box()["width"] > max(500, 1.9 * small)
    assert large.locator("figcaption").all_inner_texts() == ["Close-up of 13 × 17 px"] * 2
    boxed, close_up = (box.bounding_box()["width"] for box in large.locator(".box").all()[-2:])
    assert close_up > 5 * boxed
    reds = large.locator(".close-up img").evaluate_all(ARE_RED_IN_THE_MIDDLE)
    assert reds == [True, False]
    large.get_by_label("Show the box").uncheck()
    assert large.locator(".box:visible").count() == 0
    page.keyboard.press("Escape")
    large.wait_for(state="detached")
    assert picture.evaluate("(button) => button === document.activeElement")

    # Back closes the large view, and a view that was closed leaves no step behind.
    page.wait_for_timeout(200)
    linked = page.url
    picture.click()
    large.wait_for()
    page.evaluate("() => history.back()")
    large.wait_for(state="detached")
    assert page.url == linked
    go_back(page)
    assert view(page)[0] == {"benchmark": "pairs", "recipe": "V2"}


def test_each_of_several_erased_objects_has_a_close_up(workspace):
    before, after = (ramp(workspace, colour) for colour in ((9, 9, 9), (99, 9, 9)))
    mask = np.zeros((480, 640), bool)
    mask[10:30, 10:40] = mask[200:460, 560:630] = True
    where = {"image": before, "box": bounding_box(mask), "mask": encode_mask(mask)}
    step = Erasure(operator="erase", planner="rules", **where)
    pair = (yes_or_no(1, sha)[0] for sha in (before, after))
    for side in pair_of(*pair, [step], Album(workspace.images, 640)):
        assert [each["edit"] for each in side["parts"][0]["closeUps"]] == [[30, 20], [70, 260]]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_first_screen_says_who_leads_and_the_rest_is_folded(page, address, viewport):
    page.set_viewport_size(viewport)
    page.goto(address)
    lead = page.inner_text(".lead .finding")
    assert lead.startswith("base ranks first: its F1 is 100.0%")
    assert lead.endswith("10.0 points (2.5 to 17.5), is beyond noise.")
    figure = page.locator(".first-screen figure img").bounding_box()
    assert figure["y"] + figure["height"] < viewport["height"]
    topics = page.locator(".topic:visible").all_inner_texts()
    assert (len(topics), topics[1]) == (5, "public · Evidence of leakage")
    assert page.locator("table:visible").count() == 0
    text = page.text_content("main")
    for note in ("80% power to find. “Right to wrong”", "Where a sample has no accepted variant"):
        assert text.count(note) == 1


def test_every_question_is_there_and_can_be_filtered(page, tmp_path, monkeypatch):
    """Of 300 questions, `a` gets the first 10 wrong, `b` the first 30, and `c` 5 to 39."""
    monkeypatch.setattr(figures, "leaderboard", lambda _: None)
    workspace, wrong = workspace_in(tmp_path), {"a": range(10), "b": range(30), "c": range(5, 40)}
    samples = [
        yes_or_no(n + 1, ramp(workspace, (n % 200, n // 2, 9), (4, 4)), "q")[n] for n in range(300)
    ]
    odd = {"q100": Said("<think>So", "truncated"), "q101": OSError("down"), "q102": "Hm."}

    def reply(model, one):
        thought = f"<think>First {'then ' * 999}last.</think>" * (one.id == "q29")
        said = thought + answer(one, number_of(one) not in wrong[model]).upper()
        return odd.get(one.id, said) if model == "c" else said

    results = reported(tmp_path, {"b": Scripted("pope", samples)}, reply, {m: {} for m in wrong})
    page.goto((results / "report.html").as_uri())

    def found(**filters):
        page.evaluate("() => document.getElementById('clear').click()")
        for name, value in filters.items():
            (page.fill if name == "search" else page.select_option)(f"[name={name}]", value)
        count = int(view(page)[1].split()[0])
        return count if count > 6 else sorted(page.locator("#examples a").all_inner_texts())

    assert found() == 300
    assert found(outcome="all_wrong") == ["q5", "q6", "q7", "q8", "q9"]
    assert found(outcome="disagree", model="a", against="b") == 20
    assert found(outcome="disagree", model="b", against="c") == 5 + 10 + 2
    assert found(outcome="behind", model="b", against="c") == ["q0", "q1", "q2", "q3", "q4"]
    assert [found(reply=status) for status in ("cut_off", "failed", "unreadable", "no_answer")] == [
        ["q100"], ["q101"], ["q102"], ["q100", "q102"],
    ]  # fmt: skip
    assert found(search="q29") == 11
    card = page.inner_text("#examples article")
    assert "Is there a kite 29 in the image?" in card
    assert re.search(r"b: ✗ wrong yes\s<think>First then .* … .* last.</think>YES", card)
    page.goto(f"{page.url.partition('#')[0]}#samples?shown=300")
    page.locator("#examples article").nth(299).wait_for()
    pictured = page.locator("#examples img").count()
    assert 0 < pictured == 300 - page.get_by_text("[picture not included]").count() < 100


def assert_each_count_is_its_link_s(page):
    """Returns the counts."""
    pairs = page.evaluate("""() => [...document.querySelectorAll("td a")].map((link) => {
      link.click();
      return [link.textContent.trim(), document.getElementById("count").textContent.split(" ")[0]];
    })""")
    assert [in_table for in_table, _ in pairs] == [behind for _, behind in pairs]
    return [in_table for in_table, _ in pairs]


def test_a_count_in_a_table_is_the_count_behind_its_link(page, address, tmp_path, monkeypatch):
    page.goto(address)
    assert len(assert_each_count_is_its_link_s(page)) > 20

    for name in ("leaderboard", "changes", "difficulty"):
        monkeypatch.setattr(figures, name, lambda _: None)
    originals = yes_or_no(40, ramp(workspace_in(tmp_path), (9, 9, 9), shape=(8, 8)))
    variants = counterfactuals(originals) | {"L2": as_variants(originals, "L2")}
    # This erasure leaves its answer as it was, so the table does not count it.
    variants["erase"][2] = variants["erase"][2].model_copy(update={"answers": ["yes"]})
    wrong = {"original": {0, 2}, "erase": {0, 2, 4, 6, 8}, "erase_sham": {8}}

    def reply(_, one):
        is_second = recipe_of(one) == "L2" and one.variant.seed == 1
        return answer(one, number_of(one) not in wrong.get(recipe_of(one), [1, 3, 5] * is_second))

    benchmarks = {"b": Scripted("pope", originals, variants)}
    page.goto(
        (reported(tmp_path, benchmarks, reply, {"m": {}}, seeds=[0, 1]) / "report.html").as_uri()
    )
    assert assert_each_count_is_its_link_s(page) == ["1.5", "3"]
    assert view(page)[1] == "3 samples per seed: 6 over 2 seeds."


def test_findings_lead_to_tables_and_samples_and_exports_are_beside_them(
    page, address, rich_results
):
    page.goto(address)
    targets = page.eval_on_selector_all(
        "a[href^='#']",
        "(links) => links.map((a) => !!document.getElementById(a.hash.slice(1).split('?')[0]))",
    )
    assert all(targets)
    finding = page.locator(".findings li").filter(has_text="worse than the baseline, base, by 69.6")
    finding.evaluate("(item) => item.closest('details')?.toggleAttribute('open')")
    finding.get_by_role("link", name="Table").click()
    assert page.locator("#table-public-baseline summary").evaluate(IN_VIEW)
    assert page.locator("nav a").first.evaluate(IN_VIEW)
    finding.get_by_role("link", name="Samples").click()
    wanted = {"benchmark": "public", "recipe": "V3", "model": LONG, "outcome": "behind"}
    assert view(page)[:2] == [wanted | {"against": "base"}, "55 samples."]
    assert "base: ✓ right" in page.inner_text("#examples article")
    page.goto(f"{address}#table-public-metrics")
    page.locator("#table-public-metrics table").wait_for()

    for place, label, path in (
        ("table-overview", "LaTeX", "tables/overview.tex"),
        ("figure-public-changes", "SVG", "figures/public-changes-figure.svg"),
    ):
        page.goto(f"{address}#{place}")
        name, content = downloaded(page, page.locator(f"#{place} >> text='{label}'").click)
        assert (name, content) == (path.partition("/")[2], (rich_results / path).read_bytes())
    offered = page.eval_on_selector_all("[download]", "(links) => links.map((a) => a.download)")
    written = [*rich_results.glob("tables/*"), *rich_results.glob("figures/*")]
    assert sorted(offered) == sorted(path.name for path in written)

    alts = page.eval_on_selector_all("figure img", "(images) => images.map((image) => image.alt)")
    assert len(set(alts)) == len(alts) == len(list(rich_results.glob("figures/*.svg")))
    assert "best first: base, 100.0% (95.3 to 100.0)" in alts[0]
    terms = page.text_content("#terms")
    assert all(term in terms for term in ("Leak", "Sham", "No evidence", "Outpainted"))
    prose = " ".join(page.locator(".finding").all_text_contents())
    assert re.findall(r"\b[VL]\d\b(?!\+| \()", prose) == []


FAULTY_TABLES = """() => [...document.querySelectorAll(".scroll")].map((scroller) => {
  const frame = scroller.getBoundingClientRect();
  const [first, ...cells] = scroller.querySelector("tbody tr").cells;
  const names = first.getBoundingClientRect();
  const isHalfShown = (cell) => {
    const box = cell.getBoundingClientRect();
    const straddles = (edge) => box.left < edge - 3 && box.right > edge + 3;
    const isLegible = getComputedStyle(cell).color !== "rgba(0, 0, 0, 0)";
    return (straddles(names.right) || straddles(frame.right)) && isLegible;
  };
  const scrolls = scroller.scrollWidth > scroller.clientWidth + 2;
  return {
    name: scroller.parentElement.id,
    saysIfItScrolls: scrolls !== scroller.previousElementSibling.hidden,
    keepsNames: Math.abs(names.left - frame.left) < 2,
    leavesRoom: !scrolls || names.width < 0.6 * frame.width,
    cutsNoNumber: !cells.some((cell) => cell.matches(".n") && isHalfShown(cell)),
  };
}).filter((table) => Object.values(table).includes(false))"""
TWO_FRAMES = """() => new Promise((done) =>
  requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"""


def test_on_a_phone_tables_keep_their_names_and_say_that_they_scroll(page, address):
    page.set_viewport_size(PHONE)
    page.goto(address)
    for selector, change in (("details", "open = true"), (".scroll", "scrollLeft = 999")):
        page.eval_on_selector_all(selector, f"(all) => all.forEach((one) => one.{change})")
        page.evaluate(TWO_FRAMES)
        assert page.evaluate(FAULTY_TABLES) == []
    changes = page.locator("#table-public-changes")
    assert re.fullmatch(r"← \d more · Scroll sideways", changes.locator(".hint").inner_text())
    assert changes.locator("tbody th").first.inner_text().split() == ["base", "V3", "outpainted"]
    assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("() => [...document.images].every((image) => image.naturalWidth > 0)")

    page.get_by_role("link", name="Samples").first.press("Enter")
    for key in ("Tab", "Tab", "L"):
        page.keyboard.press(key)
    assert view(page)[0] == {"recipe": "L4"}


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="there is no pdftotext on the PATH")
def test_print_has_every_figure_of_every_table(page, address, rich_results, tmp_path):
    page.goto(f"{address}#samples?sample=nothing")
    closed = page.locator("details:not([open])").count()
    assert page.locator("#table-public-metrics:not([open])").count() == 1
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "report.pdf", "-"], text=True)
    figure = re.compile(r"\d+\.\d+")
    cells = " ".join(
        page.locator(".scroll td.n").evaluate_all(
            "(cells) => cells.flatMap((td) => [...td.childNodes].map((node) => node.textContent))"
        )
    )
    assert len(figure.findall(cells)) > 100
    assert Counter(figure.findall(cells)) - Counter(figure.findall(text)) == Counter()
    last_column = list(rows(rich_results / "tables/public-leak-tests.csv")[0])[-4]
    assert last_column == "questions"
    assert last_column in " ".join(text.split())
    assert page.locator("details:not([open])").count() == closed
