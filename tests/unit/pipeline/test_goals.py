import pytest

from fairseq_styletx import InputError, Style
from fairseq_styletx.pipeline.goals import costs_of, own_style, refuse_misspelling
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.storage.style import ready_styles
from fairseq_styletx.text.overlap import dropped_words, kept_share, phrase_share
from tests.support.paths import ROOT


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("fromal", "formal"),
        ("Polight", "polite"),
        ("proof read", "proofread"),
        ("imformal", "informal"),
    ],
)
def test_a_misspelling_is_queried(typed, meant):
    with pytest.raises(InputError, match=f"did you mean '{meant}'"):
        refuse_misspelling(typed, list(ready_styles()))


@pytest.mark.parametrize(
    "typed",
    ["impolite", "unfriendly", "very formal", "formal email", "poetic", "passive", "precise"],
)
def test_a_description_is_not(typed):
    refuse_misspelling(typed, list(ready_styles()))
    assert own_style(typed).name == typed


@pytest.mark.parametrize("to", ["", " ", "5", "x" * 1001, "nowhere.json"])
def test_what_is_no_style_is_refused(to):
    with pytest.raises(InputError, match="no style"):
        own_style(to)


@pytest.mark.parametrize(
    "examples", [[], ["a", ["b", "c"]], [["a", "b", "c"]], [["a", None]], ["a"] * 21]
)
def test_examples_are_all_texts_or_all_pairs_and_few(examples):
    with pytest.raises(InputError, match="examples"):
        own_style("mine", examples)


def test_shared_wording_is_counted():
    assert kept_share("The soup was cold.", "the soup is hot") == 2 * 2 / (5 + 4)
    # Of five pairs each, they share the start with "a", "a b", and "d" with the end.
    assert phrase_share("A b c d.", "a b, x d") == 3 / 5


@pytest.mark.parametrize(
    ("rewrite", "costs"),
    # 1.1 + 0.45 ln 3 is 1.6, and 0.6 + 1.75 ln 3 is 2.5.
    [("a b c x", [1.6, 2.5]), ("w x y z", [0, 0]), ("a b c d", [2.5, 5])],
)
def test_a_style_stays_as_close_as_its_pairs(rewrite, costs):
    assert costs_of([["a b c d", rewrite]]) == costs


def test_a_word_is_dropped_only_if_no_rewrite_has_it():
    pairs = [["The damn bus, damn it!", "The bus!"], ["Damn, it is 5 late", "It is slow"]]
    assert dropped_words(pairs) == {"damn": 2, "late": 1}


def test_pairs_show_what_a_style_may_do_and_in_what_language():
    jibe = ["You useless clown. Send the file today.", "Send the file today."]
    assert "drop_jibes" in own_style("mine", [jibe]).may
    assert "drop_jibes" not in own_style("mine", [[jibe[1], "Do send the file today."]]).may
    assert own_style("mine", ["Wir bitten Sie, die Unterlagen nachzureichen."]).language == "de"


def test_a_saved_style_opens_whole(tmp_path):
    style = own_style("as a list", [("Tea and jam.", "Tea, jam ✓")])
    style.save(tmp_path / "a.json")
    assert own_style(str(tmp_path / "a.json")) == Style.load(tmp_path / "a.json") == style


@pytest.mark.parametrize(
    ("text", "expected", "found"),
    [
        ("kommste morgen?", "de", "de"),
        ("tu viens demain ?", "fr", "fr"),
        ("vienes mañana?", "es", "es"),
        ("u coming tmrw?", "de", "en"),
        ("Vieni domani alla festa di compleanno di mia sorella?", "de", "it"),
    ],
)
def test_a_short_text_is_taken_to_be_in_its_styles_language(text, expected, found):
    style = Style.load(ROOT / f"examples/styles/{expected}/formal.json")
    assert Request(text, "formal", described=style).language == found
