"""One checkpoint gives the same rewrites and scores by generate, by interactive and by the hub."""

import json
import math
import re
import shlex
import shutil

import pytest

from fairseq_styletx.formats.lines import write_lines
from tests.support.helpers import run, stock_command, train

LINES = [
    "the soup at Zorba was bland .",
    "the zucchini was stale and the quince was bland , for $ 12 .",
    "the soup was bland .",
    "the soup was bland .",
    # These are left alone.
    "xyzzy plugh quux",
    "! ! !",
    "",
]
HUB = """
import json, math, sys
import fairseq_styletx.tasks
from fairseq.models import BaseFairseqModel

keywords, beam, lines = json.loads(sys.argv[1])
hub = BaseFairseqModel.from_pretrained(".", "wst/checkpoint_last.pt", "./bin", **keywords)
for number, [best] in enumerate(hub.generate(list(map(hub.encode, lines)), beam)):
    print(f"H-{number}\\t{best['score'] / math.log(2)}\\t{hub.decode(best['tokens'])}")
"""


@pytest.fixture(scope="module")
def folder(shared, bin_folder, classifier):
    """A barely trained WST, whose training had a classifier and flags for search."""

    def fill(folder):
        shutil.copytree(bin_folder, folder / "bin")
        flags = f"""
            --task wst_reconstruction --arch wst_small --embed-dim 16 --hidden-dim 16 --lr 1e-2
            --criterion relevance_reconstruction --classifier {classifier} --shortlist-size 5
            --round-size 64 --max-epoch 1 --disable-validation
        """
        train(folder / "bin", folder / "wst", flags)
        write_lines(folder / "bin/test.negative-None.negative", LINES)

    return shared("agreement", fill)


def hypotheses(output):
    rows = sorted(re.findall(r"(?m)^H-(\d)\t(\S+)\t(.*)$", output))
    return [text for *_, text in rows], [float(score) for _, score, _ in rows]


def command(name, flags):
    return stock_command(name, "bin", "wst/checkpoint_last.pt", f"--num-workers 0 {flags}")


@pytest.mark.slow
@pytest.mark.parametrize("reranks", [False, True])
def test_all_three_agree_and_every_line_has_a_score(folder, classifier, reranks):
    keywords, beam = {"target_style": "positive"}, 4 if reranks else 1
    if reranks:
        keywords |= {"source_style": "negative", "classifier": str(classifier)}
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in keywords.items())
    commands = [
        command("generate", f"{flags} --beam {beam}"),
        command("interactive", f"{flags} --beam {beam} --buffer-size 2"),
        shlex.join(["python", "-c", HUB, json.dumps([keywords, beam, LINES])]),
    ]
    typed = "".join(f"{line}\n" for line in LINES)
    (texts, scores), *others = (hypotheses(run(c, typed, cwd=folder).stdout) for c in commands)
    assert others == [(texts, pytest.approx(scores, abs=1e-3))] * 2
    assert all(map(math.isfinite, scores))
    assert texts[4:] == LINES[4:]
    assert reranks or texts[:4] != LINES[:4]
    assert "<unk>" not in " ".join(texts)


@pytest.mark.slow
def test_generate_warns_of_the_words_that_binarizing_lost(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "bin/test.negative-None.negative").rename(tmp_path / "test.negative")
    binarize = "--only-source --source-lang negative --srcdict bin/dict.txt --destdir bin"
    run(f"fairseq-preprocess {binarize} --testpref test", cwd=tmp_path)
    output = run(command("generate", "--target-style positive --beam 1"), cwd=tmp_path).stdout
    texts, scores = hypotheses(output)
    assert re.search(
        r"WARNING .* of the 7 sentences of test.negative .* --dataset-impl raw", output
    )
    assert texts[4] == "<unk> <unk> <unk>"
    assert all(map(math.isfinite, scores))
