"""The reproduction script on a toy corpus, and the parts that decide what it reports."""

import json
import math
import re
import shlex
import subprocess
from importlib import import_module

import numpy as np
import pytest
from fairseq import options
from omegaconf import OmegaConf

from fairseq_styletx import StyleTransfer
from fairseq_styletx.evaluation.metrics import Score
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.storage.pool import Entry, Pool
from fairseq_styletx.tasks.edit_denoising import EditDenoisingConfig, EditDenoisingTask
from fairseq_styletx.tasks.parts.base import networks_of
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.edit import edit_stages
from fairseq_styletx.training.recipes.stage import USER_DIR
from fairseq_styletx.training.recipes.wst import wst_stages
from reproduction.claims import COMPARISONS, REPORTED, Claim, compare
from reproduction.judging import ScoredRun, mean_score
from reproduction.published import Published, run_example
from reproduction.recurrence import count_recurrence
from reproduction.report import write_report
from reproduction.training import Run
from reproduction.variants import all_variants
from tests.support.forking import forked_commands
from tests.support.helpers import run
from tests.support.papers import PAPERS_SETTINGS
from tests.support.paths import ROOT
from tests.support.tiny_models import tiny_editor

SCRIPT = ROOT / "scripts/reproduce.py"


def job_for(data, seed=1):
    return Job(TrainingInput(Source(data)).read(), seed, None)


def variants(job, full=None, minutes=None):
    return {v.key: v for v in all_variants(job, full, minutes)}


def reproduce(*arguments):
    command = [forked_commands() / "python", SCRIPT, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def job(demo_data):
    return job_for(demo_data)


def test_the_full_variants_are_the_recipes_and_every_claim_has_its_variants(job):
    found = variants(job)
    assert found["wst/full"].stages == wst_stages(job)
    assert found["edit/full"].stages == edit_stages(job)
    assert {*REPORTED, *(key for claim in COMPARISONS for key in claim[1:3])} == found.keys()


@pytest.mark.parametrize(
    ("key", "own"),
    [
        ("sedae/vanilla", ["back_translation"]),
        ("wst/no_component", []),
        ("wst/no_fluency", ["transfer"]),
        ("wst/no_restoration", ["reconstruction", "warm_up", "transfer"]),
        ("edit/no_copy", ["denoising", "back_translation"]),
        ("edit/no_reranking", []),
        ("edit/unranked_pairs", ["back_translation"]),
        ("edit/recurring", ["back_translation"]),
    ],
)
def test_a_variant_shares_every_stage_up_to_its_change(job, tmp_path, key, own):
    found = variants(job)
    full = Run(found[f"{found[key].table}/full"], job, tmp_path).stage_folders
    folders = Run(found[key], job, tmp_path).stage_folders
    assert [name for name, folder in folders.items() if folder != full[name]] == own


def test_other_data_or_settings_share_no_model(job, demo_data, three_style_data, tmp_path):
    def models(job, **settings):
        runs = [Run(v, job, tmp_path) for v in variants(job, **settings).values()]
        return {r.stage_folders[r.variant.stages[-1].name] for r in runs}

    others = [
        models(job_for(demo_data, 2)),
        models(job_for(three_style_data)),
        models(job, minutes=0.1),
    ]
    assert not any(models(job) & other for other in others)


def test_minutes_cut_every_variant_of_a_table_alike(job):
    whole, cut = variants(job), variants(job, minutes=0.25)
    share = 15 / sum(stage.seconds for stage in whole["wst/full"].stages[-4:])
    expected = math.ceil(share * whole["wst/full"].stages[-1].updates)
    for key in ("wst/full", "wst/ungated", "wst/frozen"):
        assert cut[key].stages[-1].values_of("--max-update")[-1] == str(expected)


def parsed(stage):
    for name in (
        "denoising",
        "back_translation",
        "language_modeling",
        "edit_back_translation",
        "wst",
    ):
        import_module(f"fairseq_styletx.tasks.{name}")
    arguments = [word for word in stage.command[1:] if word not in ("--user-dir", USER_DIR)]
    return vars(options.parse_args_and_arch(options.get_training_parser(), arguments))


def test_the_variants_of_a_table_are_settings_that_fairseq_takes_and_all_differ(job):
    found = variants(job)
    ends = {
        str([parsed(s) for s in v.stages[6:]]) + str(v.rerank) + v.table for v in found.values()
    }
    assert len(ends) == len(found)


@pytest.fixture(scope="module")
def full(job, demo_data):
    return variants(job, Published.read(demo_data, seed=7))


def test_full_settings_are_the_papers(full):
    stages = {stage.name: stage for key in ("sedae/full", "wst/full") for stage in full[key].stages}
    for name, expected in PAPERS_SETTINGS.items():
        settings = parsed(stages[name])
        assert {flag: settings[flag] for flag in expected} == expected


def test_the_examples_ablations_are_those_of_full(full):
    table = re.findall(
        r"`(\w+).sh` \| `(--name (\w+).*)`", (ROOT / "examples/README.md").read_text()
    )
    assert len(table) == 9

    def without_paths(words):
        return [word for word in words[:-2] if "/" not in word and word != "bin"]

    for paper, flags, name in table:
        printed = run_example(f"{paper}.sh", "run", "--dry-run", "--seed=7", *flags.split())
        stages = full[f"{paper}/{name}"].stages[-len(printed) :]
        for line, stage in zip(printed, stages, strict=True):
            place = stage.command.index("--save-dir")
            ours = [*stage.command[:place], *stage.command[place + 2 :], "", ""]
            assert sorted(without_paths(shlex.split(line))) == sorted(without_paths(ours))


def test_full_keeps_repeats_and_lines_of_two_sentences(job, tmp_path):
    lines = {
        "train.a": ["x . y .", "x . y .", "z"],
        "train.b": ["z"],
        "valid.a": ["z"],
        "valid.b": ["w"],
    }
    for name, own in lines.items():
        (tmp_path / name).write_bytes(("\ufeff" + "\r\n".join(own)).encode())
    corpus, dictionary, *_ = Published.read(tmp_path, 1).stages("sedae")
    corpus.action(tmp_path / "run")
    written = {path.name: read_lines(path) for path in (tmp_path / "run/corpus").iterdir()}
    assert written == lines | {"all": ["x . y .", "x . y .", "z", "z"]}
    assert dictionary.values_of("--trainpref") == ["corpus/all"]


@pytest.mark.parametrize(
    ("key", "read"),
    [
        ("sedae/full", {"classifier", "denoising"}),
        ("wst/full", {"classifier", "language_model", "reconstruction"}),
    ],
)
def test_a_full_variants_last_stage_reads_the_earlier_ones(full, key, read):
    *earlier, last = full[key].stages
    paths = {word for word in last.command if word.endswith(".pt")}
    assert paths == {stage.checkpoint for stage in earlier if stage.name in read}
    assert len(paths) == len(read)
    assert last.command[1] == "bin"


def test_full_shares_no_stage_with_the_default_recipe(job, full, tmp_path):
    papers, ours = (
        Run(full[key], job, tmp_path).stage_folders for key in ("wst/full", "edit/full")
    )
    assert not set(papers.values()) & set(ours.values())


@pytest.mark.parametrize("is_yelp", [False, True])
def test_the_papers_figures_are_shown_only_for_their_corpus(job, tmp_path, is_yelp):
    scores = {split: {"accuracy": mean_score([50, 50])} for split in ("test", "valid")}
    runs = [
        Run(variants(job)[f"sedae/{name}"], job, tmp_path) for name in ("vanilla", "classifier")
    ]
    scored = [ScoredRun(run, 0, scores) for run in runs]
    tables = write_report(tmp_path, {}, scored, [], REPORTED if is_yelp else {})
    stored = (tmp_path / "results.json").read_text()
    found = ["Paper" in tables, "73.3, 51.9" in tables, "+9.0" in tables, "73.3" in stored]
    assert found == [is_yelp] * 4


def test_the_pool_and_the_reranking_of_pairs_are_ablated_apart(job):
    def changes(key, base):
        ours, theirs = (parsed(variants(job)[f"edit/{k}"].stages[-1]) for k in (key, base))
        return {flag for flag in ours if ours[flag] != theirs[flag]}

    assert changes("no_refinement", "recurring") == {"no_refinement"}
    assert changes("recurring", "full") == {"same_sentences", "max_epoch", "round_size"}
    assert changes("unranked_pairs", "full") == {"no_rerank", "no_refinement"}


def test_recurrence_by_hand():
    rounds = [
        [Entry(0, 1, b"a", 0), Entry(1, 0, b"b", 0)],
        [Entry(0, 1, b"c", 1), Entry(1, 2, b"b", 0)],
        [Entry(0, 1, b"c", 1), Entry(1, 0, b"b", 0), Entry(1, 2, b"d", 1)],
    ]
    counts = [list(row.values()) for row in count_recurrence(rounds)]
    assert counts == [[2, 0, 0], [2, 1, 0], [3, 3, 2]]


@pytest.mark.parametrize(
    ("mean", "verdict"),
    [(2.1, "held"), (1.8, "within noise"), (-1.8, "within noise"), (-2.1, "failed")],
)
def test_a_verdict_needs_the_whole_interval(mean, verdict):
    draws = mean + np.random.default_rng(0).normal(size=100_000)
    assert Claim("", "", "", Score(mean, draws)).verdict == verdict


def test_differences_are_paired():
    """The two systems differ by far less than the sentences do, but on every sentence."""
    sentences = np.arange(100.0)
    scores = {"sedae/classifier": {"accuracy": mean_score(sentences + 1)}}
    [claim] = compare(scores | {"sedae/vanilla": {"accuracy": mean_score(sentences)}}, REPORTED)
    assert (format(claim.difference, "+.1f"), claim.reported) == ("+1.0 ±0.0", 9.0)


def test_random_spans_mark_as_many_words_elsewhere(bin_folder, classifier):
    def marks(**flags):
        config = EditDenoisingConfig(classifier=str(classifier), **flags)
        config.data, config.train_subset = str(bin_folder), "train"
        task = EditDenoisingTask(OmegaConf.structured(config))
        task.networks = networks_of(tiny_editor(task.corpus), task)
        return [task.noise.marks(pair) for pair in task.real_pairs(task.train_split, range(200))]

    guided, random = marks(), marks(random_spans=True)
    assert list(map(sum, guided)) == list(map(sum, random))
    assert sum(map(list.__ne__, guided, random)) > 140


def test_a_corpus_without_test_sentences_is_refused_before_any_training(three_style_data, tmp_path):
    process = reproduce(three_style_data, "--out", tmp_path)
    [line] = [line for line in process.communicate()[1].splitlines() if "| INFO |" not in line]
    assert process.returncode == 1
    assert line.startswith(f"error: {three_style_data}/test.negative is missing")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_two_processes_share_the_work_and_a_third_trains_nothing(demo_data, tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    for path in demo_data.iterdir():
        write_lines(data / path.name, read_lines(path)[: 300 if "train" in path.name else 10])
    arguments = [data, "--out", out, "--minutes", "0.1"]
    processes = [
        reproduce(*arguments, "--only", *names)
        for names in (["sedae"], ["wst/full", "edit/recurring", "edit/no_refinement"])
    ]
    logs = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], logs
    assert "".join(logs).count("done in") == len(list(out.glob("stages/*/")))
    tables, log = reproduce(
        *arguments, "--only", "sedae/full", "--draw", "negative", "A $5 $tale soup."
    ).communicate()
    assert "done in" not in log
    assert tables.strip() == (out / "tables.md").read_text("utf-8").strip()

    results = json.loads((out / "results.json").read_bytes())
    entries = {f"{entry['table']}/{entry['variant']}": entry for entry in results["variants"]}
    assert list(entries)[6:] == [
        "wst/full",
        "wst/no_component",
        "wst/no_stage_2",
        "edit/no_back_translation",
        "edit/recurring",
        "edit/no_refinement",
        "edit/greedy_no_back_translation",
        "edit/greedy_recurring",
        "edit/greedy_no_refinement",
    ]
    assert list(results["figures"]) == [
        "sedae_figure_3",
        "sedae_figure_4",
        "wst_figure_3",
        "edit_pool",
    ]
    _, *later = results["figures"]["edit_pool"]["recurring"]
    assert later
    assert all(counts["recurred"] == counts["sentences"] for counts in later)
    assert (out / "wst_figure_3.png").read_bytes().startswith(b"\x89PNG")

    folder = out / "runs/edit/recurring"
    [report, _] = json.loads(run(f"styletx evaluate {data} {folder}/outputs/test --json").stdout)[
        "systems"
    ]
    assert entries["edit/recurring"]["test"]["self_bleu"] == {
        "value": report["self_bleu"],
        "interval": report["intervals"]["self_bleu"],
    }
    rewrites = StyleTransfer.load(folder).transfer(
        read_lines(data / "test.negative"), "positive", source="negative"
    )
    assert rewrites == read_lines(folder / "outputs/test/negative-positive")
    pool = Pool(out / "runs/sedae/full/back_translation")
    first, second = ({winner.sentence for winner in pool.load_round(n)} for n in (1, 2))
    assert first == second
    assert 0 < len(first) < 600
