"""Replacing words by a table, such as contractions by their full forms."""

from collections.abc import Mapping

import regex

from fairseq_styletx.text.edits import Edit, apply_edits
from fairseq_styletx.text.protected import prose_of
from fairseq_styletx.text.segmentation import fold

# A quotation stays as it is. So does a question, since "isn't it?" is not "is not it?".
_WORD = regex.compile(r"""["“][^"“”]*+["”]|(?P<word>[\p{L}'\u2019]++)(?![^.!?]*+\?)""")


def replaced(text: str, table: Mapping[str, str]) -> str:
    """The table's keys are in lower case. A capital stays one."""
    edits = []
    for found in _WORD.finditer(prose_of(text)) if table else ():
        if new := table.get(fold(found["word"] or "").lower()):
            new = new[0].upper() + new[1:] if found[0][0].isupper() else new
            edits.append(Edit(found.start(), found.end(), found[0], new))
    return apply_edits(text, edits)
