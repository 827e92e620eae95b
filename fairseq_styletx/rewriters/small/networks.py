"""A rewriter and the frozen networks that help it."""

from pathlib import Path
from typing import Any

from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.base import Model, load_frozen
from fairseq_styletx.models.encoder_decoder import EncoderDecoder
from fairseq_styletx.models.language_model import LanguageModel
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.rewriters.small.options import SmallOptions
from fairseq_styletx.rewriters.small.scoring.opposition import Opposition
from fairseq_styletx.rewriters.small.teacher.model import Teacher


class Networks:
    """A helper is loaded when it is first asked for, and follows the rewriter to its device."""

    def __init__(self, corpus: Corpus, rewriter: EncoderDecoder, options: SmallOptions) -> None:
        self.corpus, self.rewriter, self.options = corpus, rewriter, options
        self._helpers: dict[str, Any] = {}
        self._opposition: Opposition | None = None

    @property
    def classifier(self) -> TextCnn:
        return self._helper("classifier", TextCnn)

    @property
    def language_model(self) -> LanguageModel:
        return self._helper("language_model", LanguageModel)

    @property
    def teacher(self) -> Teacher:
        return self._helper("teacher", Teacher)

    @property
    def opposition(self) -> Opposition:
        classifier = self.classifier
        self._opposition = self._opposition or Opposition(classifier, self.corpus.vocabulary.count)
        return self._opposition

    def _helper(self, flag: str, kind: type[Model]) -> Model:
        if flag not in self._helpers:
            if not (path := getattr(self.options, flag)):
                raise InputError(
                    f"--{flag.replace('_', '-')} is missing; "
                    "train that model and give its checkpoint"
                )
            self._helpers[flag] = load_frozen(Path(path), kind, self.corpus)
        helper = self._helpers[flag]
        # fairseq loads validation data, which may need a helper, before it moves the rewriter.
        return helper if helper.device == self.rewriter.device else helper.to(self.rewriter.device)
