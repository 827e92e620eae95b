"""Whole files and messages, with a rewriter that changes every word it may.

In the parts, «prose» is what may change.
"""

import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from fairseq_styletx import InputError
from fairseq_styletx.formats.documents.kinds import is_a_document
from tests.support.documents import (
    W,
    body_of,
    changing,
    paragraph,
    run_of,
    shouting,
    table_of,
    write_word,
)

MARKDOWN = [
    "## «getting it going» ##",
    "«we're not\ngonna ship it» `right now`«, see» [«the notes»](the/notes).",
    '```python\nprint("hey whats up")\n\nsecond = line\n```',
    "***\n\n    indented code here",
    "- «it is done.»\n  - «it has **bold words** and\n    runs on here.»\n- [ ] «do the thing.»",
    "> «someone said this\n> over two lines.»",
    "| flag | what it does |\n|---|---|\n| `--x` | «turns it off» |",
    "<script>\n// hey whats up\n</script>",
    "<div>\n«some words in here.»\n</div>",
    "![an old photo](a.png)\n\n[label]: http://a.example 'its title'",
    "<!-- a note to self -->",
    "«it ends here»  \n«and starts again.»",
]
HTML = [
    "<h2 title='some words'>«getting it going»</h2>",
    "<p>«we're not\n\t<b>gonna</b> ship it» &amp; <a href='my/x'>«the notes»</a> «say so.»</p>",
    "<script>// hey whats up\nlet x = '<p>no way</p>'</script>",
    "<style>p { color: red }</style><!-- a note to self -->",
    "<table><tr><th>the flag<td>«turns it off»</table>",
    "<pre>keep it\n  as is</pre>",
    "<ul><li>«first thing is done.»<li>«then run» <code>make it so</code> «again.»</ul>",
    "<p translate=no>leave all this be.</p><textarea>typed by hand</textarea>",
    "<p>«it ends here»<br>«and starts again.»</p>",
]
WORD = [
    paragraph(run_of("«getting it going»"), style="Heading1"),
    paragraph(run_of("«we are »"), run_of("«not gonna»", "<w:b/>"), run_of("« ship it.»")),
    paragraph(
        run_of("«go see »"),
        f'<w:hyperlink w:anchor="a">{run_of("«the notes»")}</w:hyperlink>',
        run_of("« now.»"),
    ),
    paragraph(
        run_of("«it is on page »"), f'<w:fldSimple w:instr="PAGE">{run_of("four")}</w:fldSimple>'
    ),
    paragraph(run_of("«a picture is»"), "<w:r><w:drawing/></w:r>", run_of("« right here.»")),
    paragraph(run_of("print hey whats up"), style="SourceCode"),
    table_of("the flag", "«turns it off»") + paragraph(),
]
HEADERS = ["", "From: ann lee <a@b.example>\nSubject: hey whats up\n\n"]
GREETINGS = ["Hi Tom,\n\n", "hey tom,\n", "Dear Ms. van Dyke:\n\n", "Tom,\n\n"]
BODIES = [
    "«we are not gonna ship it.»",
    "«can you look?»\n\n«it broke again, and\nnobody knows why.»",
]
ENDINGS = [
    "\n\nCheers,\nAnn",
    "\n\nkind regards,\nAnn Lee\nhead of sales, Acme Ltd.\n12 high street",
    "\n\n-- \nann lee | making things since forever",
    "\n\nThanks!\nAnn\n\nSent from my phone",
    "\n\n- ann",
]
HISTORIES = [
    "",
    "\n\nOn Monday, Tom wrote:\n> where is it?\n> it was due.",
    "\n\n-----Original Message-----\nFrom: Tom\n\nwhere is it then?",
]


def typed(marked):
    return re.sub("[«»]", "", marked)


def shouted(marked):
    def own(found):
        return re.sub(r"</?B>", lambda tag: tag[0].lower(), shouting(found[1]))

    return re.sub("(?s)«(.*?)»", own, marked)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("documents")


def rewritten(folder, name, content, change=shouting, to="positive", **options):
    (folder / name).write_bytes(content)
    changing(change).transfer_file(folder / name, to, folder / f"new {name}", **options)
    return (folder / f"new {name}").read_bytes()


def holds(folder, name, marked, ending, mark):
    source, expected = (
        f"{mark}{t}".replace("\n", ending).encode() for t in (typed(marked), shouted(marked))
    )
    assert rewritten(folder, name, source, str) == source
    assert rewritten(folder, name, source) == expected


SAVED = st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"])


@given(st.lists(st.sampled_from(MARKDOWN), min_size=1), st.booleans(), *SAVED)
def test_only_markdowns_prose_changes(folder, parts, has_front_matter, ending, mark):
    front = "---\ntitle: hey whats up\n\n# a comment here\n---\n\n" * has_front_matter
    holds(folder, "a.md", front + "\n\n".join(parts) + "\n", ending, mark)


@given(st.lists(st.sampled_from(HTML), min_size=1), *SAVED)
def test_only_htmls_prose_changes(folder, parts, ending, mark):
    holds(folder, "a.html", "<!doctype html>\n" + "\n".join(parts), ending, mark)


@given(st.tuples(*map(st.sampled_from, [HEADERS, GREETINGS, BODIES, ENDINGS, HISTORIES])), *SAVED)
def test_only_a_messages_body_changes(folder, parts, ending, mark):
    marked = "".join(parts)
    for name in ("a.txt", "a.md"):
        holds(folder, name, marked, ending, mark)
    assert changing(shouting).transfer(typed(marked), "positive") == shouted(marked)


def without_revisions(root, undone):
    for revision in root.findall(f".//{{{W}}}{undone}"):
        revision.getparent().remove(revision)
    return "".join(root.itertext())


@given(st.lists(st.sampled_from(WORD), min_size=1))
def test_only_words_prose_changes(folder, parts):
    marked, out = "".join(parts), folder / "out.docx"
    old, new = (write_word(folder / f"{f.__name__}.docx", f(marked)) for f in (typed, shouted))
    for change, expected in [(str, old), (shouting, new)]:
        changing(change).transfer_file(old, "positive", out)
        assert etree.tostring(body_of(out)) == etree.tostring(body_of(expected))
    changing(shouting).transfer_file(old, "positive", out, track_changes=True)
    for undone, expected in [("ins", old), ("del", new)]:
        assert without_revisions(body_of(out), undone) == "".join(body_of(expected).itertext())


def test_an_edit_may_span_words_runs_and_its_tags(folder):
    runs = run_of("we ar"), run_of("e gonna "), run_of("ship", "<w:i/>"), run_of(" it.")
    path = write_word(folder / "a.docx", paragraph(*runs))
    changing(lambda text: "We will <b>deliver</b> all of it.").transfer_file(
        path, "formal", folder / "b.docx"
    )
    root = body_of(folder / "b.docx")
    assert "".join(root.itertext()) == "We will deliver all of it."
    assert root.xpath("//w:r[w:rPr/w:i]/w:t/text()", namespaces={"w": W}) == ["deliver"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="no LibreOffice")
def test_libreoffice_shows_the_revisions(tmp_path):
    path = write_word(
        tmp_path / "a.docx", typed("".join(WORD).replace("<w:r><w:drawing/></w:r>", ""))
    )
    changing(lambda t: t.replace("gonna", "going to")).transfer_file(
        path, "formal", tmp_path / "b.docx", track_changes=True
    )
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "fodt", "b.docx"],
        cwd=tmp_path,
        check=True,
    )
    root = etree.parse(tmp_path / "b.fodt")
    [deletion], [_] = (root.findall(f".//{{*}}{kind}") for kind in ("deletion", "insertion"))
    assert "styletx" in deletion.itertext()
    # LibreOffice keeps deleted words either in the revision, or in place after its mark.
    [name] = set(deletion.getparent().attrib.values())
    marks = [m for m in root.findall(".//{*}change-start") if name in m.attrib.values()]
    assert "gonna" in [*deletion.itertext(), *(mark.getnext().text for mark in marks)]


@pytest.mark.parametrize(
    ("to", "old", "new"),
    [
        ("formal", "hey tom,\nit broke.\ncheers,\nann", "Dear Tom,\nit broke.\nKind regards,\nann"),
        ("formal", "hi guys!\nit broke.\nthx, Ann", "Dear all,\nit broke.\nThank you, Ann"),
        ("formal", "Hey guys,\nit broke.\nAnn Lee", "Dear all,\nit broke.\nAnn Lee"),
        ("formal", "Morning folks,\nit broke.\nAnn Lee", "Dear all,\nit broke.\nAnn Lee"),
        ("formal", "Hiya mate,\nit broke.\nAnn Lee", "Hello,\nit broke.\nAnn Lee"),
        ("formal", "Hi Guy,\nit broke.\nAnn Lee", "Dear Guy,\nit broke.\nAnn Lee"),
        ("formal", "Hey there,\nit broke.\nAnn Lee", "Hello,\nit broke.\nAnn Lee"),
        ("polite", "Hi Tom,\nit broke.\nAnn Lee", "Hi Tom,\nit broke.\nAnn Lee"),
    ],
)
def test_a_greeting_changes_only_its_own_words(to, old, new):
    assert changing(str).transfer(old, to) == new


def test_a_fragment_never_grows_into_a_sentence(folder):
    source = b"# flag\n\n## how to set it up\n\n| flag |\n|-|\n| on by default |\n"
    assert rewritten(folder, "a.md", source, lambda t: f"The {t} is red.", "formal") == source
    new = rewritten(folder, "a.md", source, lambda t: f"{t.capitalize()}.", "formal")
    assert new == source.replace(b"how", b"How").replace(b"on by", b"On by")


@pytest.mark.parametrize("mark", ",:")
def test_a_fragment_keeps_the_mark_that_leads_to_the_next_line(mark):
    model = changing(lambda text: text.replace(f"Catch you soon{mark}", "See you soon."))
    letter = "Dear Tom,\n\nIt broke.\n\n{} you soon{}\nAnn Lee"
    assert model.transfer(letter.format("Catch", mark), "formal") == letter.format("See", mark)


def test_a_wrapped_paragraph_is_rewritten_whole_and_keeps_its_width(folder):
    source = b"sorry but it looks like we're not\ngonna be able to ship it this week.\n"

    def change(text):
        return text.replace("we're not gonna be able", "we are most certainly not in any position")

    assert rewritten(folder, "a.txt", source, change).decode().splitlines() == [
        "sorry but it looks like we are most",
        "certainly not in any position to",
        "ship it this week.",
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-be", "utf-16-le"])
def test_a_document_keeps_its_encoding(folder, encoding):
    mark, name = ("\ufeff", "utf-16") if "16" in encoding else ("", encoding)
    new = rewritten(folder, "a.md", f"{mark}£ is nice.".encode(encoding), encoding=name)
    assert new == f"{mark}£ IS NICE.".encode(encoding)


def test_new_text_is_escaped_in_html(folder):
    assert (
        rewritten(folder, "a.html", b"<p>tea and cake.</p>", lambda t: "tea & cake.")
        == b"<p>tea &amp; cake.</p>"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sorry but we're not\ngonna be able to ship", True),
        ("Hi Tom,\nIt broke.\nAnn", True),
        (
            "We tried the build on every machine in\nthe office and it failed to start on any of\n"
            "them, which nobody could explain.",
            True,
        ),
        ("the soup was cold .\nrude staff .\nnever again .", False),
        (
            "thx for the help with everything yesterday\ncant make it tmrw\nlol ok\ncount me in",
            False,
        ),
        ("ok\nwhy not\nsee you\nfine by me", None),
    ],
)
def test_a_document_is_told_from_a_text_a_line(text, expected):
    assert is_a_document(text.split("\n")) is expected


def test_what_cannot_be_written_is_refused_first(folder):
    model, revised = changing(None), paragraph(f"<w:ins>{run_of('new')}</w:ins>")
    (folder / "bad.docx").write_text("text")
    (folder / "a.txt").write_text("Some text.")
    for path, out, options, message in [
        (write_word(folder / "r.docx", revised), "b.docx", {}, "accept or reject them first"),
        (folder / "bad.docx", "b.docx", {}, "is no Word file"),
        (folder / "a.txt", "b.docx", {}, "the same suffix"),
        (folder / "a.txt", "a.txt", {}, "both input and output"),
        (folder / "a.txt", "b.txt", {"track_changes": True}, "is for a Word file"),
    ]:
        with pytest.raises(InputError, match=message):
            model.transfer_file(path, "formal", folder / out, **options)
