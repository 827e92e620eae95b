"""Between the pipeline's texts and a small model's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fairseq_styletx.backends.small.constraints import (
    find_facts,
    undo_edits,
    units_and_abbreviations,
    words_within,
)
from fairseq_styletx.backends.small.splicing import Splicer
from fairseq_styletx.data.sentence import Sentence, Stretch, Words, token_ids
from fairseq_styletx.data.tokenizer import Tokenizer
from fairseq_styletx.data.unknowns import hide_unknowns
from fairseq_styletx.data.vocabulary import Vocabulary
from fairseq_styletx.generation.search import Hypothesis
from fairseq_styletx.rewriting.pipeline import Pipeline
from fairseq_styletx.rewriting.protocols import Attempt, Candidate, Request
from fairseq_styletx.scoring.opposition import Opposition
from fairseq_styletx.text.edits import Span, apply_edits
from fairseq_styletx.text.scripts import words_of_prose

# A sentence is left alone if the model knows a smaller share of its words.
LEAST_KNOWN = 0.25


@dataclass(frozen=True)
class Source:
    """`opposition` is how far each word speaks against `style`, from 0 to 1."""

    words: Words
    style: int
    opposition: np.ndarray
    kept: list[Stretch]
    splicer: Splicer

    @property
    def tokens(self) -> list[int]:
        return token_ids(self.words)


def with_tokens(pipeline: Pipeline, sentence: Sentence, style: str) -> Request:
    """A request whose tokens are known already, and might not be found again from its text."""
    request = pipeline.request(sentence.text, style)
    request.notes[Sentence] = sentence
    return request


@dataclass(frozen=True)
class Tokens:
    """Without a tokenizer, texts are taken to be tokenised. What is worked out is noted."""

    vocabulary: Vocabulary
    styles: Sequence[str]
    tokenizer: Tokenizer | None = None
    opposition: Opposition | None = field(default=None, repr=False)

    def sentence(self, request: Request) -> Sentence:
        if Sentence not in request.notes:
            [request.notes[Sentence]] = self.vocabulary.parse([request.text], self.tokenizer)
        return request.notes[Sentence]

    def length(self, request: Request) -> int:
        return len(self.sentence(request).words)

    def understands(self, request: Request) -> bool:
        words = [w for w in self.sentence(request).words if any(map(str.isalpha, w.text))]
        spans = {span[:2] for span in request.protected}
        known = [w.ids[0] < self.vocabulary.size for w in words if (w.start, w.end) not in spans]
        return any(known) and sum(known) >= LEAST_KNOWN * len(known)

    def unreadable(self, text: str) -> list[Span]:
        """The words with no letter that the model has seen."""
        is_new = self.vocabulary.alphabet.isdisjoint
        return [(a, b) for a, b in words_of_prose(text) if is_new(text[a:b].lower())]

    def sources(self, requests: Sequence[Request]) -> list[Source]:
        new = list(dict.fromkeys(r for r in requests if Source not in r.notes))
        sentences = [self.sentence(request) for request in new]
        styles = [self.styles.index(request.style) for request in new]
        opposed = [np.zeros(len(sentence.words)) for sentence in sentences]
        if self.opposition and new:
            opposed = self.opposition([self.seen_words(s.ids) for s in sentences], styles)
        for request, sentence, style, values in zip(new, sentences, styles, opposed, strict=True):
            words = sentence.word_ids
            values = values * [word[0] < self.vocabulary.size for word in words]
            facts = find_facts([word.text for word in sentence.words])
            # A word of several pieces is rare, and a model that touches one mostly misspells it.
            facts += [place for place, word in enumerate(words) if len(word) > 1]
            kept = [(place, place + 1) for place in facts if values[place] < 0.5]
            spans = [*request.kept, *(span[:2] for span in request.protected)]
            kept += words_within(sentence, [*spans, *units_and_abbreviations(request.text)])
            splicer = Splicer(sentence, self.vocabulary.knowing(sentence.unknown_words))
            request.notes[Source] = Source(words, style, values, kept, splicer)
        return [request.notes[Source] for request in requests]

    def hypothesis(self, attempt: Attempt) -> Hypothesis:
        """A candidate's tokens, whoever proposed it."""
        request, candidate = attempt
        if Hypothesis not in candidate.notes:
            sentence = self.sentence(request)
            if candidate.text != request.text:
                _, sentence = self.vocabulary.parse([request.text, candidate.text], self.tokenizer)
            candidate.notes[Hypothesis] = Hypothesis.unscored(sentence.ids)
        return candidate.notes[Hypothesis]

    def seen(self, attempt: Attempt) -> list[int]:
        return hide_unknowns(self.hypothesis(attempt).tokens, self.vocabulary.size)

    def seen_words(self, tokens: Sequence[int]) -> Words:
        return self.vocabulary.group(hide_unknowns(tokens, self.vocabulary.size))

    def allowed(self, source: Source, tokens: list[int]) -> tuple[int, ...]:
        """The rewrite with any edit to a kept word undone."""
        if not (source.kept or self.vocabulary.has_subwords):
            return tuple(tokens)
        words = undo_edits(source.words, self.vocabulary.group(tokens), source.kept)
        return tuple(token_ids(words))

    def candidate(self, source: Source, hypothesis: Hypothesis) -> Candidate:
        edits = source.splicer.edits(self.vocabulary.group(hypothesis.tokens))
        text = apply_edits(source.splicer.sentence.text, edits)
        return Candidate(text, edits=edits, notes={Hypothesis: hypothesis})
