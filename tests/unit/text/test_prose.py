"""Cutting a text into prose and protected spans."""

import pytest

from fairseq_styletx.formats.corpus.cleaning import TextCorpus
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.text.passages import passage_spans
from fairseq_styletx.text.phrases import find_phrases
from fairseq_styletx.text.protected import protected_spans
from fairseq_styletx.text.replacing import replaced
from fairseq_styletx.text.segmentation import has_prose, sentence_spans


def parse(marked):
    """The text without its « and », and the spans that they enclosed."""
    text, spans = "", []
    for piece in marked.split("«"):
        inside, found, rest = piece.partition("»")
        spans += [(len(text), len(text) + len(inside))] * bool(found)
        text += inside + rest
    return text, spans


@pytest.mark.parametrize(
    "marked",
    [
        "Waste of «$89». «£1,299.50», «19,50 €», «USD 5», «R$ 20», «$5k», «$10-15» or 很贵«¥50»",
        "At «7:30», «3am», «7 p.m.» or «10:15 PM» on «2024-01-02», in the «U.S.», order «#1234»",
        "1/5, 2 stars, 2.5 stars, 5*, ★☆, 40 bucks, 40 mins, 50% off, 3 amazing days, 24/7 😡",
        "f*** this sh*t -_- :[ <3 :) and/or so--bad, 2 * 3 < 7 > 1",
        "See «https://a.b/bad?x=1&y=(2)», «www.bad.com». «bad-food.com/x?y=bad»! «me@bad.org».The",
        "«bad.txt», «img/bad.png», «C:\\bad\\new.txt», «/usr/bad», «.gitignore» and «v1.2.3»",
        "«Bad.Docx», «dr.csv», «bad.7z», «__POOR__» and «:poor», but awful.2nd time",
        "«@bad» «#worst» «--bad-flag» «bad_name» «bad()» 见«example.com»吧",
        "«![bad photo](img/bad.png)» «[»bad«](http://a.b/c_(d))» «[»bad«][1]» «`a | bad`»",
        "«**»so bad«**» «_»awful«_» «~~»ok«~~» «*»no«*» «**»not OK«**»",
        "«${poor}» «{0}» «{{ a.b }}» «%s» «%(n)d» «$HOME» «%PATH%» «[Your Name]» «<name>» «_num_»",
        "«&quot;»awful«&quot;» «wasn&#39;t» «caf&eacute;» AT«&amp;»T «\x1b[1;31m»bad«\x1b[0m»",
        '«<a title="a > b">»bad«</a>» «<code>bad</code>» «<!-- bad -->» «[b]»bad«[/b]»',
        "it was `` bad '' and `` worse '' .",
    ],
)
def test_protected_spans_are_those_marked(marked):
    text, spans = parse(marked)
    assert [text[a:b] for a, b, _ in protected_spans(text)] == [text[a:b] for a, b in spans]


@pytest.mark.parametrize(
    "marked",
    [
        "«The food was terrible.»«The staff was rude.»",
        "«it was bad!»«we left.»«the end.» «Awful.»«5 stars»",
        "«It cost $9.99.» «awful.» «I paid $9.99.»«Never again.»",
        "«Bad»<br />«Rude»<BR>«Slow»",
        "«Dinner at 7 p.m. was awful.» «We left at 9 p.m.» «The end.»",
        "«Prof. Lee of the U.S. Army got approx. ten, e.g. no. 5.» «Bad.» «Rude staff.»",
        "«J. K. Rowling is dull.» «So am I.» «We left.»",
        "«The file bad.txt on Amazon.Com was `a. B` at 2.5 stars.»",
        "«**Bad.**» «*Rude.*»«<b>Slow.</b>» «\x1b[31mCold.\x1b[0m»",
        "## «Terrible service» ##\n«it was»",
        "> - [x] «Bad»\n> 2. «Rude»\n• «Slow»\n(a) «Cold»",
        "«a1»\t«Terrible»\t«2024»",
        "| «a» | «bad `x|y` food» |",
        "«Bad:»\n```py\nbad = 1\n\nworse\n```\n- «Item»\n\n  ~~~\n  bad\n  ~~~",
        "«Run:»\n\n    make bad\n\n***\n\n[bad]: http://a.b 'Bad page'",
        "    «The food was awful.»",
        "    bad = worse(1)",
        "---\ntitle: Bad\n---\n«Bad»",
        "<div>\n  <p>«Awful.» </p><pre>bad\n\nbad</pre><script>bad()</script>\n</div>",
        "«The food was not\ngood.»\n\n«nor was\r\n  the wine at\nLuigi's.»",
        "> «It was not\n> good.»\n- «Nor was\n  this»\n- «or this»",
        "«I really did not like\nLuigi's at all.»",
        "«Notes from our last visit»\n«The food was bad.»",
        "«Hi Bob,»\n«The report is late.»\n«Thanks,»\n«Ann»",
        "1.",
    ],
)
def test_sentences_are_those_marked(marked):
    text, spans = parse(marked)
    assert [text[a:b] for a, b in sentence_spans(text)] == [text[a:b] for a, b in spans]


@pytest.mark.parametrize(
    "marked",
    [
        "«Bad food. Rude\nstaff.» «It was slow too.»",
        "# «Bad.»\n«Rude.»\t«Slow.»<br>«Cold. Wet.»\n\n«Dull.»",
        "«Bad. 1/5.» «很难吃。服务差。» «Rude.»",
    ],
)
def test_a_passage_stays_within_its_paragraph_its_script_and_its_length(marked):
    text, spans = parse(marked)
    assert passage_spans(text, 8) == spans


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Bad", True), ("差", True), ("1/5", True), ("2024", False), ("a1", False), ("{x} $5", False)],
)
def test_numbers_and_protected_spans_alone_are_no_prose(text, expected):
    assert has_prose(text) == expected


@pytest.mark.parametrize(
    ("marked", "phrases"),
    [
        ("Waste of «$89», or «89» cents, not 890", ["$89"]),
        ("«C++» is not Cobol", ["c++"]),
        ("«Pad-Thai», «pad  thai», padthai", ["pad thai", *(f"pad {n}" for n in range(1000))]),
        ("«Luigi»'s «wasn\u2019t», «was n't» «😡»", ["luigi", "wasn't", "😡"]),
    ],
)
def test_kept_phrases_are_those_marked(marked, phrases):
    text, spans = parse(marked)
    assert find_phrases(text, phrases) == spans


def test_a_corpus_is_cut_by_the_same_rule(tmp_path):
    typed = (
        "# Title {0}\n<p>It was <b>not</b>\ngood {0}.We paid $9.99 at 7 p.m. for &quot;a.txt&quot; "
        "{0}.</p>\n```\ncode {0}\n```\n![photo](p{0}.png)"
    )
    rows = [f'"{typed.format(n)}",{"ab"[n % 2]}\n' for n in range(10)]
    (tmp_path / "t.csv").write_text("text,label\n" + "".join(rows))
    corpus = TextCorpus.read(Source(tmp_path / "t.csv"))
    assert {*corpus.train["a"], *corpus.valid["a"]} == {
        sentence.format(n)
        for n in range(0, 10, 2)
        for sentence in (
            "Title {}",
            "It was not good {}.",
            'We paid $9.99 at 7 p.m. for "a.txt" {}.',
        )
    }


def test_a_table_replaces_words_but_not_in_code_quotations_or_questions():
    text = "Don\u2019t go. I don't say \"don't\" or `don't`. Why don't you?"
    assert replaced(text, {"don't": "do not"}) == text.replace("Don\u2019t", "Do not").replace(
        "I don't", "I do not"
    )
