"""Between the pipeline's texts and a small model's tokens."""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from fairseq_styletx.data.sentence import Sentence, Stretch, Words, token_ids
from fairseq_styletx.data.tokenizer import Tokenizer
from fairseq_styletx.data.unknowns import hide_unknowns
from fairseq_styletx.data.vocabulary import Vocabulary
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import Attempt, Candidate, Request
from fairseq_styletx.rewriters.small.constraints import (
    find_facts,
    undo_edits,
    units_and_abbreviations,
    words_within,
)
from fairseq_styletx.rewriters.small.generation.search import Hypothesis
from fairseq_styletx.rewriters.small.scoring.opposition import Opposition
from fairseq_styletx.rewriters.small.splicing import Splicer
from fairseq_styletx.text.edits import apply_edits


@dataclass(frozen=True)
class SourceTokens:
    """`opposition` is how far each word speaks against `style`, from 0 to 1."""

    words: Words
    style: int
    opposition: np.ndarray
    kept: list[Stretch]
    splicer: Splicer

    @property
    def tokens(self) -> list[int]:
        return token_ids(self.words)


@dataclass(frozen=True)
class Tokens:
    """Without a tokenizer, texts are taken to be tokenised."""

    vocabulary: Vocabulary
    styles: Sequence[str]
    tokenizer: Tokenizer | None = None
    opposition: Opposition | None = field(default=None, repr=False)
    # What has been worked out, for as long as its request or candidate lives.
    sentences: MutableMapping[Request, Sentence] = field(default_factory=WeakKeyDictionary)
    hypotheses: MutableMapping[Candidate, Hypothesis] = field(default_factory=WeakKeyDictionary)
    _sources: MutableMapping[Request, SourceTokens] = field(default_factory=WeakKeyDictionary)

    def request(self, pipeline: Pipeline, sentence: Sentence, style: str) -> Request:
        """For a sentence whose tokens are known, and might not be found again from its text."""
        request = pipeline.request(sentence.text, style)
        self.sentences[request] = sentence
        return request

    def sentence(self, request: Request) -> Sentence:
        if request not in self.sentences:
            [self.sentences[request]] = self.vocabulary.parse([request.text], self.tokenizer)
        return self.sentences[request]

    def sources(self, requests: Sequence[Request]) -> list[SourceTokens]:
        new = list(dict.fromkeys(r for r in requests if r not in self._sources))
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
            self._sources[request] = SourceTokens(words, style, values, kept, splicer)
        return [self._sources[request] for request in requests]

    def hypothesis(self, attempt: Attempt) -> Hypothesis:
        """A candidate's tokens, whoever proposed it."""
        request, candidate = attempt
        if candidate not in self.hypotheses:
            sentence = self.sentence(request)
            if candidate.text != request.text:
                _, sentence = self.vocabulary.parse([request.text, candidate.text], self.tokenizer)
            self.hypotheses[candidate] = Hypothesis.unscored(sentence.ids)
        return self.hypotheses[candidate]

    def seen(self, attempt: Attempt) -> list[int]:
        return hide_unknowns(self.hypothesis(attempt).tokens, self.vocabulary.size)

    def seen_words(self, tokens: Sequence[int]) -> Words:
        return self.vocabulary.group(hide_unknowns(tokens, self.vocabulary.size))

    def allowed(self, source: SourceTokens, tokens: list[int]) -> tuple[int, ...]:
        """The rewrite with any edit to a kept word undone."""
        if not (source.kept or self.vocabulary.has_subwords):
            return tuple(tokens)
        words = undo_edits(source.words, self.vocabulary.group(tokens), source.kept)
        return tuple(token_ids(words))

    def candidate(self, source: SourceTokens, hypothesis: Hypothesis) -> Candidate:
        edits = source.splicer.edits(self.vocabulary.group(hypothesis.tokens))
        text = apply_edits(source.splicer.sentence.text, edits)
        candidate = Candidate(text, edits=edits)
        self.hypotheses[candidate] = hypothesis
        return candidate
