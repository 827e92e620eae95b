"""Changing the text of Word's runs, outright or as revisions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import count
from typing import Any, NamedTuple

from lxml import etree

AUTHOR = "styletx"
# Revisions share their numbers with bookmarks and comments, which count from 0.
FIRST_ID = 1_000_000
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Change(NamedTuple):
    """Of one text element."""

    start: int
    end: int
    new: str


def local_name(element: Any) -> str:
    """A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _stretches(text: str, changes: Sequence[Change]) -> Iterator[tuple[str, str]]:
    """Each with the name of its revision, or none if it stays."""
    done = 0
    for start, end, new in sorted(changes, key=lambda change: change[:2]):
        yield from [
            ("", text[done:start]),
            ("del", text[start:end]),
            ("ins", _NOT_XML.sub("", new)),
        ]
        done = end
    yield "", text[done:]


def _track(run: Any, changes: Mapping[Any, Sequence[Change]], ids: Iterator[int]) -> None:
    """Put runs of the same properties in its place, one for each of its children and stretches."""
    namespace, properties = run.tag[:-1], run.findall("{*}rPr")

    def add(content: Any, revision: str = "") -> None:
        new = run.makeelement(run.tag, run.attrib)
        new.extend([*map(deepcopy, properties), content])
        if revision:
            marks = {f"{namespace}id": str(next(ids)), f"{namespace}author": AUTHOR}
            new, inner = run.makeelement(namespace + revision, marks), new
            new.append(inner)
        run.addprevious(new)

    for child in list(run):
        if child not in changes:
            if child not in properties:
                add(child)
            continue
        for revision, text in _stretches(child.text, changes[child]):
            if text:
                name = "delText" if revision == "del" else "t"
                element = etree.Element(namespace + name, {XML_SPACE: "preserve"}, run.nsmap)
                element.text = text
                add(element, revision)
    run.getparent().remove(run)


def apply_changes(changes: Mapping[Any, Sequence[Change]], as_revisions: bool) -> None:
    if as_revisions:
        ids = count(FIRST_ID)
        for run in dict.fromkeys(element.getparent() for element in changes):
            _track(run, changes, ids)
        return
    for element, own in changes.items():
        element.text = "".join(
            text for kind, text in _stretches(element.text, own) if kind != "del"
        )
        element.set(XML_SPACE, "preserve")
