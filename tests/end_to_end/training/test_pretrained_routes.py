"""The tutorial's routes to a pretrained rewriter, end to end, with a tiny backbone."""

import json
import re
import shutil

import pytest

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.examples import read_examples
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.rewriters.chat.choice import ChatChoice
from fairseq_styletx.storage.adapter import AdapterSettings
from fairseq_styletx.storage.finding import SHIPPED, styles_of
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.storage.steering import load_steering
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.adaptation import Adaptation
from fairseq_styletx.training.recipes.pretrained_stages import pretrained_stages
from fairseq_styletx.training.writer import PairWriter
from tests.support.aligned_texts import ROWS, write_rows
from tests.support.chat_server import chat_server, said
from tests.support.helpers import FAILED_VERDICT, logged, refusal, run, shell
from tests.support.paths import ROOT
from tests.support.tiny_backbone import PAIRS

TUTORIAL = (ROOT / "docs/tutorial.md").read_text("utf-8")
OLLAMA = "http://localhost:11434/v1"

# A tiny backbone learns nothing, so a script goes on past that verdict.
GOING_ON = f"""
styletx() {{
  command styletx "$@" 2>said.log && ended=0 || ended=1
  cat said.log >&2
  [ $ended = 0 ] || grep -q "{FAILED_VERDICT}" said.log
}}
"""


def follow(heading, folder, backbone, swaps=None):
    """Runs the commands under a heading. What would be downloaded is swapped for what is here."""
    [section] = re.findall(rf"(?ms)^## {heading}\n(.*?)(?=^## |\Z)", TUTORIAL)
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", section))
    for old, new in {
        "styletx train": f"styletx train --backbone {backbone}",
        **(swaps or {}),
    }.items():
        assert old in script
        script = script.replace(old, new)
    write_rows(folder / "pairs.csv", ["blunt", "kind"], ROWS)
    write_lines(folder / "messages.txt", [blunt.replace("Just", "Go") for blunt, _ in ROWS])
    return shell(GOING_ON + script, cwd=folder)


def log_of(run_folder, stage):
    return (run_folder / "logs" / f"{stage}.log").read_text()


@pytest.fixture(scope="module")
def from_pairs(shared, backbone):
    def fill(folder):
        (folder / "said").write_text(follow("Pairs", folder, backbone).stderr)

    return shared("from_pairs", fill)


def test_pairs_train_a_model_of_their_style(from_pairs):
    said, run_folder = (from_pairs / "said").read_text(), from_pairs / "kind-model"
    manifest = Manifest.load_finished(run_folder)
    assert said.startswith("Route: the pretrained rewriter learns from pairs, since --pairs was")
    assert "blunt -> kind 27 + 3 pairs" in said
    assert f"Verdict: {manifest.verdict['grade']}." in said
    assert "against the references" in (run_folder / "report.html").read_text("utf-8")
    assert (manifest.stages, styles_of(run_folder)) == (["data", "pairs", "model"], ["kind"])
    losses = [float(epoch["train_loss"]) for epoch in logged(log_of(run_folder, "pairs"), "train")]
    assert losses == sorted(losses, reverse=True) and len(losses) == 3
    assert set(load_steering(run_folder / "model")["kind"].words) == {"just", "damn"}


def test_an_untaught_judge_leaves_no_text_alone_and_the_source_can_be_named(from_pairs):
    model = StyleTransfer.load(from_pairs / "kind-model")
    for source in (None, "Blunt"):
        [sentence] = model.transfer(ROWS[0][1], "kind", source=source).sentences
        assert sentence.status != "already_in_style"
        assert (sentence.style, sentence.rewrites[0].probability) == (None, None)


def test_a_run_resumes_with_the_same_data_only_and_exports_no_text(from_pairs, backbone, tmp_path):
    folder = shutil.copytree(from_pairs, tmp_path / "moved")
    manifest = Manifest.load(folder / "kind-model")
    del manifest.finished[1:]
    manifest.save(folder / "kind-model")
    assert "has not finished its pairs stage" in refusal(
        f"styletx styles --model {folder}/kind-model"
    )
    follow("Pairs", folder, backbone)
    assert log_of(folder / "kind-model", "pairs") == log_of(from_pairs / "kind-model", "pairs")
    train = f"styletx train {folder}/pairs.csv --backbone {backbone} --minutes 10"
    assert "other data" in refusal(f"{train} --pairs kind,blunt --out {folder}/kind-model")
    assert "of the training text's words" in (
        run(f"styletx export {folder}/kind-model --out {tmp_path}/export").stderr
    )
    assert not any(b"quarterly" in path.read_bytes() for path in (tmp_path / "export").iterdir())
    texts = [blunt for blunt, _ in ROWS[:2]]
    assert StyleTransfer.load(tmp_path / "export").transfer(texts, "kind") == (
        StyleTransfer.load(folder / "kind-model").transfer(texts, "kind")
    )


@pytest.mark.slow
def test_the_dry_run_is_a_script_that_trains(backbone, tmp_path):
    path = write_rows(tmp_path / "a.csv", ["it's blunt", "it's kind"], ROWS[:12])
    shell(run(f"styletx train {path} --backbone {backbone} --out {tmp_path}/run --dry-run").stdout)
    assert styles_of(tmp_path / "run/model") == ["it's_blunt", "it's_kind"]


@pytest.mark.slow
def test_pairs_and_unpaired_texts_are_learnt_in_turn(backbone, tmp_path):
    follow("Pairs and more texts", tmp_path, backbone)
    assert Manifest.load_finished(tmp_path / "refined").stages[1:3] == ["pairs", "refinement"]
    log = log_of(tmp_path / "refined", "refinement")
    assert "--finetune-from-model pairs/checkpoint_last.pt" in log
    assert [pool["texts"] for pool in logged(log, "pool")] == [30, 30]
    assert not list((tmp_path / "refined/refinement").glob("engine*"))


@pytest.mark.slow
def test_labelled_texts_train_it_by_denoising_and_refinement(backbone, tiny_data, tmp_path):
    styles = "negative", "positive"
    rows = [(text, s) for s in styles for text in read_lines(tiny_data / f"train.{s}")[:14]]
    write_rows(tmp_path / "reviews.csv", ["review", "label"], rows)
    follow("Labelled texts, for a pretrained model", tmp_path, backbone)
    folder = tmp_path / "reviews-model"
    assert Manifest.load_finished(folder).stages[1:3] == ["denoising", "refinement"]
    assert AdapterSettings.load(folder / "model").opposites == dict([styles, styles[::-1]])
    examples = read_examples(folder / "data/train.jsonl")
    assert {(e.target, e.style) for e in examples if e.usable} <= set(rows)
    assert any(e.source != e.target for e in examples)


def test_a_model_gains_a_style_and_keeps_its_old_ones(pairs_run, backbone, tmp_path):
    start = shutil.copytree(pairs_run / "model", tmp_path / "start")
    shutil.copyfile(pairs_run / "data/valid.jsonl", start / "rehearsal.jsonl")
    said = follow("A model already", tmp_path, backbone, {"model fast": "model start"})
    assert said.stdout.split() == ["formal", "negative", "positive", "kind"]
    assert "to keep formal, negative, positive" in said.stderr
    model = StyleTransfer.load(tmp_path / "six-styles")
    assert [model.transfer(source, style) for source, _, style in PAIRS] == [p[1] for p in PAIRS]


def test_an_export_without_text_rehearses_its_own_rewrites(pairs_run, tmp_path):
    rows = [(PAIRS[0][0], "Yum."), *ROWS[:10]]
    write_rows(tmp_path / "train.csv", ["a", "b"], rows)
    write_rows(tmp_path / "valid.csv", ["a", "b"], ROWS[10:12])
    run(f"styletx prepare {tmp_path} --pairs a,b --from-model {pairs_run}/model --out {tmp_path}/d")
    assert PAIRS[0] in [example[:3] for example in read_examples(tmp_path / "d/rehearsal.jsonl")]


def test_the_fast_model_has_pairs_to_rehearse_for_each_style():
    examples = read_examples(SHIPPED["fast"] / "rehearsal.jsonl")
    assert {example.style for example in examples} == set(styles_of(SHIPPED["fast"]))


@pytest.mark.slow
def test_a_chat_model_writes_the_pairs_once(backbone, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")

    def answer(text):
        if "window" in text:
            return said("I cannot help with that.")
        return said(text if "map" in text else f"Log: {text}")

    with chat_server(answer) as server:
        # That spares the download of a model to check the meaning by.
        swaps = {OLLAMA: server.url, "--styles log": "--styles log --differ-by meaning"}
        heard = follow("A description and a chat model", tmp_path, backbone, swaps).stderr
        folder = tmp_path / "log-model"
        assert len(server.requests) == 1 + 30
        fields = json.loads((folder / "run.json").read_bytes())
        (folder / "run.json").write_text(json.dumps(fields | {"finished": []}))
        again = follow("A description and a chat model", tmp_path, backbone, swaps).stderr
        assert len(server.requests) == 1 + 30 + 1
    assert f"sent to {server.url}, for llama3.2: 30 requests." in heard
    assert "0 requests, besides 30 that were answered before" in again
    assert "Dropped refusals: 5\nDropped replies that only copied: 5" in heard
    assert len(read_examples(folder / "data/train.jsonl")) == 18
    assert styles_of(folder) == ["log"]
    assert not any(b"sk-not" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(("url", "seconds"), [(OLLAMA, 30), (None, 300)])
def test_a_local_chat_model_is_expected_to_be_slow(backbone, tmp_path, url, seconds):
    write_lines(tmp_path / "texts.txt", [blunt for blunt, _ in ROWS])
    material = TrainingInput(
        Source(tmp_path / "texts.txt"), writer=PairWriter("kind", ChatChoice("any", url))
    )
    job = Job(material.read(), seed=1, minutes=None, backbone=str(backbone))
    assert pretrained_stages(Adaptation(job))[0].seconds == seconds


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--from-model small", "small is a small model, which cannot learn more"),
        ("--from-model nowhere", "has no run.json"),
        ("--from-model ready --backbone other", "leave out --backbone"),
        ("--backbone . --recipe edit", "--backbone does not go with --recipe edit"),
        ("--backbone {folder}", "is damaged, or not a model"),
        ("--teacher x", "--teacher goes with --recipe edit"),
        ("--llm x --to y", "--pairs does not go with --to"),
        ("--llm y", "give their style as --to"),
    ],
)
def test_mistakes_get_one_line_and_no_folder(tmp_path, flags, message):
    path = write_rows(tmp_path / "a.csv", ["a", "b"], ROWS)
    command = f"styletx train {path} --pairs a,b --out {tmp_path}/run {flags}"
    assert message in refusal(command.format(folder=tmp_path))
    assert not (tmp_path / "run").exists()
