"""The fast model as a user of transformers and peft would run it: in float32, at beam 4."""

from collections.abc import Sequence

import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from fairseq_styletx.data.prompts import Prompts
from fairseq_styletx.storage.adapter import AdapterSettings
from fairseq_styletx.storage.finding import SHIPPED

BEAM, BATCH = 4, 10
# New tokens allowed beyond the longest source's. A loose limit would let the search run on.
SPARE_TOKENS = 8


class Baseline:
    def __init__(self) -> None:
        settings = AdapterSettings.load(SHIPPED["fast"])
        local = {"revision": settings.revision, "local_files_only": True}
        words = AutoTokenizer.from_pretrained(settings.backbone, **local)
        bare = AutoModelForCausalLM.from_pretrained(settings.backbone, dtype=torch.float32, **local)
        self.network = PeftModel.from_pretrained(bare, SHIPPED["fast"]).merge_and_unload().eval()
        self.prompts = Prompts(words.backend_tokenizer, words.bos_token, words.eos_token)

    def rewrite(self, texts: Sequence[str], style: str) -> None:
        """In batches of like length, which is the fastest way."""
        end, ordered = self.prompts.end, sorted(map(self.prompts.tokens, texts), key=len)
        for first in range(0, len(ordered), BATCH):
            sources = ordered[first : first + BATCH]
            rows = [self.prompts.prompt(self.prompts.text(source), style) for source in sources]
            width = max(map(len, rows))
            self.network.generate(
                input_ids=torch.tensor([[end] * (width - len(row)) + row for row in rows]),
                attention_mask=torch.tensor([[0] * (width - len(r)) + [1] * len(r) for r in rows]),
                num_beams=BEAM,
                do_sample=False,
                early_stopping=True,
                max_new_tokens=len(sources[-1]) + SPARE_TOKENS,
                eos_token_id=end,
                pad_token_id=end,
            )
