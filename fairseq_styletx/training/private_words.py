"""Leaving the rare and the personal-looking words of a user's texts out of an export."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.formats.corpus.examples import read_examples
from fairseq_styletx.formats.corpus.personal import NAMES_FILE, find_names, personal_entries
from fairseq_styletx.formats.corpus.subwords import SPACE
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.storage.layout import BIN, CORPUS, UNPAIRED
from fairseq_styletx.storage.steering import Steering
from fairseq_styletx.text.alignment import word_spans

# A word that is seen less often may be about one person.
LEAST_COUNT = 5


def public_steering(styles: dict[str, Steering], data: Path) -> dict[str, Steering]:
    """`data` has the texts that it was counted from. An export has none, so no word is rare."""
    paths = [path for path in (data / "train.jsonl", data / UNPAIRED) if path.is_file()]
    examples = [e for path in paths for e in read_examples(path, needs_targets=False)]
    # Noise makes several sources of one text, and a pair may be learnt both ways.
    by_target = {example.target or example.source: example[:2] for example in examples}
    rows = set(map(frozenset, by_target.values()))
    counts = Counter(
        word
        for row in rows
        for word in {text[a:b].casefold() for text in row for a, b in word_spans(text)}
    )
    words = {word: counts[word] for own in styles.values() for word in own.words}
    names = find_names(text for row in rows for text in row)
    private = {entry.text for entry in personal_entries(words, {"", *names})}
    private |= {word for word, count in words.items() if paths and count < LEAST_COUNT}
    return {
        style: replace(own, words={w: cost for w, cost in own.words.items() if w not in private})
        for style, own in styles.items()
    }


def public_entries(run: Path) -> list[bool]:
    """For each entry of a small model's dictionary. A single character tells nothing."""
    vocabulary, path = Corpus(run / BIN).vocabulary, run / CORPUS / NAMES_FILE
    counts = Counter[str]()
    for entry, count in zip(vocabulary.symbols, vocabulary.count, strict=True):
        # fairseq adds its special symbols and its padding words to those of the text.
        if vocabulary.index(entry) >= vocabulary.nspecial and not entry.startswith("madeupword"):
            counts[entry.lstrip(SPACE)] += count
    names = set(read_lines(path) if path.exists() else ())
    private = {entry.text for entry in personal_entries(counts, names)}
    private |= {text for text, count in counts.items() if count < LEAST_COUNT}
    texts = (entry.lstrip(SPACE) for entry in vocabulary.symbols)
    return [len(text) < 2 or text not in private for text in texts]


def only_pieces(model: bytes, kept: list[str]) -> bytes:
    """A SentencePiece model with no piece but those, and the parts that they are merged from."""
    proto, parts = ModelProto.FromString(model), "\n".join(kept)
    pieces = [p for p in proto.pieces if p.type != p.NORMAL or len(p.piece) < 2 or p.piece in parts]
    del proto.pieces[:]
    proto.pieces.extend(pieces)
    return proto.SerializeToString()
