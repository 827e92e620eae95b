import json
import math
import shutil

import pytest
import sacrebleu

from fairseq_styletx.cli.main import main
from fairseq_styletx.evaluation.judges import END, TrigramModel
from fairseq_styletx.text.lines import read_lines, write_lines
from tests.helpers import STYLE_WORDS, refusal, run

DIRECTIONS = {"negative-positive": ("tasty", "fresh"), "positive-negative": ("bland", "stale")}


def flipped(lines, word):
    opinions = set().union(*STYLE_WORDS.values())
    return [" ".join(word if w in opinions else w for w in line.split()) for line in lines]


@pytest.fixture
def data(tmp_path, demo_data):
    """The demo corpus with two references, and a system that rewrites 80 of each 100 sentences."""
    folder = shutil.copytree(demo_data, tmp_path / "data")
    for name, words in DIRECTIONS.items():
        sources = read_lines(folder / f"test.{name.split('-')[0]}")
        for number, word in enumerate(words):
            write_lines(folder / "references" / f"{name}.{number}", flipped(sources, word))
        write_lines(folder / "ours" / name, flipped(sources[:80], words[0]) + sources[80:])
    return folder


def test_scores_of_a_known_system(data):
    report = json.loads(run(f"styletx evaluate {data} {data}/ours --json").stdout)
    ours, copy = report["systems"]
    expected_bleu = sum(
        sacrebleu.corpus_bleu(
            read_lines(data / "ours" / name),
            [read_lines(data / "references" / f"{name}.{n}") for n in (0, 1)],
            tokenize="none",
        ).score
        for name in DIRECTIONS
    ) / len(DIRECTIONS)
    assert (ours["system"], ours["accuracy"], ours["unchanged"]) == ("ours", 80, 20)
    assert ours["bleu"] == pytest.approx(expected_bleu, abs=1e-3)
    assert ours["g2"] == pytest.approx(math.sqrt(80 * expected_bleu), abs=1e-3)
    assert ours["h2"] == pytest.approx(160 * expected_bleu / (80 + expected_bleu), abs=1e-3)
    # The binomial interval: 1.96 · √(0.8 · 0.2 / 200) is 5.5 points.
    assert ours["intervals"]["accuracy"] == pytest.approx([74.5, 85.5], abs=1)
    assert (copy["system"], copy["accuracy"], copy["self_bleu"], copy["wmd"]) == (
        "copy the input",
        0,
        100,
        0,
    )
    assert "|refs:2,2|tok:none|" in report["signature"]


def test_one_file_without_references(data, capsys):
    shutil.rmtree(data / "references")
    assert (
        main(["evaluate", str(data), str(data / "ours/negative-positive"), "--to", "positive"]) == 0
    )
    heading, _, ours, copy, *_ = capsys.readouterr().out.splitlines()
    assert heading.split() == ["System", "Acc", "self-BLEU", "self-G2", "WMD", "PPL", "Unchanged"]
    assert ours.split()[:2] == ["negative-positive", "80.0"]
    assert copy.startswith("copy the input")


@pytest.mark.parametrize("name", ["references/negative-positive.1", "ours/positive-negative"])
def test_files_of_the_wrong_length_are_refused(data, name):
    write_lines(data / name, ["one line"])
    assert f"{name} has 1 lines but" in refusal(f"styletx evaluate {data} {data}/ours")


def test_kneser_ney_by_hand():
    model = TrigramModel([["a", "b"], ["a", "c"]])
    # b ends 1 of the 5 distinct bigrams; 4 words were seen, and there is one unseen.
    unigram = (1 - 0.75 + 0.75 * 4 / 5) / 5
    bigram = (1 - 0.75 + 0.75 * 2 * unigram) / 2
    assert model.probability(("b",)) == pytest.approx(unigram)
    assert model.probability(("never seen", "a", "b")) == pytest.approx(bigram)
    words = ["a", "b", "c", END, "unseen"]
    assert sum(model.probability(("a", "b", word)) for word in words) == pytest.approx(1)
