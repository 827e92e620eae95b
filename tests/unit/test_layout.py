"""What keeps the package easy to find one's way in."""

import re
from collections import Counter

from tests.support.paths import ROOT


def test_no_two_public_classes_share_a_name():
    sources = [path.read_text("utf-8") for path in ROOT.glob("fairseq_styletx/**/*.py")]
    names = Counter(re.findall(r"(?m)^class ([A-Z]\w*)", "\n".join(sources)))
    assert "StyleTransfer" in names
    assert [name for name, count in names.items() if count > 1] == []
