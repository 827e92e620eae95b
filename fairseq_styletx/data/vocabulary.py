"""fairseq's dictionary, able to group tokens into words and to carry words it does not know."""

import copy
import functools
from collections.abc import Iterable, Sequence

import regex
from fairseq.data import Dictionary

from fairseq_styletx.data.sentence import Sentence, Word, WordIds, Words
from fairseq_styletx.data.tokenizer import Cut, Tokenizer
from fairseq_styletx.formats.corpus import subwords
from fairseq_styletx.formats.corpus.subwords import SPACE
from fairseq_styletx.text.english.words import FUNCTION_WORDS
from fairseq_styletx.text.segmentation import has_word

# Every fairseq dictionary starts with these symbols.
BOS, PAD, EOS, UNK = range(4)
# A word of more pieces is so rare that it is safer carried whole, as an unknown one.
MOST_PIECES_IN_A_WORD = 4
# Tokens that running text writes against the word before: closing punctuation, and clitics.
CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}%…]+$")
CLITIC = regex.compile(r"\w?'\w+$")

# Not the vocabulary's own, since a data loader's spawned workers get that by pickle.
_continues = functools.lru_cache(1 << 16)(subwords.continues)


class Vocabulary(Dictionary):
    """An unknown typed word gets a temporary id from `size` upwards.

    Models see such ids as `UNK`, and the generator puts them back. The sentences carry the words'
    spellings, so a vocabulary never changes and may serve several threads.
    """

    def __init__(self) -> None:
        super().__init__()
        self.size = len(self)
        self.has_subwords = False
        self.unknown_words: Sequence[str] = ()

    @classmethod
    def load(cls, path: str) -> "Vocabulary":
        vocabulary = super().load(path)
        vocabulary.size = len(vocabulary)
        spaced = sum(symbol.startswith(SPACE) for symbol in vocabulary.symbols)
        vocabulary.has_subwords = SPACE in vocabulary.indices or spaced > vocabulary.size / 10
        return vocabulary

    def __getitem__(self, token: int) -> str:
        if token < self.size:
            return self.symbols[token]
        return self.unknown_words[token - self.size]

    def knowing(self, unknown_words: Sequence[str]) -> "Vocabulary":
        """A copy that can spell the temporary ids of some parsed sentences."""
        # Worked out before copying, or every copy would do it again.
        _ = self.is_lower_case, self.is_english
        vocabulary = copy.copy(self)
        vocabulary.unknown_words = unknown_words
        return vocabulary

    @functools.cached_property
    def is_lower_case(self) -> bool:
        return sum(symbol != symbol.lower() for symbol in self.symbols) < self.size / 100

    @functools.cached_property
    def is_english(self) -> bool:
        known = sum(word in self.indices or SPACE + word in self.indices for word in FUNCTION_WORDS)
        return known > len(FUNCTION_WORDS) * 3 / 4

    @functools.cached_property
    def alphabet(self) -> frozenset[str]:
        return frozenset("".join(self.symbols[UNK + 1 :]).lower())

    def cut_tokenised(self, text: str) -> list[Cut]:
        """Cut text whose tokens stand apart already, as the stock commands give it."""
        cuts: list[Cut] = []
        for match in regex.finditer(r"\S+", text):
            if cuts and self.has_subwords and subwords.continues(cuts[-1].symbols[-1], match[0]):
                cuts[-1] = Cut([*cuts[-1].symbols, match[0]], cuts[-1].start, match.end())
            else:
                cuts.append(Cut([match[0]], *match.span()))
        return cuts

    def parse(self, texts: Iterable[str], tokenizer: Tokenizer | None = None) -> list[Sentence]:
        """Given a tokenizer, the texts are raw, and their unknown emoji and marks are no words."""
        unknown: dict[str, int] = {}
        sentences = []
        for text in texts:
            words = []
            for symbols, start, end in (tokenizer or self.cut_tokenised)(text):
                ids = tuple(self.indices.get(symbol, UNK) for symbol in symbols)
                if min(ids) <= UNK or len(ids) > MOST_PIECES_IN_A_WORD:
                    if tokenizer and not has_word(text[start:end]):
                        continue
                    ids = (unknown.setdefault("".join(symbols), self.size + len(unknown)),)
                words.append(Word(text[start:end], start, end, ids))
            sentences.append((text, tuple(words)))
        spellings = tuple(unknown)
        return [Sentence(text, words, spellings) for text, words in sentences]

    def sentence(self, tokens: Sequence[int]) -> Sentence:
        """Token ids as the sentence that they spell."""
        words, text = [], ""
        for ids in self.group(tokens):
            text += " " * bool(text and self.follows_space(ids))
            spelling = self.spell(ids)
            words.append(Word(spelling, len(text), len(text) + len(spelling), ids))
            text += spelling
        return Sentence(text, tuple(words), self.unknown_words)

    def group(self, tokens: Sequence[int]) -> Words:
        """Group token ids into words. A `<pad>` or `</s>` written in a corpus counts as unknown."""
        if not self.has_subwords:
            known, size = self._words, self.size
            return [known[token] if token < size else (token,) for token in tokens]
        words: Words = []
        for token in tokens:
            if words and token < self.size and self._are_one_word(words[-1][-1], token):
                words[-1] += (token,)
            else:
                words.append((max(token, UNK),))
        return words

    @functools.cached_property
    def _words(self) -> Words:
        """Each token as a word. Sharing them spares memory and the garbage collector."""
        return [(max(token, UNK),) for token in range(self.size)]

    def _are_one_word(self, left: int, right: int) -> bool:
        known = UNK < left < self.size and right > UNK
        return known and _continues(self.symbols[left], self.symbols[right])

    def spell(self, word: WordIds) -> str:
        text = self[word[0]] if len(word) == 1 else "".join(self[token] for token in word)
        return text.replace(SPACE, "") if self.has_subwords else text

    def follows_space(self, word: WordIds) -> bool:
        """Whether the corpus would put a space before the word."""
        return not self.has_subwords or word[0] == UNK or self[word[0]].startswith(SPACE)

    def is_word(self, token: int) -> bool:
        """Whether a token can stand as a word between any two others."""
        return not self.has_subwords or not subwords.continues("a", self[token])

    def running_text(self, token: int) -> str:
        """A token as it stands within natural text, with the space before it if it has one."""
        symbol = self[token]
        if self.has_subwords:
            return symbol.replace(SPACE, " ")
        return symbol if CLOSING.match(symbol) or CLITIC.match(symbol) else f" {symbol}"
