"""SentencePiece: training a model, cutting text with it, and telling which pieces make a word."""

import math
import sys
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import regex
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.storage.files import replacing
from fairseq_styletx.text.characters import UNSPACED, WORD_CHARACTER
from fairseq_styletx.text.segmentation import APOSTROPHES

FILE_NAME = "sentencepiece.model"
SPACE = "\u2581"
LARGEST_VOCABULARY = 12_000
MOST_TRAINING_SENTENCES = 200_000

_OPEN_END = regex.compile(rf"{WORD_CHARACTER}$")
_CONTINUATION = regex.compile(WORD_CHARACTER)
_MARK = regex.compile(r"\p{M}")
_PARTS = regex.compile(rf" ?(?:{WORD_CHARACTER}+|[{UNSPACED}]+|(\S)\1*)")


def continues(left: str, right: str) -> bool:
    """Whether two pieces are of one word. In a script without spaces, each piece is a word."""
    joined = _OPEN_END.search(left) and _CONTINUATION.match(right)
    return bool(left == SPACE or joined or _MARK.match(right)) and not right.startswith(SPACE)


class Subwords:
    def __init__(self, path: Path) -> None:
        try:
            self._model = SentencePieceProcessor(model_proto=path.read_bytes() or b"empty")
        except (RuntimeError, OSError, ValueError):
            raise DamagedModelError(
                f"{path} is missing or damaged; restore it or retrain"
            ) from None

    @property
    def pieces(self) -> list[str]:
        return [self._model.id_to_piece(number) for number in range(len(self._model))]

    def encode(self, sentence: str) -> str:
        """What fairseq's `--bpe sentencepiece` makes of a sentence."""
        return " ".join(self._model.encode(sentence, out_type=str))

    def cut(self, chunk: str) -> Iterator[tuple[list[str], int, int]]:
        """The pieces, start and end of each word in some text without spaces."""
        pieces = self._model.encode(chunk, out_type=str)
        # The first piece starts with a space that the text does not have.
        offsets = [max(0, end - 1) for end in accumulate(map(len, pieces), initial=0)]
        starts = [p for p in range(1, len(pieces)) if not continues(*pieces[p - 1 : p + 1])]
        for first, last in pairwise([0, *starts, len(pieces)]):
            yield pieces[first:last], offsets[first], offsets[last]


def _folding_rules(lower_case: bool) -> str:
    """SentencePiece's table of replacements. Each is one character for one, so offsets hold."""
    characters = map(chr, range(sys.maxunicode + 1) if lower_case else [])
    rules = {c: c.lower() for c in characters if c != c.lower() and len(c.lower()) == 1}
    rules |= dict.fromkeys(APOSTROPHES, "'")
    return "".join(f"{ord(old):X}\t{ord(new):X}\n" for old, new in rules.items())


def train(sentences: Sequence[str], path: Path, lower_case: bool) -> Subwords:
    """The vocabulary grows with the root of the corpus, which keeps most of its words whole."""
    sample = Random(0).sample(sentences, min(len(sentences), MOST_TRAINING_SENTENCES))
    text = "".join(sample)
    with replacing(path) as stream, TemporaryDirectory() as scratch:
        (rules := Path(scratch, "rules")).write_text(_folding_rules(lower_case))
        SentencePieceTrainer.train(
            # Our own boundaries: SentencePiece's would cut a word at its apostrophe.
            sentence_iterator=("\x1f".join(m[0] for m in _PARTS.finditer(s)) for s in sample),
            pretokenization_delimiter="\x1f",
            split_by_unicode_script=False,
            split_by_number=False,
            model_writer=stream,
            # The default, unigram, cuts even common words into a stem and an ending.
            model_type="bpe",
            vocab_size=len(set(text))
            + 10
            + min(round(5 * math.sqrt(len(text))), LARGEST_VOCABULARY),
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_tsv=str(rules),
            num_threads=1,
            minloglevel=2,
        )
    return Subwords(path)
