"""The manual's examples, links and figures."""

import re
import runpy
from importlib.util import find_spec

import pytest
import torch

from fairseq_styletx.formats.lines import read_lines, write_lines
from tests.support.helpers import printed, run, shell, stock_command
from tests.support.paths import ROOT

EXTENDING = ROOT / "examples/extending"
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "pairs/README.md",
    ROOT / "examples/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


def test_the_example_of_a_proposer_and_a_scorer_runs(capsys):
    runpy.run_path(EXTENDING / "swap.py")
    assert capsys.readouterr().out == "The soup was warm. I had a cold brew. {'words': 4.0}\n"


def test_the_architecture_page_lists_the_layers_that_are_checked():
    rows = re.findall(r"(?m)^\| (`.*?`) \|", (ROOT / "docs/architecture.md").read_text("utf-8"))
    [layers] = re.findall(r"(?s)layers = \[(.*?)\]", (ROOT / "pyproject.toml").read_text("utf-8"))
    assert re.findall(r"`(\w+)", " ".join(rows)) == re.findall(r"\w+", layers)


@pytest.fixture(scope="module")
def followed(shared, demo_data):
    """A checkout in which the fairseq page's commands for binarizing and training have been run."""

    def fill(folder):
        for name in ("fairseq_styletx", "examples"):
            (folder / name).symlink_to(ROOT / name)
        for path in demo_data.glob("*.*"):
            write_lines(folder / "DATA" / path.name, read_lines(path)[:200])
        shell("".join(blocks("docs/fairseq.md", "sh")[:3]), cwd=folder)

    return shared("followed", fill)


def saved(folder):
    return torch.load(folder / "checkpoint_last.pt", weights_only=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "names"),
    [
        ("trial", ["style_denoising", "sedae_small", "sedae"]),
        ("denoising", ["style_denoising", "sedae_small", "sedae"]),
        ("own", ["stuttering", "bag_of_words", "confidence_penalty"]),
    ],
)
def test_the_fairseq_pages_commands_train(followed, folder, names):
    state = saved(followed / folder)
    assert [state["cfg"][part]["_name"] for part in ("task", "model", "criterion")] == names
    # Two epochs of 400 sentences, 32 at a time.
    assert state["optimizer_history"][-1]["num_updates"] == 26


@pytest.mark.slow
def test_a_users_own_plugin_rewrites(followed):
    command = stock_command("generate", "bin", "own/checkpoint_last.pt", "--target-style positive")
    output = run(f"{command} --beam 1 --user-dir examples/extending", cwd=followed).stdout
    assert len(printed(output, "D")) == 100
    assert printed(output, "D") != printed(output, "S")


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("tensorboard"), reason="needs tensorboard")
def test_tensorboard_gets_the_validation_loss(followed):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    _, last = EventAccumulator(str(followed / "curves/valid")).Reload().Scalars("loss")
    assert last.step == 26
    assert last.value == pytest.approx(saved(followed / "trial")["extra_state"]["val_loss"])


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readmes_figures_are_the_results_pages():
    readme, results = (
        (ROOT / name).read_text("utf-8") for name in ("README.md", "docs/results.md")
    )
    rows = re.findall(r"(?:\| \d+\.\d ){3}\|", readme)
    assert len(rows) >= 4
    results = re.sub(r" ±[\d.]+", "", results)
    assert [row for row in rows if row not in results] == []
