"""Putting a rewrite's new words into the typed text, leaving the rest exactly as typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from fairseq_styletx.data.sentence import Sentence, WordIds, Words
from fairseq_styletx.data.vocabulary import CLITIC, CLOSING, Vocabulary
from fairseq_styletx.text.edits import Edit
from fairseq_styletx.text.english.words import CAPITALISED
from fairseq_styletx.text.typography import in_keeping, is_title

# A capitalised first word that is this common is no name, and loses its capital if displaced.
COMMON_WORDS = 500


class Placed(NamedTuple):
    """A word of the rewrite: the source's word number `place`, or else new and standing there."""

    text: str
    ids: WordIds
    place: int
    is_new: bool


@dataclass(frozen=True)
class Splicer:
    sentence: Sentence
    vocabulary: Vocabulary

    def edits(self, output: Words) -> list[Edit]:
        """The changes to the typed text that make it say `output`."""
        words, text = self.sentence.words, self.sentence.text
        if output == self.sentence.word_ids:
            return []
        edits = []
        previous: Placed | None = None
        start, place, inserted = words[0].start, 0, ""
        for word in [*self.place(output), None]:
            typed = words[word.place] if word and not word.is_new else None
            if word is None or (typed and typed.text == word.text):
                end, next_place = (typed.start, word.place) if word and typed else self._end
                if inserted or next_place != place:
                    # Emoji and tags stay: those before the edit before it, and the others after.
                    gaps = [self._gap(p).rstrip() for p in range(place, next_place + bool(word))]
                    space = self._space_after_edit(previous, word, place) if word else ""
                    inserted = "".join([*gaps[:1], inserted, *gaps[1:], space])
                    edits.append(Edit.between(text, start, end, inserted))
                if word and typed:
                    start, place, inserted = typed.end, word.place + 1, ""
            else:
                inserted += self._space(previous, word) + word.text
            previous = word
        return in_keeping(text, edits)

    def place(self, output: Words) -> list[Placed]:
        """Each of `output`'s words, spelt and cased to suit the typed text."""
        words = self.sentence.words
        placed = []
        matcher = SequenceMatcher(None, self.sentence.word_ids, output, autojunk=False)
        for tag, start, end, first, last in matcher.get_opcodes():
            for offset, ids in enumerate(output[first:last]):
                if tag == "equal":
                    placed.append(Placed(words[start + offset].text, ids, start + offset, False))
                else:
                    text = self._spell(ids, [word.text for word in words[start:end]])
                    placed.append(Placed(text, ids, start if offset == 0 else -1, True))
        if self.vocabulary.is_lower_case and words and words[0].text[:1].isupper():
            return self._move_capital(placed)
        return placed

    @property
    def _end(self) -> tuple[int, int]:
        return self.sentence.words[-1].end, len(self.sentence.words)

    def _spell(self, ids: WordIds, replaced: Sequence[str]) -> str:
        words, text = self.sentence.words, self.vocabulary.spell(ids)
        for place, word in enumerate(words):
            if word.ids == ids and (place or len(text) == 1 or ids[0] >= self.vocabulary.size):
                return word.text
        if not self.vocabulary.is_lower_case:
            return text
        shouted = "".join(replaced) if replaced else self.sentence.text
        if shouted.isupper() and len(shouted) > 1:
            return text.upper()
        return text.capitalize() if self._takes_a_capital(text) else text

    def _takes_a_capital(self, word: str) -> bool:
        """Someone who types no capitals gets none."""
        is_english = self.vocabulary.is_english and word.partition("'")[0] in CAPITALISED
        return is_english and not self.sentence.text.islower()

    def _move_capital(self, placed: list[Placed]) -> list[Placed]:
        for number, word in enumerate(placed):
            if number == 0:
                placed[0] = word._replace(text=word.text[:1].upper() + word.text[1:])
            elif word.place == 0 and word.ids[0] < COMMON_WORDS and word.text[1:].islower():
                if not (self._takes_a_capital(word.text.lower()) or is_title(self.sentence.text)):
                    placed[number] = word._replace(text=word.text.lower())
            elif word.is_new and placed[number - 1].text in (".", "!", "?"):
                placed[number] = word._replace(text=word.text[:1].upper() + word.text[1:])
        return placed

    def _gap(self, place: int) -> str:
        """What was typed between word number `place` and the one before."""
        words = self.sentence.words
        if not 0 < place < len(words):
            return ""
        return self.sentence.text[words[place - 1].end : words[place].start]

    def _space_after_edit(self, left: Placed | None, right: Placed, first: int) -> str:
        """The edit began at word number `first`. An opening mark stays against what follows."""
        gaps = [self._gap(first), self._gap(right.place)]
        if first < right.place and gaps[1].strip():
            return gaps[1][len(gaps[1].rstrip()) :]
        is_deletion = left is not None and not left.is_new
        if is_deletion and gaps[0][:1].isspace() and not gaps[0][-1].isspace():
            return ""
        return self._space(left, right)

    def _space(self, left: Placed | None, right: Placed) -> str:
        if left is None:
            return ""
        gap = self._gap(right.place)
        typed = gap[len(gap.rstrip()) :]
        if not right.is_new and not left.is_new and right.place == left.place + 1:
            return typed
        if gap.strip() and left.place == right.place - 1:
            return typed
        if self.vocabulary.has_subwords:
            is_spaced = self.vocabulary.follows_space(right.ids)
        else:
            is_spaced = not self._clings(left, right)
        return (typed or " ") if is_spaced else ""

    def _clings(self, left: Placed, right: Placed) -> bool:
        """Whether the typist would have put no space between two of a tokenised corpus's words."""
        words = self.sentence.words
        if not right.is_new and right.place and not right.text[:1].isalnum():
            return not self._gap(right.place)[-1:].isspace()
        if CLOSING.match(right.text) or CLITIC.match(self.vocabulary.spell(right.ids)):
            return not self._is_tokenised
        opens = not left.is_new and left.place + 1 < len(words) and not self._gap(left.place + 1)
        return opens and not (left.text[-1:].isalnum() and right.text[:1].isascii())

    @cached_property
    def _is_tokenised(self) -> bool:
        """Whether the text is in the corpus's own case, with some punctuation standing apart."""
        words, text = self.sentence.words, self.sentence.text
        is_free = any(
            (CLOSING.match(word.text) or CLITIC.match(word.text)) and self._gap(place) == " "
            for place, word in enumerate(words)
        )
        return is_free and not (self.vocabulary.is_lower_case and text != text.lower())
