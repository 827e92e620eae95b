"""The playground in a real browser."""

import shutil
from io import BytesIO

import pytest
from playwright.sync_api import expect, sync_playwright

from fairseq_styletx.storage.card import Card
from tests.support.chat_server import chat_server, said
from tests.support.documents import body_of, paragraph, run_of, write_word
from tests.support.serving import serving
from tests.support.tiny_backbone import PAIRS

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium")
expect.set_options(timeout=30_000)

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
    page.get_by_label("Your text", exact=True).fill(text)
    page.keyboard.press("Control+Enter")
    settle(page)


def copied(page):
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_a_rewrite_shows_its_changes_confidence_and_heat(page):
    rewrite(page, COLD)
    assert page.get_by_role("switch").inner_html() == "<del>cold</del><ins>hot</ins>"
    assert page.locator("#confidence").inner_text() == "73% likely to be usable"
    words = page.locator("#heat button").all()
    assert (
        max(words, key=lambda w: float(w.get_attribute("title").split()[1])).inner_text() == "cold"
    )
    assert copied(page) == HOT


def test_another_candidate_can_be_picked_for_one_part_after_an_emoji(page):
    rewrite(page, f"Rude staff 😡\n\n{COLD}")
    assert copied(page) == f"Kind staff 😊\n\n{HOT}"
    group = page.get_by_role("group", name="Part 2")
    group.get_by_role("button", name="Try others").click()
    settle(page)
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


def choose(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    page.locator("#file").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": content}
    )


def downloaded(page, button):
    with page.expect_download(timeout=60_000) as download:
        page.locator(button).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_each_change_can_be_rejected_and_a_selection_has_only_the_result(page):
    rewrite(page, PAIRS[4][0])
    page.get_by_role("switch").last.click()
    assert copied(page) == "The room was clean. The bed was hard."
    page.locator("#marked").select_text()
    page.keyboard.press("Control+c")
    assert (
        page.evaluate("navigator.clipboard.readText()").strip()
        == "The room was clean. The bed was hard."
    )
    page.get_by_label("Leave as typed").check()
    assert copied(page) == PAIRS[4][0]


def test_a_held_back_part_says_why_and_stays_as_typed(page):
    def hold(route):
        [result] = route.fetch().json()
        result["rewrites"][0]["problems"] = [{"kind": "date", "before": "cold", "after": "hot"}]
        route.fulfill(json=[result | {"status": "unsure"}])

    page.route("**/page/rewrite", hold)
    rewrite(page, COLD)
    expect(page.locator("#parts legend")).to_contain_text("Held back. It changes a day")
    assert copied(page) == COLD


def test_a_result_never_outlives_its_inputs(page):
    rewrite(page, COLD)
    page.locator("#text").fill("Rude staff 😡")
    expect(page.locator("#copy")).to_be_disabled()
    expect(page.locator("#review")).to_have_css("opacity", "0.45")
    page.locator("#heat button").first.dispatch_event("click")
    assert page.locator("#heat [aria-pressed=true]").count() == 0
    page.locator("#text").fill(COLD)
    assert copied(page) == HOT
    page.route("**/page/**", lambda route: route.fulfill(status=502, body="<html>Bad gateway"))
    page.get_by_label("negative").check()
    expect(page.locator("#message")).to_contain_text("answered 502 with no result")
    expect(page.locator("#copy")).to_be_disabled()


def test_keeping_a_word_spares_the_other_parts_and_outlasts_an_edit(page):
    rewrite(page, f"{COLD}\n\n{PAIRS[4][0]}")
    page.get_by_role("switch").first.click()
    page.get_by_role("button", name="hard", exact=True).click()
    settle(page)
    assert copied(page) == f"{COLD}\n\nThe room was clean. The bed was hard."
    rewrite(page, PAIRS[4][0])
    assert copied(page) == "The room was clean. The bed was hard."


def test_orange_is_against_a_style_that_has_no_opposite_too(page):
    words = [{"text": "thx", "start": 0, "relevance": -5}]
    line = {"text": "thx", "style": "formal", "words": words}
    page.route("**/v1/explain", lambda route: route.fulfill(json={"sentences": [{"source": line}]}))
    page.get_by_label("formal").check()
    rewrite(page, PAIRS[-1][0])
    expect(page.locator("#legend")).to_contain_text("Orange words speak against “formal”")
    assert "240, 110, 40" in page.locator("#heat button").get_attribute("style")


def test_the_box_grows_and_there_is_a_dark_theme(page):
    height = page.locator("#text").bounding_box()["height"]
    page.locator("#text").fill("line\n" * 12)
    assert page.locator("#text").bounding_box()["height"] > 2 * height
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 22, 26)")


def test_a_document_is_saved_with_the_accepted_changes(page, tmp_path):
    choose(page, "a.md", f"😊 `x`\r\n\r\n{COLD}\r\n\r\n```\r\n{COLD}\r\n```\r\n\r\n{COLD}\r\n")
    expect(page.locator("#document-name")).to_have_text("a.md")
    page.locator("#rewrite").click()
    settle(page)
    page.get_by_role("switch").last.click()
    expected = f"😊 `x`\r\n\r\n{HOT}\r\n\r\n```\r\n{COLD}\r\n```\r\n\r\n{COLD}\r\n"
    assert downloaded(page, "#save") == ("a.positive.md", expected.encode())
    choose(page, "b.docx", write_word(tmp_path / "b.docx", paragraph(run_of(COLD))).read_bytes())
    expect(page.locator("#save")).to_be_disabled()
    page.locator("#rewrite").click()
    page.get_by_label("As tracked changes").check()
    assert body_of(BytesIO(downloaded(page, "#save")[1])).findtext(".//{*}delText") == "cold"


def test_a_dropped_table_comes_back_with_its_rewrites(page):
    name = f"<i>{'review ' * 40}</i>"
    table = f"id,{name}\r\n" + f"1,{COLD}\r\n" * 13
    files = page.evaluate_handle(
        "text => { let d = new DataTransfer(); d.items.add(new File([text], 'a.csv')); return d }",
        table,
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    expect(page.locator("#column")).to_have_value(name)
    page.get_by_role("button", name="Rewrite column").click()
    expect(page.locator("#download")).to_be_focused()
    assert page.locator("#progress").get_attribute("value") == "13"
    expected = (
        f"id,{name},rewrite,status,confidence\r\n" + f"1,{COLD},{HOT},rewritten,0.731\r\n" * 13
    )
    assert downloaded(page, "#download") == ("a.positive.csv", expected.encode())
    page.locator("#column").select_option("id")
    expect(page.locator("#download")).to_be_hidden()
    page.locator("#column").select_option(name)
    expect(page.locator("#download")).to_be_visible()
    page.get_by_label("negative").check()
    expect(page.locator("#download")).to_be_hidden()


@pytest.mark.parametrize("fault", ["stop", "failure"])
def test_finished_rows_are_kept_and_progress_moves_by_the_row(page, fault):
    asked = []

    def second_fails(route):
        asked.append(route.request.post_data_json["text"])
        if len(asked) != 2:
            route.continue_()
        elif fault == "failure":
            route.abort()

    page.route("**/v1/transfer", second_fails)
    choose(page, "a.csv", f"text\n{COLD}\n{PAIRS[4][0]}\n")
    page.get_by_role("button", name="Rewrite column").click()
    expect(page.locator("#progress")).to_have_attribute("value", "1")
    if fault == "stop":
        page.locator("#stop").click()
    page.get_by_role("button", name="Go on").click()
    expect(page.locator("#table-message")).to_have_text("All 2 rows are done.")
    assert asked == [[COLD], [PAIRS[4][0]], [PAIRS[4][0]]]


def test_no_row_is_taken_for_the_header_and_a_corrected_file_is_read(page, tmp_path):
    message = page.locator("#table-message")
    for content, shown in [
        (f"1,{COLD}\n2,{HOT}\n", f"2 rows, starting with “{COLD}”"),
        (
            f"id,Review,,\n1,Cold soup here,a,b\n2,{HOT},c,d\n",
            "2 rows, starting with “Cold soup here”",
        ),
        ("text\ncold, sadly\nlate, again\n", "or give “None” as the Separator"),
    ]:
        (tmp_path / "a.csv").write_text(content)
        page.locator("#file").set_input_files(tmp_path / "a.csv")
        expect(message).to_contain_text(shown)
        assert page.locator("#file").input_value() == ""
    page.get_by_label("Separator").select_option("none")
    expect(message).to_contain_text("2 rows, starting with “cold, sadly”")
    choose(page, "a.csv", "text\ncafé\n".encode("cp1252"))
    expect(message).to_contain_text("name its encoding with “Encoding”")
    page.get_by_label("Encoding").select_option("cp1252")
    expect(message).to_contain_text("starting with “café”")


def test_it_asks_for_a_servers_key(page, pairs_run):
    with serving(pairs_run / "model", STYLETX_API_KEY="sesame") as server:
        page.goto(f"http://127.0.0.1:{server.port}/")
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.get_by_label("positive")).to_be_checked()
        rewrite(page, COLD)
        assert copied(page) == HOT


def test_a_style_can_be_typed_where_the_model_takes_one(page):
    described = page.get_by_label("Or describe a style")
    expect(described).to_be_hidden()
    with (
        chat_server(lambda text: said(f"Log: {text}")) as endpoint,
        serving(None, "--llm", "mock", "--llm-url", endpoint.url) as server,
    ):
        page.goto(f"http://127.0.0.1:{server.port}/")
        described.fill("like a log")
        rewrite(page, "We sail.")
        assert copied(page) == "Log: We sail."
        assert "Style: like a log" in endpoint.requests[0].messages[-1]["content"]
        page.get_by_label("positive").click()
        expect(described).to_be_empty()
        expect(page.locator("#copy")).to_be_disabled()
