"""Raw text into a model's words, and a rewrite's words back into the raw text."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_styletx.data.tokenizer import DictionaryCutter, cut_typed
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.formats.corpus import subwords
from fairseq_styletx.rewriters.small.constraints import words_within
from fairseq_styletx.rewriters.small.splicing import Splicer
from fairseq_styletx.text.edits import Edit, apply_edits
from fairseq_styletx.text.english.words import FUNCTION_WORDS
from fairseq_styletx.text.phrases import find_phrases
from tests.support.helpers import tiny_corpus

WORDS = """
    the pasta at was n't 's good bad very not . , ! ( ) will wo return i great café 服务 很 好
    good. mr.
"""
RAW = [
    "The pasta wasn't good.",
    "The soup was bad, very bad!",
    "服务很好。",
    "菜很难吃。",
    "菜很好。",
]


@pytest.fixture(scope="module")
def word_model(tmp_path_factory):
    vocabulary = tiny_corpus(tmp_path_factory.mktemp("words"), WORDS.split(), "xy").vocabulary
    return vocabulary, partial(cut_typed, DictionaryCutter(vocabulary.indices))


@pytest.fixture(scope="module", params=[True, False], ids=["lower case", "cased"])
def subword_model(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("subwords")
    model = subwords.train(RAW * 20, folder / "model", lower_case=request.param)
    pieces = " ".join(map(model.encode, [*RAW, "so too tat badly", "难吃 好"])).split()
    vocabulary = tiny_corpus(folder, dict.fromkeys(pieces), "xy").vocabulary
    return vocabulary, partial(cut_typed, model.cut)


def spliced(model, typed, output):
    vocabulary, tokenizer = model
    source, rewrite = vocabulary.parse([typed, output], tokenizer)
    return apply_edits(
        typed, Splicer(source, vocabulary.knowing(source.unknown_words)).edits(rewrite.word_ids)
    )


def test_tokenised_words_know_their_offsets_and_ids(corpus):
    [sentence] = corpus.vocabulary.parse([" b  zed\ta zed </s>"])
    assert [(w.text, w.start, w.end, w.ids) for w in sentence.words] == [
        ("b", 1, 2, (5,)),
        ("zed", 4, 7, (20,)),
        ("a", 8, 9, (4,)),
        ("zed", 10, 13, (20,)),
        ("</s>", 14, 18, (21,)),
    ]
    speller = corpus.vocabulary.knowing(sentence.unknown_words)
    assert speller.sentence([21, 4, 20, UNK]).text == "</s> a zed <unk>"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("The pasta at Luigi's wasn't good.", "the pasta at Luigi 's was n't good ."),
        ("WON\u2019T return!😡", "wo n't return !"),
        ("Cafe\u0301 (http://a.b/c), 4.50", "café ( http://a.b/c ) , 4.50"),
        ("Bad at 7 p.m., i.e. bad.", "bad at 7 p.m. , i.e. bad ."),
        ("服务很好", "服务 很 好"),
        ("Mr. <a href='x y'>Good.</a>", "mr. good ."),
    ],
)
def test_typed_text_is_tokenised_like_the_corpus(word_model, typed, expected):
    vocabulary, tokenizer = word_model
    [sentence] = vocabulary.parse([typed], tokenizer)
    assert vocabulary.knowing(sentence.unknown_words).sentence(sentence.ids).text == expected


@pytest.mark.parametrize(
    ("typed", "output", "expected"),
    [
        (
            "The pasta at Luigi's wasn't good.",
            "the pasta at Luigi 's was great .",
            "The pasta at Luigi's was great.",
        ),
        ("The pasta was good.", "the pasta was n't good .", "The pasta wasn't good."),
        ("the pasta was good .", "the pasta was n't good !", "the pasta was n't good !"),
        ("the pasta was good", "the pasta was n't good", "the pasta wasn't good"),
        ("It wasn't good", "It was very good !", "It was very good!"),
        (" The  pasta\twas  BAD 😡!", "the pasta was good !", " The  pasta\twas  GOOD 😡!"),
        ("🍝 Bad pasta 🤢", "great pasta", "🍝 Great pasta 🤢"),
        ("the <b>bad</b> pasta", "the good pasta", "the <b>good</b> pasta"),
        ("very 😡 bad pasta", "good pasta", "good 😡 pasta"),
        ("Not good.", "good .", "Good."),
        ("Will return.", "i will not return .", "I will not return."),
        ("Pasta (very bad), Zed", "pasta ( good ) , Zed", "Pasta (good), Zed"),
        ("The Pasta Was Bad", "the pasta was very good", "The Pasta Was Very Good"),
        ("服务好", "服务 很 好", "服务很好"),
        ("Pasta (very bad)", "pasta ( bad )", "Pasta (bad)"),
        ("bad,very bad", "good , great", "good,great"),
        ("Good, not bad.", "good .", "Good."),
    ],
)
def test_only_the_edited_words_change(word_model, typed, output, expected):
    assert spliced(word_model, typed, output) == expected


@pytest.mark.parametrize(
    ("words", "typed", "expected"),
    [
        (sorted(FUNCTION_WORDS), "No, will not.", "No, I will."),
        (sorted(FUNCTION_WORDS), "no, will not.", "no, i will."),
        (["no", "i", "will", "not"], "No, will not.", "No, i will."),
    ],
)
def test_a_new_i_takes_a_capital_in_english_with_capitals(tmp_path, words, typed, expected):
    vocabulary = tiny_corpus(tmp_path, [*words, ",", "."], "xy").vocabulary
    model = vocabulary, partial(cut_typed, DictionaryCutter(vocabulary.indices))
    assert spliced(model, typed, "no , i will .") == expected


def test_an_edit_is_no_wider_than_its_words(word_model):
    vocabulary, tokenizer = word_model
    source, output = vocabulary.parse(["The  pasta was bad.", "the pasta was good ."], tokenizer)
    assert Splicer(source, vocabulary).edits(output.word_ids) == [Edit(15, 18, "bad", "good")]


@pytest.mark.parametrize(
    ("typed", "output", "expected"),
    [
        ("The  Żółć wasn\u2019t good. 😀", "The Żółć was good.", "The  Żółć was good. 😀"),
        ("The soup was bad!", "The soup was bad, very bad!", "The soup was bad, very bad!"),
        ("菜很难吃。", "菜很 好。", "菜很好。"),
        ("菜很难吃。🍜", "菜很好。", "菜很好。🍜"),
    ],
)
def test_subwords_are_spliced_as_whole_words(subword_model, typed, output, expected):
    assert spliced(subword_model, typed, output) == expected


def test_a_word_of_several_pieces_is_one_word(subword_model):
    vocabulary, tokenizer = subword_model
    [sentence] = vocabulary.parse(["tat, wasn't too"], tokenizer)
    assert [word.text for word in sentence.words] == ["tat", ",", "wasn't", "too"]
    assert len(sentence.words[0].ids) > 1
    assert vocabulary.group(sentence.ids) == sentence.word_ids


TEXTS = st.text(st.sampled_from("The pasta wasn't. İß服务\u0301\u200d\u2581😀") | st.characters())


@given(TEXTS)
def test_words_lie_in_order_and_those_before_an_edit_stay_as_typed(word_model, subword_model, text):
    for vocabulary, tokenizer in (word_model, subword_model):
        [sentence] = vocabulary.parse([f"{text} pasta soup"], tokenizer)
        edges = [edge for word in sentence.words for edge in (word.start, word.end)]
        assert edges == sorted(edges)
        assert vocabulary.group(sentence.ids) == sentence.word_ids
        [[bad]] = (s.word_ids for s in vocabulary.parse(["bad"], tokenizer))
        splicer = Splicer(sentence, vocabulary.knowing(sentence.unknown_words))
        edits = splicer.edits([*sentence.word_ids[:-1], bad])
        assert apply_edits(sentence.text, edits) == f"{text} pasta bad"


@pytest.mark.parametrize(
    ("typed", "phrases", "expected"),
    [
        ("Pad Thai, padding (pad  thai)", ["pad thai", " "], [(0, 2), (5, 7)]),
        ("It wasn\u2019t good!", ["wasn't", "!"], [(1, 3), (4, 5)]),
        ("it was n't good", ["wasn't"], [(1, 3)]),
        ("服务很好", ["务很"], [(0, 2)]),
    ],
)
def test_phrases_are_found_whatever_their_case_or_punctuation(word_model, typed, phrases, expected):
    vocabulary, tokenizer = word_model
    [sentence] = vocabulary.parse([typed], tokenizer)
    assert words_within(sentence, find_phrases(typed, phrases)) == expected
