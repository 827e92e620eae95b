"""The playground's texts and documents: cut into passages, and written with the chosen edits."""

import json
from itertools import pairwise
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.formats.documents import open_document
from fairseq_styletx.pipeline.passages import RUN, Passage, Role
from fairseq_styletx.server.page.uploads import Upload, saved
from fairseq_styletx.server.schemas import Refusal, Strict, Text, TransferOptions
from fairseq_styletx.text.characters import encodable
from fairseq_styletx.text.edits import Edit
from fairseq_styletx.text.wrapping import unwrapped

MOST_PASSAGES = 100


class Typed(Strict):
    text: Text


class Part(Strict):
    """`earlier` has the passages before it, each with what took its place."""

    text: Text
    is_whole_text: bool
    role: Role
    earlier: Annotated[
        list[Annotated[list[Text], Field(min_length=2, max_length=2)]], Field(max_length=RUN)
    ]


class Passages(TransferOptions):
    passages: Annotated[list[Part], Field(max_length=MOST_PASSAGES)]

    def linked(self) -> list[Passage]:
        return [
            Passage(
                part.text,
                0,
                part.is_whole_text,
                part.role,
                [Passage(text, 0, False, delivered=unwrapped(new)) for text, new in part.earlier],
            )
            for part in self.passages
        ]


class Replacement(Strict):
    start: Annotated[int, Field(ge=0)]
    end: Annotated[int, Field(ge=0)]
    after: Text


class Edited(Upload):
    edits: list[Replacement]
    track_changes: bool = False


def _described(text: str, passages: list[Passage]) -> Response:
    numbers = {passage: number for number, passage in enumerate(passages)}
    parts = [
        {
            "text": passage.text,
            "start": passage.start,
            "is_whole_text": passage.is_whole_text,
            "role": passage.role,
            "earlier": [numbers[other] for other in passage.earlier],
        }
        for passage in passages
    ]
    return Response(json.dumps({"text": text, "parts": parts}), media_type="application/json")


def router(model: StyleTransfer) -> APIRouter:
    routes = APIRouter(prefix="/page", include_in_schema=False)

    @routes.post("/text/read")
    def read_text(typed: Typed) -> Response:
        return _described(typed.text, model.rewriting(model.styles[0]).passages(typed.text))

    @routes.post("/document/read")
    def read(upload: Upload) -> Response:
        with saved(upload) as (path, encoding):
            document = open_document(path, encoding)
            return _described(document.text, model.rewriting(model.styles[0]).passages(document))

    @routes.post("/document/write")
    def write(upload: Edited) -> Response:
        with saved(upload) as (path, encoding):
            document = open_document(path, encoding)
            text, places = (
                document.text,
                [n for edit in upload.edits for n in (edit.start, edit.end)],
            )
            if any(a > b for a, b in pairwise([*places, len(text)])):
                raise Refusal(422, "give them in order, and within the document", "edits")
            edits = [
                Edit(e.start, e.end, text[e.start : e.end], encodable(e.after))
                for e in upload.edits
            ]
            content = document.edited(edits, upload.track_changes)
        return Response(content, media_type="application/octet-stream")

    return routes
