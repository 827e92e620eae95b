"""A run as the first release saved it."""

import re
import shutil

from fairseq_styletx import StyleTransfer
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.storage.pool import Pool
from tests.support.paths import FIRST_FORMAT_RUN


def test_a_run_of_the_first_format_opens_whole(tmp_path):
    folder = shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run")
    model = StyleTransfer.load(folder)
    result = model.transfer("The soup was bland on Monday.", "positive")
    assert re.fullmatch(r"The soup was \w+ on Monday\.", result)
    assert result.status == "rewritten"
    split = Corpus(folder / "bin").split("train")
    winners = Pool(folder / "back_translation").load_round(1)
    assert winners
    assert all(winner.style != split.style(winner.sentence) for winner in winners)
