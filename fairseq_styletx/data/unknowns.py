"""Hiding a source's unknown words from a model, and putting them back into its rewrite."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from fairseq_styletx.data.vocabulary import UNK


def hide_unknowns(source: Sequence[int], vocabulary_size: int) -> list[int]:
    if max(source, default=0) < vocabulary_size:
        return list(source)
    return [token if token < vocabulary_size else UNK for token in source]


def restore_unknowns(
    output: Sequence[int], source: Sequence[int], vocabulary_size: int
) -> list[int]:
    """Replace each `UNK` with the temporary id of the source word that it stands for.

    That is the word it lines up with, or else the first unknown word not yet used.
    """
    restored = list(output)
    if UNK not in output:
        return restored
    hidden = hide_unknowns(source, vocabulary_size)
    blocks = SequenceMatcher(None, output, hidden, autojunk=False).get_matching_blocks()
    aligned = {block.a + k: block.b + k for block in blocks for k in range(block.size)}
    unused = (p for p, token in enumerate(hidden) if token == UNK and p not in aligned.values())
    for place, token in enumerate(output):
        if token == UNK:
            restored[place] = source[aligned[place] if place in aligned else next(unused)]
    return restored
