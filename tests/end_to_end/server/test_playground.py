"""The playground in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from fairseq_styletx.storage.card import Card
from tests.support.serving import serving
from tests.support.tiny_backbone import PAIRS

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium")
expect.set_options(timeout=60_000)

COLD, HOT = PAIRS[0][:2]


@pytest.fixture(scope="module")
def address(pairs_run, tmp_path_factory):
    folder = shutil.copytree(pairs_run / "model", tmp_path_factory.mktemp("served") / "model")
    Card([], {"intercept": 1}).save(folder)  # 1 / (1 + e ** -1) is 0.731.
    with serving(folder) as server:
        yield f"http://127.0.0.1:{server.port}/"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, address):
    """The size of a phone. It must raise no error, and load nothing from elsewhere."""
    size, faults = {"width": 360, "height": 700}, []
    with browser.new_context(
        viewport=size, permissions=["clipboard-read", "clipboard-write"]
    ) as own:
        page = own.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        page.goto(address)
        expect(page.get_by_label("positive")).to_be_checked()
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    assert faults == []


def settle(page):
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")


def rewrite(page, text):
    page.get_by_label("Your text").fill(text)
    page.keyboard.press("Control+Enter")
    settle(page)


def copied(page):
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_a_rewrite_shows_its_changes_confidence_and_heat(page):
    rewrite(page, COLD)
    assert page.locator("#marked").inner_html() == "The soup was <del>cold</del><ins>hot</ins>."
    assert page.locator("#confidence").inner_text() == "73% likely to be usable"
    words = page.locator("#heat button").all()
    assert (
        max(words, key=lambda w: float(w.get_attribute("title").split()[1])).inner_text() == "cold"
    )
    assert copied(page) == HOT


def test_another_candidate_can_be_picked_for_one_part_after_an_emoji(page):
    rewrite(page, f"Rude staff 😡\n\n{COLD}")
    assert copied(page) == f"Kind staff 😊\n\n{HOT}"
    group = page.get_by_role("group", name="Candidates for part 2")
    group.get_by_role("radio").first.press("ArrowDown")
    other = group.locator("[dir]").nth(1).text_content()
    assert other != HOT
    assert copied(page) == f"Kind staff 😊\n\n{other}"


def test_a_word_can_be_kept_and_the_strength_moved_by_keyboard(page):
    rewrite(page, PAIRS[4][0])
    page.get_by_role("button", name="hard").press("Space")
    settle(page)
    expect(page.get_by_role("button", name="hard", pressed=True)).to_be_focused()
    assert copied(page) == "The room was clean. The bed was hard."
    page.get_by_label("Strength").press("Home")
    settle(page)
    assert copied(page) == PAIRS[4][0]


def test_markup_stays_text(page):
    text = f'{COLD} <img src=x onerror="throw 1"> <b>{"x" * 80}</b>'
    rewrite(page, text)
    assert page.locator("main img, main b").count() == 0
    assert '<img src=x onerror="throw 1">' in page.locator("#marked").inner_text()


def test_a_dropped_table_comes_back_with_its_rewrites(page):
    table = "id,<i>review</i>\r\n" + f"1,{COLD}\r\n" * 13
    files = page.evaluate_handle(
        "text => { let d = new DataTransfer(); d.items.add(new File([text], 'a.csv')); return d }",
        table,
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    page.get_by_label("Column").select_option("<i>review</i>")
    page.get_by_role("button", name="Rewrite column").click()
    expect(page.get_by_role("link", name="Download")).to_be_focused()
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("link", name="Download").click()
    assert page.get_by_role("progressbar").get_attribute("value") == "13"
    assert download.value.suggested_filename == "a.positive.csv"
    assert download.value.path().read_bytes().decode() == (
        "id,<i>review</i>,rewrite,status,confidence\r\n"
        + f"1,{COLD},{HOT},rewritten,0.731\r\n" * 13
    )


def test_it_asks_for_a_servers_key(page, pairs_run):
    with serving(pairs_run / "model", STYLETX_API_KEY="sesame") as server:
        page.goto(f"http://127.0.0.1:{server.port}/")
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.get_by_label("positive")).to_be_checked()
        rewrite(page, COLD)
        assert copied(page) == HOT
