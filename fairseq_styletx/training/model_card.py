"""The README of an export: what the Hugging Face hub shows, and what a user of peft needs."""

import json
from pathlib import Path

from fairseq_styletx.data.prompts import BEFORE_SOURCE, BEFORE_SOURCE_IN_CHAT, BEFORE_TARGET
from fairseq_styletx.storage.adapter import AdapterSettings, is_adapter
from fairseq_styletx.storage.finding import styles_of

FILE_NAME = "README.md"
USAGE = """\
# A model that rewrites text into another style

It was made with fairseq-styletx. Its styles are {styles}.

```sh
echo "A text." | styletx transfer --model FOLDER_OR_HUB_NAME --to STYLE
```

A rewrite can be wrong, and weights can give back what they learnt from.
"""
WITH_PEFT = """
## With peft

It is a LoRA adapter. Tokenise the prompt's three parts apart, as in training. This gives the greedy
rewrite, without the search and the check that `styletx` adds.

```python
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

backbone, revision = {backbone}, {revision}
tokenizer = AutoTokenizer.from_pretrained(backbone, revision=revision)
model = AutoModelForCausalLM.from_pretrained(backbone, revision=revision)
model = PeftModel.from_pretrained(model, "FOLDER_OR_HUB_NAME")


def rewrite(text, style):
    before, between = {before}, {between}
    prompt = [t for t in tokenizer("a").input_ids[:1] if t == tokenizer.bos_token_id]
    for part in [before.replace("{{}}", style), text, between.replace("{{}}", style)]:
        ids = tokenizer(part, add_special_tokens=False, split_special_tokens=part is text).input_ids
        prompt += ids
    [tokens] = model.generate(
        input_ids=torch.tensor([prompt]),
        do_sample=False,
        max_new_tokens=2 * len(prompt),
        eos_token_id=tokenizer.eos_token_id,
    )
    return tokenizer.decode(tokens[len(prompt) :], skip_special_tokens=True).strip()
```
"""


def write_model_card(folder: Path) -> None:
    settings = AdapterSettings.load(folder) if is_adapter(folder) else None
    fields: dict[str, object] = {"tags": ["text-style-transfer", "fairseq-styletx"]}
    body = USAGE.format(styles=", ".join(f"`{style}`" for style in styles_of(folder)))
    if settings and not Path(settings.backbone).is_dir():
        fields["base_model"] = settings.backbone
    if settings and settings.rank:
        fields["library_name"] = "peft"
        before, between = BEFORE_SOURCE, BEFORE_TARGET
        if chat := settings.chat:
            before = chat["user"][0] + BEFORE_SOURCE_IN_CHAT
            between = chat["user"][1] + chat["assistant"][0]
        body += WITH_PEFT.format(
            backbone=repr(settings.backbone),
            revision=repr(settings.revision or None),
            before=repr(before),
            between=repr(between),
        )
    # JSON is YAML too.
    header = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items())
    (folder / FILE_NAME).write_text(f"---\n{header}---\n\n{body}", encoding="utf-8")
