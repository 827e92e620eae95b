"""Running the real commands, and reading what they print."""

import json
import re
import shlex

from fairseq_styletx.formats.corpus.demo import OPINIONS
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.training.recipes.stage import USER_DIR
from tests.support.forking import run_forked

FAILED_VERDICT = "error: the training failed"
STYLE_WORDS = {style: set(" ".join(slots.values()).split()) for style, slots in OPINIONS.items()}


def run(command, stdin="", check=True, cwd=None):
    result = run_forked(shlex.split(command), stdin, cwd)
    if check:
        assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result


def trained(command):
    """For a training on too little to learn from: it must reach its verdict, whatever that is."""
    result = run(command, check=False)
    assert result.returncode == 0 or FAILED_VERDICT in result.stderr, result.stderr[-2000:]
    return result


def shell(script, cwd=None):
    return run(shlex.join(["sh", "-ec", script]), cwd=cwd)


def refusal(command, stdin=""):
    """The one line with which a command fails, beside the stock commands' usual log."""
    result = run(command, stdin, check=False)
    assert result.returncode != 0
    [line] = [line for line in result.stderr.splitlines() if "| INFO |" not in line]
    assert line.startswith("error: ")
    return line


def binarize(data, folder, styles):
    write_lines(
        folder / "all", [s for style in styles for s in read_lines(data / f"train.{style}")]
    )
    preprocess = f"fairseq-preprocess --only-source --destdir {folder}"
    run(f"{preprocess} --dict-only --trainpref {folder}/all --thresholdsrc 3")
    splits = " ".join(f"--{split}pref {data}/{split}" for split in ("train", "valid", "test"))
    for style in styles:
        run(f"{preprocess} --source-lang {style} {splits} --srcdict {folder}/dict.txt")
    return folder


def train_command(bin_folder, save_dir, flags):
    return (
        f"fairseq-train {bin_folder} --user-dir {USER_DIR} --save-dir {save_dir} --optimizer adam "
        f"--batch-size 32 --clip-norm 5 --num-workers 0 --log-format json "
        f"--no-epoch-checkpoints {flags}"
    )


def train(bin_folder, save_dir, flags):
    return run(train_command(bin_folder, save_dir, flags))


def stock_command(name, bin_folder, checkpoint, flags):
    return (
        f"fairseq-{name} {bin_folder} --user-dir {USER_DIR} --task style_transfer "
        f"--path {checkpoint} {flags}"
    )


def printed(output, letter):
    """The last field of fairseq's `D-0`, `D-1`... lines, in order of id."""
    rows = re.findall(rf"^{letter}-(\d+)\t(?:.*\t)?(.*)$", output, re.MULTILINE)
    return [text for _, text in sorted(rows, key=lambda row: int(row[0]))]


def logged(output, tag):
    """The JSON objects that follow `tag` in a training log."""
    return [json.loads(text) for text in re.findall(rf"\| {tag}(?: \|)? (\{{.*)", output)]


def share_transferred(sources, outputs, target_style):
    """The share of demo rewrites with only the target's opinion words and all else intact."""
    opinions = set().union(*STYLE_WORDS.values())

    def transferred(source, output):
        content = [
            [word for word in text.split() if word not in opinions] for text in (source, output)
        ]
        found = opinions & set(output.split())
        return content[0] == content[1] and bool(found) and found <= STYLE_WORDS[target_style]

    return sum(transferred(*pair) for pair in zip(sources, outputs, strict=True)) / len(sources)


def tiny_corpus(folder, words, styles):
    from fairseq_styletx.data.corpus import Corpus  # Imports torch.

    for style in styles:
        write_lines(folder / f"dict.{style}.txt", [f"{word} 1" for word in words])
    return Corpus(folder)
