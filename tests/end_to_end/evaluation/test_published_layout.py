"""From a mock of GYAFC's layout to the papers' table."""

import json
import re
from statistics import fmean

import pytest
import sacrebleu

from fairseq_styletx.cli.main import main
from fairseq_styletx.formats.lines import read_lines, write_lines
from tests.support.helpers import shell, trained
from tests.support.paths import ROOT
from tests.support.split_folders import write_domain


def test_the_folder_and_its_plain_copy_give_sacrebleus_score(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("fairseq_styletx.evaluation.metrics.RESAMPLES", 10)
    domain, expected = write_domain(tmp_path / "domain"), []
    assert main(["prepare", str(domain), "--plain", "--out", str(tmp_path / "plain")]) == 0
    for source, target in (("formal", "informal"), ("informal", "formal")):
        write_lines(
            tmp_path / f"ours/{source}-{target}", lines := read_lines(domain / "test" / source)
        )
        references = [read_lines(domain / f"test/{target}.ref{n}") for n in range(4)]
        expected.append(sacrebleu.corpus_bleu(lines, references).score)
    for data, tokenize in [(domain, "13a"), (tmp_path / "plain", "none")]:
        assert main(f"evaluate {data} {tmp_path}/ours --tokenize {tokenize} --json".split()) == 0
        report = json.loads(capsys.readouterr().out)
        assert report["systems"][-1]["bleu"] == pytest.approx(fmean(expected), abs=1e-3)
        assert "|refs:4,4|" in report["signature"]


@pytest.mark.slow
def test_the_documented_commands_give_the_papers_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_domain(tmp_path / "GYAFC_Corpus/Family_Relationships")
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    page = (ROOT / "docs/evaluation.md").read_text("utf-8")
    prepare, train, *rest = re.search(r"## GYAFC.*?```sh\n(.*?)```", page, re.S)[1].splitlines()
    shell(prepare)
    trained(train)
    heading, _, ours, copy, *notes = shell("\n".join(rest)).stdout.splitlines()
    assert heading.split() == ["System", "Acc", "BLEU", "G2", "H2"]
    assert (ours.split()[0], copy.split()[3]) == ("sedae", "0.0")
    assert "Held-out accuracy of text-cnn: 100.0 (formal 100.0, informal 100.0)" in notes
    assert "|refs:4,4|tok:none|" in notes[-1]
