"""The learnt check: a classifier of entailment, adapted to tell what is wrong with a rewrite."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor, nn

from fairseq_styletx.compat import option
from fairseq_styletx.data.comparisons import Comparisons
from fairseq_styletx.errors import DamagedModelError, InputError, refuse_newer
from fairseq_styletx.formats.corpus.readings import CLUMSY, LEFTOVER, USABLE, VERDICTS
from fairseq_styletx.models import hugging_face
from fairseq_styletx.models.pretrained import VERSION_KEY
from fairseq_styletx.storage.adapter import ALPHA_PER_RANK
from fairseq_styletx.storage.check import DEFAULT_CLASSIFIER, FORMAT_VERSION, CheckSettings

# Each verdict starts as one of the classifier's own labels, or else as "neutral": where styles
# differ by wording, and where they differ by meaning.
FIRST_GUESSES = [
    dict.fromkeys((USABLE, LEFTOVER, CLUMSY), "entailment")
    | dict.fromkeys(("meaning", "date", "amount", "actor", "name"), "contradiction"),
    {USABLE: "contradiction", CLUMSY: "contradiction", LEFTOVER: "entailment"},
]
# The classifier is far surer of entailment than it can be of a verdict.
FIRST_SCALE, RARE_BIAS, RARE_TOKEN_BIAS = 0.3, -1.5, -3.0


@dataclass
class CheckConfig(FairseqDataclass):
    classifier: str = option(DEFAULT_CLASSIFIER, "a DeBERTa-v3 for entailment, by name or folder")
    classifier_revision: str = option("", "its commit (default: the newest, then recorded)")
    lora_rank: int = option(8, "rank of the adapter of each linear layer")
    adapted_layers: int = option(12, "the top layers that learn; those below cost half as much")
    styles: str = option("", "those whose sound it learns, separated by commas")


def check_settings(cfg: CheckConfig) -> CheckSettings:
    styles = [name.strip() for name in cfg.styles.split(",") if name.strip()]
    return CheckSettings(cfg.classifier, cfg.classifier_revision, cfg.lora_rank, styles)


def _near_positions(attention: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """transformers projects all 512 distances for every batch, a third of a short text's work."""
    table = options["rel_embeddings"]
    middle = len(table) // 2
    attention.pos_ebd_size = span = min(args[0].size(1), middle)
    return args, options | {"rel_embeddings": table[middle - span : middle + span]}


@register_model("check", dataclass=CheckConfig)
class CheckModel(BaseFairseqModel):
    """Its state is the adapter, under peft's names, and the two output layers."""

    def __init__(self, settings: CheckSettings, adapted_layers: int) -> None:
        from peft import LoraConfig, get_peft_model

        super().__init__()
        self.settings = settings
        network, tokenizer = hugging_face.load_classifier(settings.backbone, settings.revision)
        labels = {label.lower(): number for number, label in network.config.id2label.items()}
        if (
            network.config.model_type != "deberta-v2"
            or len(labels.keys() & {"entailment", "neutral", "contradiction"}) < 3
        ):
            raise InputError(
                f"{settings.backbone} is no DeBERTa-v3 for entailment; name one that is"
            )
        self.inputs = Comparisons(tokenizer.backend_tokenizer, settings.styles)
        layers, width = network.deberta.encoder.layer, network.config.hidden_size
        for layer in layers:
            layer.attention.self.register_forward_pre_hook(_near_positions, with_kwargs=True)
        rows = [
            labels[own.get(verdict, "neutral")] for own in FIRST_GUESSES for verdict in VERDICTS
        ]
        self.verdicts, self.tokens = nn.Linear(width, len(rows)), nn.Linear(width, 2)
        with torch.no_grad():
            self.verdicts.weight.copy_(FIRST_SCALE * network.classifier.weight[rows])
            self.verdicts.bias.fill_(RARE_BIAS)[:: len(VERDICTS)] = 0
            self.tokens.weight.zero_()
            self.tokens.bias.fill_(RARE_TOKEN_BIAS)
        top = "|".join(map(str, range(max(len(layers) - adapted_layers, 0), len(layers))))
        adapted = rf".*\.layer\.({top})\..*(_proj|dense)"
        config = LoraConfig(
            r=settings.rank, lora_alpha=ALPHA_PER_RANK * settings.rank, target_modules=adapted
        )
        self.network = get_peft_model(network, config)

    @classmethod
    def build_model(cls, cfg: CheckConfig, task: Any) -> "CheckModel":
        if not hasattr(task.cfg, "meaning_styles"):
            raise InputError("a check learns from rewrites and verdicts; use --task style_check")
        return cls(check_settings(cfg), cfg.adapted_layers)

    def train(self, mode: bool = True) -> "CheckModel":
        """Dropout in the frozen network would only slow a short training down."""
        super().train(mode)
        self.network.eval()
        return self

    def forward(self, tokens: Tensor, lengths: Tensor, by_meaning: Tensor) -> tuple[Tensor, Tensor]:
        """The verdicts' log-probabilities, (batch, verdicts); and log-odds, (batch, length, 2)."""
        mask = torch.arange(tokens.size(1), device=tokens.device) < lengths.unsqueeze(1)
        states = self.network.deberta(tokens, attention_mask=mask.long())[0]
        both = self.verdicts(self.network.pooler(states)).chunk(2, dim=1)
        logits = torch.where(by_meaning.unsqueeze(1), both[1], both[0])
        return logits.log_softmax(1), self.tokens(states)

    def _learnt(self) -> dict[str, nn.Parameter]:
        return {
            name.removeprefix("network.").replace(".default.", "."): parameter
            for name, parameter in self.named_parameters()
            if parameter.requires_grad
        }

    def state_dict(self, *unused: object, **options: object) -> dict[str, Tensor]:
        learnt = {name: parameter.detach() for name, parameter in self._learnt().items()}
        return {**learnt, VERSION_KEY: torch.tensor(FORMAT_VERSION)}

    def load_state_dict(
        self, state_dict: dict[str, Tensor], *unused: object, **options: object
    ) -> None:
        given, own = dict(state_dict), self._learnt()
        refuse_newer("the check", int(given.pop(VERSION_KEY, FORMAT_VERSION)), FORMAT_VERSION)
        if {k: v.shape for k, v in given.items()} != {k: v.shape for k, v in own.items()}:
            raise DamagedModelError(
                f"the check does not fit {self.settings.backbone}; restore it, or give the same "
                "model flags"
            )
        for name, parameter in own.items():
            parameter.data.copy_(given[name])
