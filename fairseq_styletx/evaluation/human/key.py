"""Which rewrites are rated, and whose they are. The raters never see this."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation.benchmark import Benchmark
from fairseq_styletx.storage.versioned import read_versioned, write_versioned

FORMAT_VERSION = 1
FILE_NAME = "key.json"


@dataclass(frozen=True)
class RatedSentence:
    """`line` is its number in the sources' file, and `rewrites` has one for each system."""

    source_style: str
    target_style: str
    line: int
    source: str
    rewrites: list[str]

    @property
    def ids(self) -> list[str]:
        """Of each system's rewrite. They come from the texts alone, so they betray no system.

        Equal rewrites share one and are rated once. Another study's sheet has other ids. The
        letter keeps a spreadsheet from taking one for a number.
        """
        place = [self.source_style, self.target_style, self.line, self.source]
        texts = (json.dumps([*place, rewrite]).encode() for rewrite in self.rewrites)
        return [f"r{hashlib.sha256(text).hexdigest()[:12]}" for text in texts]


@dataclass(frozen=True)
class RatingKey:
    systems: list[str]
    sentences: list[RatedSentence]

    @classmethod
    def draw(cls, benchmark: Benchmark, count: int, rng: Random) -> "RatingKey":
        """At most `count` sentences of each direction, the same for every system."""
        sentences = []
        for place, direction in enumerate(benchmark.directions):
            styles = direction.source_style, direction.target_style
            written = [n for n, source in enumerate(direction.sources) if source.strip()]
            for n in sorted(rng.sample(written, min(count, len(written)))):
                # A system's habits of spacing would mark its rewrites.
                rewrites = [" ".join(own[place][n].split()) for _, own in benchmark.systems]
                sentences.append(RatedSentence(*styles, n + 1, direction.sources[n], rewrites))
        return cls([name for name, _ in benchmark.systems], sentences)

    @property
    def ids(self) -> list[str]:
        """Of the distinct rewrites."""
        return list(dict.fromkeys(own for sentence in self.sentences for own in sentence.ids))

    def save(self, folder: Path) -> None:
        write_versioned(folder / FILE_NAME, FORMAT_VERSION, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "RatingKey":
        path = folder / FILE_NAME
        if not path.is_file():
            raise InputError(f"{path} is missing; give first the folder that the sheets came from")
        try:
            fields = read_versioned(path, FORMAT_VERSION)
            systems = list(map(str, fields["systems"]))
            sentences = [RatedSentence(**sentence) for sentence in fields["sentences"]]
            if systems and {len(sentence.rewrites) for sentence in sentences} == {len(systems)}:
                return cls(systems, sentences)
        except (ValueError, TypeError, KeyError, RecursionError):
            pass
        raise InputError(f"{path} is damaged; write it anew elsewhere, by the same command")
