"""The manual's examples, links and figures."""

import re
import runpy
import shutil

import pytest

from tests.support.helpers import logged, printed, shell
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


@pytest.mark.slow
def test_the_architecture_pages_additions_train_and_rewrite(demo_data, tmp_path):
    shutil.copytree(ROOT / "fairseq_styletx", tmp_path / "fairseq_styletx")
    (tmp_path / "DATA").symlink_to(demo_data)
    for name in ("bag_of_words.py", "stuttering.py", "confidence_penalty.py"):
        code = (EXTENDING / name).read_text()
        path = tmp_path / re.search(r"It goes in (\S+/)", code)[1] / name
        path.write_text(code)
        if path.parent.name != "tasks":
            with path.with_name("__init__.py").open("a") as listing:
                print(f"from . import {path.stem}", file=listing)
    script = blocks("docs/fairseq.md", "sh")[0] + blocks("docs/architecture.md", "sh")[0]
    result = shell(script, cwd=tmp_path)
    first, second = logged(result.stdout, "train")
    assert float(second["train_likelihood_loss"]) < float(first["train_likelihood_loss"])
    assert float(second["train_confidence_loss"]) < 0
    [output] = printed(result.stdout, "D")
    assert output.endswith(" .")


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
