"""A random classifier of entailment, and a check made from it."""

import shutil

from fairseq_styletx.training.recipes.stage import USER_DIR


def write_classifier(folder, backbone):
    import torch
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

    config = DebertaV2Config(
        hidden_size=64,
        pooler_hidden_size=64,
        intermediate_size=64,
        vocab_size=400,
        num_hidden_layers=2,
        num_attention_heads=4,
        initializer_range=0.15,
        # So few that short texts have both near and far distances.
        position_buckets=32,
        relative_attention=True,
        position_biased_input=False,
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        id2label={0: "contradiction", 1: "entailment", 2: "neutral"},
    )
    torch.manual_seed(0)
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    for path in backbone.glob("tokenizer*"):
        shutil.copy(path, folder)
    return folder


def check_command(data, classifier, save_dir, flags):
    return (
        f"fairseq-train {data} --user-dir {USER_DIR} --save-dir {save_dir} --task style_check "
        f"--arch check --classifier {classifier} --criterion checking --optimizer adam "
        f"--batch-size 8 --num-workers 0 --log-format json --no-epoch-checkpoints {flags}"
    )
