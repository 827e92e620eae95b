"""Reading tables and folders, cleaning them, and warning about them."""

from random import Random

import pytest

from fairseq_styletx.cli import training_options
from fairseq_styletx.cli.main import build_parser
from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation.diagnosis import confusions, shortage
from fairseq_styletx.formats.corpus.cleaning import TextCorpus
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.corpus.threshold import Threshold
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.training.inputs import TrainingInput

EXPECTED = {"bad": ['Cold, "raw" café'], "very_good": ["Fine"]}


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_text(content, encoding="utf-8", newline="")
    return Source(tmp_path / name, **options).read()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text,label\n"Cold, ""raw"" café",bad\nFine,very good\n'),
        ("a.CSV", '\ufeffStyle;TEXT \r\n BAD;"Cold, ""raw"" café"\r\n;\r\n\r\nVery  Good;Fine'),
        ("a.csv", 'Reviews, 2024\n\nid,text,label\n1,"Cold, ""raw"" café",bad,\n2,Fine,very good'),
        ("a.csv", 'text, label\n"Cold, ""raw"" café", bad\ntext, label\nFine, "very good"\nTotal'),
        ("a.csv", 'text,label\n"Cold, ""raw"" café",\uff42ad.\nFine,very\xa0good\n'),
        ("a.tsv", 'text\tlabel\nCold, "raw" café\tbad\nFine\tvery good\n'),
        ("a.txt", 'text\tlabel\n"Cold, ""raw"" café"\tbad\nFine\tvery good\n'),
        (
            "a.jsonl",
            '{"text": "Cold, \\"raw\\" caf\\u00e9", "label": "bad"}\n\n'
            '{"Label": "very good", "Text": "Fine"}\n{"text": null, "label": "bad"}',
        ),
    ],
)
def test_a_table_reads_the_same_however_saved(tmp_path, name, content):
    assert read(tmp_path, name, content).train == EXPECTED


def test_an_unquoted_tsv_keeps_its_quotes(tmp_path):
    texts = read(tmp_path, "a.tsv", 'text\tlabel\n"Raw" fish\ta\n"Fine\tb\n')
    assert texts.train == {"a": ['"Raw" fish'], "b": ['"Fine']}


def test_columns_and_styles_can_be_chosen(tmp_path):
    content = "text,review,stars\nx,A,1\nx,B,5.0\nx,C,3\nx,D,5\nx,E,\n"
    texts = read(
        tmp_path, "a.csv", content, text_column="Review", style_column="stars", styles=("1", "5")
    )
    assert texts.train == {"1": ["A"], "5": ["B", "D"]}
    assert texts.dropped == {
        "rows of other styles than --styles": 1,
        "rows without a text or a label": 1,
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "review;label\nx;y", "no column 'text'; .* --text-column: 'review', 'label'"),
        ("a.jsonl", '{"text": "a", "stars": 1}', "no column 'label' or 'style'.*'text', 'stars'"),
        ("a.csv", "text,Text,label\n", "two columns named 'text'"),
        ("a.csv", 'text,label\n"a\nb",x\nc, d,y', "line 4: 3 cells under 2 columns"),
        ("a.csv", 'text,label\na,x\n"b,y\nc,z', "line 3: a quoted cell does not end"),
        ("a.csv", "\n\n", "is empty"),
        ("a.csv", "text,label\na,x\nb,X", r"gives the styles \['x'\]"),
        ("a.csv", "text,label\na,x/y\nb,x:y", "line 3: 'x:y' is too like 'x/y'"),
        ("a.csv", "text,label\n" + "".join(f"a,{n}\n" for n in range(99)), "line 22: .* 20 styles"),
        ("a.json", '["a", "b"]', "line 1: not a JSON object"),
        ("a.jsonl", '{"text": "a", "label": [1]}', "line 1: 'label' holds several values"),
        ("a.xlsx", "PK", "is damaged, has a password or is not a workbook"),
        ("a.xls", "PK", ".xls files are not supported; use .xlsx or .csv"),
        ("a.parquet", "PAR1", "is damaged or not Parquet"),
        ("a.csv.gz", "text,label", "is cut short or not gzip"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


STARS = 'text,stars\nA,1\nB,2.0\nC,3\nD,"4,5"\nE, 5\nF,N/A\nG,\u22121\n'


@pytest.mark.parametrize(
    ("threshold", "styles", "expected", "dropped"),
    [
        ("3", (), {"high": ["C", "D", "E"], "low": ["A", "B", "G"]}, 1),
        ("2:4.5", ("Bad", "very good"), {"bad": ["A", "B", "G"], "very_good": ["D", "E"]}, 2),
        ("-1:5", (), {"high": ["E"], "low": ["G"]}, 5),
    ],
)
def test_a_threshold_makes_two_styles_of_numbers(tmp_path, threshold, styles, expected, dropped):
    options = {"style_column": "stars", "styles": styles, "threshold": Threshold.parse(threshold)}
    texts = read(tmp_path, "a.csv", STARS, **options)
    assert (texts.train, texts.dropped.total()) == (expected, dropped)


@pytest.mark.parametrize(
    ("label", "styles", "message"),
    [
        ("good", (), "line 3: --threshold needs a number such as 1234.5, not 'good'"),
        ('"1,234"', (), "line 3: --threshold needs a number such as 1234.5, not '1,234'"),
        ("2", (), r"gives the styles \['low'\].*--threshold"),
        ("5", ("a", "A"), "give --styles two names"),
    ],
)
def test_a_threshold_that_does_not_fit_is_refused(tmp_path, label, styles, message):
    content = f"text,label\nA,1\nB,{label}"
    with pytest.raises(InputError, match=message):
        read(tmp_path, "a.csv", content, styles=styles, threshold=Threshold(3, 3))


def test_train_hands_every_way_of_reading_on_to_prepare(tmp_path):
    source = Source(
        tmp_path, "2", "1", ("a", "b"), "cp1252", "words", True, "-x", "text", Threshold(-1, 0.5)
    )
    args = build_parser().parse_args(["prepare", *source.arguments, "--out", "corpus"])
    options = training_options.options(args)
    of_writing = {"out", "lower_case", "plain", "by_meaning", "entailment_model", "seconds"}
    reading = {name: value for name, value in options.items() if name not in of_writing}
    assert TrainingInput.of(**reading).source == source


def test_a_folder_may_hold_a_table_for_each_split(tmp_path):
    for split in ("train", "dev", "test"):
        write_lines(tmp_path / f"{split}.csv", ["text,label", f"{split} a,a", f"{split} b,b"])
    texts = Source(tmp_path).read()
    assert texts.train == {"a": ["train a"], "b": ["train b"]}
    assert texts.valid == {"a": ["dev a"], "b": ["dev b"]}


def test_names_that_look_like_splits_get_a_warning(tmp_path, caplog):
    for name in ("contest", "devout"):
        write_lines(tmp_path / f"{name}.txt", ["a"])
    Source(tmp_path).read()
    assert not caplog.messages
    for name in ("train-original", "modern_dev"):
        write_lines(tmp_path / f"{name}.txt", ["a"])
    Source(tmp_path).read()
    [message] = caplog.messages
    assert "look like splits: modern_dev.txt, train-original.txt;" in message


def sentences(style, count=40):
    return [f"{style} number {n}" for n in range(count)]


def test_a_messy_folder_reads_like_a_clean_one(tmp_path):
    for style in "ab":
        write_lines(tmp_path / "clean" / f"train.{style}", sentences(style))
        messy = ["", *(f" {line.replace(' ', '  ')}\t\r" for line in sentences(style)), " "]
        write_lines(tmp_path / "messy" / f"Train.{style}.txt", messy)
        write_lines(tmp_path / "plain" / f"{style.upper()}.TXT", messy)
    clean, *others = (TextCorpus.read(Source(tmp_path / n)) for n in ("clean", "messy", "plain"))
    assert others == [clean, clean]


def test_cleaning_counts_what_it_drops_and_holds_out_whole_texts(tmp_path):
    texts = [f"First of {n}! Second of {n}! Shared." for n in range(40)]
    write_lines(tmp_path / "a.txt", [*texts, *texts, "...", "long " * 101])
    write_lines(tmp_path / "b.txt", [*sentences("b"), "Shared."])
    write_lines(tmp_path / "valid.b", ["given", "b number 0"])
    corpus = TextCorpus.read(Source(tmp_path))
    assert corpus.dropped == {
        "repeated sentences": 80,
        "sentences found under several styles": 81,
        "sentences without a word": 1,
        "sentences of more than 100 words": 1,
        "sentences also given for validation": 1,
    }
    held_out, trained = (
        {s.split()[-1] for s in part["a"]} for part in (corpus.valid, corpus.train)
    )
    assert (len(corpus.valid["a"]), len(held_out), len(trained)) == (4, 2, 38)
    assert not held_out & trained
    assert corpus.train["b"] == sentences("b")[1:]
    assert corpus.uses_subwords


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("notes", [], "has 1 styles' files"),
        ("train.b", ["", " "], "style 'b' has 0 distinct sentences"),
        ("train.b", ["same"] * 20, "style 'b' has 1 distinct sentences"),
        ("train.b", sentences("a"), "has 0 distinct sentences that no other style has"),
        ("train.b.bak", sentences("b"), "a style's name may have only"),
        ("train.A.txt", sentences("a"), "are both style 'A'"),
    ],
)
def test_a_bad_folder_is_refused(tmp_path, name, lines, message):
    write_lines(tmp_path / "train.a", sentences("a"))
    write_lines(tmp_path / name, lines)
    with pytest.raises(InputError, match=message):
        TextCorpus.read(Source(tmp_path))


def test_a_corpus_that_cannot_work_gets_its_warning(demo_data):
    negative, positive = (read_lines(demo_data / f"train.{s}") for s in ("negative", "positive"))
    mixed = Random(0).sample(negative + positive, 4000)
    assert confusions({"a": negative, "b": positive}) == []
    assert shortage({"a": negative, "b": positive}) is None
    assert "too little data" in shortage({"a": negative[:300], "b": positive})
    for first, second, expected in [
        (mixed[:2000], mixed[2000:], "a and b can hardly be told apart"),
        (mixed[:2000], [s.upper() for s in mixed[2000:]], "differ only by case or punctuation"),
        (mixed[:2000], [s[:-1] + "!" for s in mixed[2000:]], "differ only by case or punctuation"),
    ]:
        [warning] = confusions({"a": first, "b": second})
        assert expected in warning
