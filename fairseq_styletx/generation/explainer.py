"""Measuring the relevance of typed sentences' words."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_styletx.data.sentence import token_ids
from fairseq_styletx.data.tokenizer import Tokenizer
from fairseq_styletx.data.vocabulary import Vocabulary
from fairseq_styletx.generation.explanation import ExplainedLine, ExplainedWord
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.scoring.relevance import word_relevance


@dataclass(frozen=True)
class Explainer:
    classifier: TextCnn
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    styles: Sequence[str]

    def __call__(self, text: str, style: int | None) -> ExplainedLine:
        """Each word's relevance to `style`, or to the likeliest if none is given."""
        [sentence] = self.vocabulary.parse([text], self.tokenizer)
        words = self.vocabulary.hide_unknowns(sentence.word_ids)
        [probabilities] = self.classifier.log_probs([token_ids(words)]).exp()
        style = int(probabilities.argmax()) if style is None else style
        [relevance] = word_relevance(self.classifier, [words], [style])
        explained = [
            ExplainedWord(word.text, word.start, round(value, 2))
            for word, value in zip(sentence.words, relevance.tolist(), strict=True)
        ]
        probability = round(float(probabilities[style]), 3)
        return ExplainedLine(text, self.styles[style], probability, explained)
