"""A random language model with a tokeniser of its own, and a few pairs that it can memorise."""

import json
import shutil

from fairseq_styletx.training.recipes.stage import USER_DIR

PAIRS = [
    ("The soup was cold.", "The soup was hot.", "positive"),
    ("The soup was hot.", "The soup was cold.", "negative"),
    ("Rude staff 😡", "Kind staff 😊", "positive"),
    ("Kind staff 😊", "Rude staff 😡", "negative"),
    ("The room was dirty. The bed was hard.", "The room was clean. The bed was soft.", "positive"),
    ("The room was clean. The bed was soft.", "The room was dirty. The bed was hard.", "negative"),
    ("thx for the help", "Thank you for the help.", "formal"),
]
CHAT = {role: [role[0], "<end>"] for role in ("system", "user", "assistant")}


def write_backbone(folder):
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    pieces = ByteLevelBPETokenizer()
    texts = [text for pair in PAIRS for text in pair] + ["Make", "Made", "No", "Yes"]
    pieces.train_from_iterator(texts, 400, 1, show_progress=False, special_tokens=["<end>"])
    pieces.save(str(folder / "tokenizer.json"))
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), eos_token="<end>"
    )
    tokenizer.save_pretrained(folder)
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=48,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.15,
    )
    torch.manual_seed(0)
    network = LlamaForCausalLM(config)
    # The adapter leaves these two alone, so they must be large enough for it to be sure.
    for layer in (network.lm_head, network.model.embed_tokens):
        torch.nn.init.normal_(layer.weight, std=0.4)
    network.save_pretrained(folder)
    return folder


def write_granite(backbone, folder):
    """With the sizes and the tokeniser of `backbone`."""
    import torch
    from transformers import GraniteConfig, GraniteForCausalLM

    shutil.copytree(backbone, folder)
    sizes = json.loads((backbone / "config.json").read_text())
    config = GraniteConfig(
        **{k: v for k, v in sizes.items() if k.startswith("num_") or k.endswith("_size")},
        initializer_range=0.15,
        attention_multiplier=0.1,
        embedding_multiplier=3,
        residual_multiplier=0.5,
        logits_scaling=2,
    )
    torch.manual_seed(0)
    GraniteForCausalLM(config).save_pretrained(folder)
    return folder


def pairs_command(data, backbone, save_dir, flags):
    return (
        f"fairseq-train {data} --user-dir {USER_DIR} --save-dir {save_dir} --task style_pairs "
        f"--arch pretrained --backbone {backbone} --criterion rewriting --optimizer adam "
        "--meaning-styles negative,positive --opposites negative:positive --batch-size 64 "
        f"--clip-norm 1 --num-workers 0 --log-format json --no-epoch-checkpoints {flags}"
    )
