"""The measures, and who judges them: models trained on the corpus, or pretrained ones."""

from dataclasses import dataclass, replace

# Raised whenever the same command would give other scores, other JSON or another cache.
PROTOCOL_VERSION = 2

SVM, LOGISTIC, TEXT_CNN, TRIGRAM = "svm-2gram", "logistic-3gram", "text-cnn", "kn-3gram"
TRAINED_JUDGES = (SVM, LOGISTIC, TEXT_CNN)
ACCEPTABLE = "acceptable"

HEADINGS = {
    "accuracy": "Acc",
    "bleu": "BLEU",
    "chrf": "chrF",
    "g2": "G2",
    "h2": "H2",
    "self_bleu": "self-BLEU",
    "self_g2": "self-G2",
    "similarity": "Sim",
    "fluency": "Flu",
    "j": "J",
    "wmd": "WMD",
    "perplexity": "PPL",
    "unchanged": "Unchanged",
}


@dataclass(frozen=True)
class Protocol:
    """`labels` holds a pretrained classifier's label and the style that it stands for."""

    style_judges: tuple[str, ...] = (SVM,)
    language_model: str | None = TRIGRAM
    embedder: str | None = None
    fluency_judge: str | None = None
    labels: tuple[tuple[str, str], ...] = ()

    @property
    def pretrained_judges(self) -> list[str]:
        return [name for name in self.style_judges if name not in TRAINED_JUDGES]

    @property
    def pretrained(self) -> list[str]:
        language_model = None if self.language_model == TRIGRAM else self.language_model
        others = language_model, self.embedder, self.fluency_judge
        return [*self.pretrained_judges, *filter(None, others)]

    def without_training(self) -> "Protocol":
        return replace(
            self,
            style_judges=tuple(self.pretrained_judges),
            language_model=None if self.language_model == TRIGRAM else self.language_model,
        )


DEFAULT_PROTOCOL = "corpus"
PROTOCOLS = {
    "corpus": Protocol(),
    "sentiment": Protocol(
        style_judges=(LOGISTIC, "distilbert/distilbert-base-uncased-finetuned-sst-2-english"),
        language_model="distilbert/distilgpt2",
        embedder="sentence-transformers/all-MiniLM-L6-v2",
    ),
}


def left_out(protocol: Protocol, has_training: bool, has_references: bool) -> dict[str, str]:
    """The measures that cannot be computed, each with what it lacks."""
    has_fluency = protocol.fluency_judge or protocol.language_model
    needs = [
        (protocol.style_judges, "DATA or a pretrained --judge", "accuracy g2 h2 self_g2 j"),
        (has_references, "references", "bleu chrf g2 h2"),
        (protocol.embedder, "--embedder", "similarity j"),
        (protocol.embedder or protocol.fluency_judge, "--embedder", "fluency"),
        (has_training, "DATA", "wmd"),
        (protocol.language_model, "DATA or a pretrained --language-model", "perplexity"),
        (has_fluency, "DATA or a pretrained --language-model", "fluency j"),
    ]
    lacking: dict[str, str] = {}
    for is_met, need, metrics in needs:
        for metric in [] if is_met else metrics.split():
            lacking.setdefault(metric, need)
    return lacking
