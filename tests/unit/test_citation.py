"""The two citation files say the same, and name this version."""

import re

import yaml

from fairseq_styletx import __version__
from tests.support.paths import ROOT


def test_the_citation_files_agree():
    software = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    bibtex = re.sub("[{}]", "", (ROOT / "CITATION.bib").read_text("utf-8"))
    assert software["version"] == __version__
    assert f"note = Version {__version__}," in bibtex
    for work in [software, *software["references"]]:
        authors = " and ".join(", ".join(author.values()) for author in work["authors"])
        assert f"title = {work['title']},\n  author = {authors},\n" in bibtex
