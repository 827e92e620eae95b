import json
import math
import shutil
import subprocess
import sys

import pytest
import sacrebleu

from fairseq_styletx.cli.main import main
from fairseq_styletx.evaluation.report import evaluate
from fairseq_styletx.formats.lines import read_lines, write_lines
from tests.support.helpers import STYLE_WORDS, refusal, run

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


def scores(arguments):
    return json.loads(run(f"styletx evaluate {arguments} --json").stdout)


def test_scores_of_a_known_system(data):
    report = scores(f"{data} {data}/ours")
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
    assert report["held_out_accuracy"] == {"svm-2gram": {"negative": 100, "positive": 100}}
    assert list(report["left_out"]) == ["similarity", "j", "fluency"]


def test_the_same_scores_from_python(data):
    (name, ours), _ = evaluate(data, [data / "ours"], target="positive").systems
    assert (name, ours["accuracy"].value, ours["unchanged"].value) == ("ours", 80, 20)


def test_files_alone_give_sacrebleus_scores_and_name_what_is_left_out(data):
    output, source = data / "ours/negative-positive", data / "test.negative"
    references = sorted(data.glob("references/negative-positive.*"))
    arguments = f"{output} --source {source} --references {references[0]} {references[1]}"
    ours, _ = scores(arguments)["systems"]
    texts = read_lines(output), list(map(read_lines, references))
    assert list(ours) == ["system", "bleu", "chrf", "self_bleu", "unchanged", "intervals"]
    assert ours["chrf"] == pytest.approx(sacrebleu.corpus_chrf(*texts).score, abs=1e-3)
    assert ours["bleu"] == pytest.approx(sacrebleu.corpus_bleu(*texts).score, abs=1e-3)
    lines = run(f"styletx evaluate {arguments}").stdout.splitlines()
    assert [line for line in lines if line.startswith("Left out")] == [
        "Left out without DATA or a pretrained --judge: Acc, G2, H2, self-G2, J",
        "Left out without --embedder: Sim, Flu",
        "Left out without DATA: WMD",
        "Left out without DATA or a pretrained --language-model: PPL",
    ]


def test_the_paired_test_tells_a_real_difference_from_none(data):
    """Unpaired, the first two systems' intervals overlap: 80 ±5.5 and 75 ±6."""
    for name, words in DIRECTIONS.items():
        sources = read_lines(data / f"test.{name.split('-')[0]}")
        write_lines(data / "worse" / name, flipped(sources[:75], words[0]) + sources[75:])
        write_lines(data / "level" / name, sources[:19] + flipped(sources[19:], words[0]))
    report = scores(f"{data} --paired {data}/ours {data}/worse {data}/level --metrics acc")
    worse, level, copy = report["differences"]
    assert [row["accuracy"] for row in (worse, level, copy)] == [-5, 1, -80]
    # 10 of 200 sentences differ, all one way: 1.96 · √(0.05 · 0.95 / 200) is 3 points.
    assert worse["intervals"]["accuracy"] == pytest.approx([-8, -2], abs=0.6)
    assert worse["p"]["accuracy"] < 0.01
    # 78 differ, both ways, so 1 point is 0.23 standard errors.
    assert level["p"]["accuracy"] == pytest.approx(0.82, abs=0.07)
    assert report["signature"].endswith("|test:paired-bs")


def test_groups_of_seeds_get_a_mean_a_deviation_and_a_test(tmp_path, capsys, caplog, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fairseq_styletx.evaluation.metrics.RESAMPLES", 10)
    write_lines(tmp_path / "source", ["same"] * 10)
    for name, kept in {"other": 9, "a1": 1, "a2": 1, "b1": 1, "b2": 3, "b3": 5}.items():
        write_lines(tmp_path / name, ["same"] * kept + [name[0]] * (10 - kept))

    def output(arguments):
        flags = "--source source --metrics unchanged --group a a1 a2 --group b b1 b2 b3"
        assert main(f"evaluate {arguments} {flags}".split()) == 0
        return capsys.readouterr().out

    report = json.loads(output("other --json"))
    assert report["groups"] == [
        {"group": "a", "runs": ["a1", "a2"], "unchanged": 10, "deviations": {"unchanged": 0}},
        {
            "group": "b",
            "runs": ["b1", "b2", "b3"],
            "unchanged": 30,
            "deviations": {"unchanged": 20},
        },
    ]
    # t is √3 on 2 degrees of freedom, so p = 1 - √(3 / 5).
    assert report["group_differences"] == [
        {"group": "b", "unchanged": 20, "p": {"unchanged": 0.2254}}
    ]
    [warning] = caplog.messages
    assert warning.startswith("a1 and a2 have the same outputs")
    lines = [" ".join(line.split()) for line in output("").splitlines()]
    assert {"b (3 runs) 30.0 (sd 20.0)", "Minus a Unchanged", "b +20.0 (p=0.225)"} <= set(lines)


def test_the_cache_is_used_only_for_the_same_texts_and_judges(data, capsys, monkeypatch):
    def table(*flags):
        command = ["evaluate", data, data / "ours", "--cache", data / "cache", *flags]
        assert main([*map(str, command), "--metrics", "Acc,unchanged", "--markdown"]) == 0
        return capsys.readouterr().out

    first = table()
    assert first.splitlines()[2].split()[:4] == ["|", "ours", "|", "80.0"]
    with monkeypatch.context() as patch:
        patch.setattr("fairseq_styletx.evaluation.report.Judges", None)
        assert table() == first
    for path in (data / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:20])
    assert table() == first
    shutil.copy(data / "test.negative", data / "ours/negative-positive")
    assert table().splitlines()[2].split()[3] == "40.0"
    assert "logistic-3gram: 100.0 (negative" in table("--judge", "logistic-3gram")


def test_a_judge_is_tested_on_every_style_and_never_on_its_training_text(data):
    """Ten test sentences have the wrong label, and so has one more that it was trained on."""
    positive, seen = read_lines(data / "test.positive"), read_lines(data / "train.negative")[0]
    wrong = read_lines(data / "test.negative")[:10]
    write_lines(data / "test.positive", [*positive[:90], *wrong, seen])
    report = scores(f"{data} {data}/ours/negative-positive --to positive")
    assert report["held_out_accuracy"] == {"svm-2gram": {"negative": 100, "positive": 90}}


FILES = "ours/negative-positive --source test.negative"
MISTAKES = {
    "ours": "ours is the only path",
    "--source test.negative": "a path is missing",
    "--group a ours other": "a path is missing",
    ". --group a ours": "--group a has too few runs",
    ". --group a ours ./ours": "ours is given to --group twice",
    ". --group a b c --group a d e": "two groups are named a",
    "--source test.negative --group ours/negative-positive test.negative test.positive": (
        "put a name before them"
    ),
    ". nowhere": "nowhere does not exist",
    ". ours --to happy": "unknown style 'happy'",
    ". ours --references test.positive": "--references goes with --source",
    ". ours --metrics J": "J needs --embedder",
    ". ours --metrics rouge": "'rouge' is not one of Acc, BLEU",
    ". ours --label formal": "'formal' is not LABEL=STYLE",
    ". ours --cache test.negative": "test.negative: File exists",
    "ours --source test.negative": "ours is a folder",
    f"{FILES} --references nowhere": "nowhere does not exist",
    f"{FILES} --references train.positive": "train.positive has 2000 lines but",
    f"{FILES} --split valid": "choose files in DATA",
    f"{FILES} --protocol sentiment": "add --from and --to",
}


def test_mistakes_are_reported_before_any_slow_import(data):
    program = """if True:
        import contextlib, sys
        from fairseq_styletx.cli.main import main
        for arguments in sys.argv[1:]:
            with contextlib.suppress(SystemExit):
                assert main(["evaluate", *arguments.split()]) == 1
        print({"torch", "sklearn", "sacrebleu", "transformers"} & sys.modules.keys())
    """
    command = [sys.executable, "-c", program, *MISTAKES]
    result = subprocess.run(command, cwd=data, capture_output=True, text=True)
    for line, message in zip(result.stderr.splitlines(), MISTAKES.values(), strict=True):
        assert line.startswith("error: ")
        assert message in line
    assert result.stdout == "set()\n"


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
