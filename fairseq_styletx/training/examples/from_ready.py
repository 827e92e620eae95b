"""Having the ready model write pairs, and keeping those that pass the check."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.storage.journal import keeping_journal
from fairseq_styletx.storage.style import Style
from fairseq_styletx.training.examples.written import NO_TIME, Written

FOLDER = "writing.progress"
# Between two looks at the clock.
CHUNK = 24


def written_by_ready(
    model: StyleTransfer, goal: Style, texts: Sequence[str], folder: Path, seconds: float
) -> Written:
    """No new text is begun after so many `seconds`. An interruption loses one chunk at most."""
    started, found = time.monotonic(), Written([], Counter())
    with keeping_journal(folder / FOLDER, goal) as journal:
        for first in range(0, len(texts), CHUNK):
            chunk = texts[first : first + CHUNK]
            new = [text for text in chunk if not journal.get(text)]
            if new and time.monotonic() - started <= seconds:
                journal.put(
                    (result.source, result.as_dict()) for result in model.transfer(new, goal)
                )
                tqdm.write(f"{first + len(chunk):,} of {len(texts):,} rewritten", sys.stderr)
            for text in chunk:
                if not (result := journal.get(text)):
                    found.dropped[NO_TIME] += 1
                elif result["held_back"]:
                    found.dropped["rewrites that the check held back"] += 1
                elif result["status"] != "rewritten":
                    found.dropped["texts that came back unchanged"] += 1
                else:
                    found.pairs.append((text, result["text"]))
    return found
