"""Judging scripts that put no space between words, on made-up reviews."""

import json
import shutil
from itertools import product
from random import Random

import pytest

from fairseq_styletx.evaluation.inputs import choose_tokenizer
from fairseq_styletx.formats.corpus.cleaning import TextCorpus
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import write_lines
from fairseq_styletx.text.unspaced import fine_tokens
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.validation.runs import validate_small
from tests.support.helpers import run
from tests.support.paths import FIRST_FORMAT_RUN

# When, where and what, then the bad verdicts and the good. Some differ only by a negation.
LANGUAGES = {
    "Chinese": [
        "今天 昨天 上周 周末 早上 晚上",
        "这家店的 学校旁边的 楼下的 车站附近的 市中心的",
        "面条 米饭 饺子 咖啡 蛋糕 火锅",
        "很难吃。 不好吃。 太差了。 不新鲜。 让人失望。",
        "很好吃。 不错。 太棒了。 很新鲜。 让人满意。",
    ],
    "Japanese": [
        "今日 昨日 先週 週末 今朝 今夜",
        "この店の 駅前の 近所の ホテルの 学校の",
        "ラーメンは ご飯は 寿司は コーヒーは ケーキは カレーは",
        "まずかった。 おいしくなかった。 最悪だった。 残念だった。 ひどかった。",
        "うまかった。 おいしかった。 最高だった。 満足だった。 よかった。",
    ],
    "Thai": [
        "วันนี้ เมื่อวาน เช้านี้ คืนนี้ วันจันทร์ วันเสาร์",
        "ที่ร้านนี้ ที่ตลาด ที่โรงแรม ที่โรงเรียน ที่สถานี",
        "ข้าว กาแฟ ขนม แกง ปลา ไก่",
        "ไม่อร่อย แย่มาก ไม่สด น่าผิดหวัง ไม่ดี",
        "อร่อย ดีมาก สดมาก น่าประทับใจ ดี",
    ],
}


def write_corpus(folder, language):
    """Each sentence is one clause, so no test clause occurs in training."""
    *slots, bad, good = map(str.split, LANGUAGES[language])
    for style, verdicts in [("negative", bad), ("positive", good)]:
        lines = list(map("".join, product(*slots, verdicts)))
        Random(0).shuffle(lines)
        write_lines(folder / f"train.{style}", lines[100:])
        write_lines(folder / f"test.{style}", lines[:100])
    return folder


@pytest.mark.parametrize("language", LANGUAGES)
def test_both_judges_tell_the_styles_apart_and_bleu_counts_characters(tmp_path, language):
    data = write_corpus(tmp_path, language)
    command = f"styletx evaluate {data} {data}/test.positive --to positive --json"
    report = json.loads(run(f"{command} --judge svm-2gram --judge logistic-3gram").stdout)
    accuracies = [a for judge in report["held_out_accuracy"].values() for a in judge.values()]
    assert len(accuracies) == 4
    assert min(accuracies) > 90
    flipped, copy = report["systems"]
    assert flipped["accuracy"] > 90
    assert copy["accuracy"] < 10
    assert copy["self_bleu"] == 100
    # Both files were shuffled alike, so they differ only in their verdicts.
    assert 50 < flipped["self_bleu"] < 95
    assert 0 < flipped["wmd"] < 0.5
    assert "|tok:char|" in report["signature"]


def test_a_runs_report_shows_its_judges_accuracy(tmp_path):
    folder = shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run")
    corpus = TextCorpus.read(Source(write_corpus(tmp_path / "data", "Chinese")))
    directions = validate_small(
        folder, Job(TrainingInput(Source(tmp_path)).of_corpus(corpus), 1, None), [], []
    ).directions
    assert [direction.accuracy_before for direction in directions] == [0, 0]
    page = (folder / "report.html").read_text("utf-8")
    assert "held-out accuracy is 100.0 (negative 100.0, positive 100.0)" in page


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("iPhone很好。", "iPhone 很 好 。"),
        ("ไม่ดี", "ไ ม่ ดี"),
        ("wasn't  good_2!", "wasn ' t good_2 !"),
        ("अच्छा खाना", "अच्छा खाना"),
    ],
)
def test_tokens(text, tokens):
    assert fine_tokens(text) == tokens.split()


@pytest.mark.parametrize(
    ("line", "tokenizer"),
    [
        ("这家店的 KFC 面条很好吃但是服务员的态度不太好。", "char"),
        ("这家 店 的 面条 很 好吃 。", "none"),
        ("the 麻婆豆腐 was wonderful", "none"),
        ("Donaudampfschifffahrt", "none"),
    ],
)
def test_only_text_without_spaces_is_cut_into_characters(line, tokenizer):
    assert choose_tokenizer([line]) == tokenizer
