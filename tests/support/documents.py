"""Word files made from parts, and rewriters that need no model."""

import re
from zipfile import ZipFile

from lxml import etree

from fairseq_styletx import StyleTransfer
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.style import named_style

OFFICE = "http://schemas.openxmlformats.org"
W = f"{OFFICE}/wordprocessingml/2006/main"
MAIN = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{OFFICE}/package/2006/content-types">
        <Default Extension="rels"
            ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
        <Default Extension="png" ContentType="image/png"/>
        <Override PartName="/word/document.xml" ContentType="{MAIN}"/></Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{OFFICE}/package/2006/relationships">
        <Relationship Id="r" Target="word/document.xml"
        Type="{OFFICE}/officeDocument/2006/relationships/officeDocument"/></Relationships>""",
    "word/media/image.png": "not really an image",
}


def run_of(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{"".join(runs)}</w:p>'


def table_of(*cells):
    rows = (f"<w:tr><w:tc>{paragraph(run_of(cell))}</w:tc></w:tr>" for cell in cells)
    return f"<w:tbl>{''.join(rows)}</w:tbl>"


def write_word(path, body):
    with ZipFile(path, "w") as archive:
        for name, content in PARTS.items():
            archive.writestr(name, content)
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{W}"><w:body>{body}</w:body></w:document>'
        )
    return path


def body_of(path):
    with ZipFile(path) as archive:
        assert {name: archive.read(name).decode() for name in PARTS} == PARTS
        return etree.fromstring(archive.read("word/document.xml"))


class Changing:
    is_slow, styles, goal = False, ("formal", "polite", "positive"), staticmethod(named_style)

    def __init__(self, change):
        self.change = change

    def pipeline(self, options):
        ranker = Reranker([lambda requests: [[self.change(r.text)] for r in requests]], [], {})
        return Pipeline(ranker, options=options, reader=Reader(50))


def changing(change):
    return StyleTransfer(Changing(change), Card())


def shouting(text):
    return re.sub(r"\b[a-z]{2,}\b", lambda word: word[0].upper(), text)
