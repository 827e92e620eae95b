"""What the papers prescribe for each stage, which `examples/` and `--full` must both follow."""

_NO_SHORTCUTS = {"round_size": 0, "sampled_words": 0, "shortlist_size": 0, "unknown_rate": 0}
_SEDAE = _NO_SHORTCUTS | {"arch": "sedae", "lr": [1e-4], "batch_size": 32, "clip_norm": 0}
_WST = _NO_SHORTCUTS | {"arch": "wst", "relevance_threshold": 0.3}

PAPERS_SETTINGS = {
    "denoising": _SEDAE | {"mle_weight": 1, "style_noise": 0},
    "back_translation": _SEDAE | {"mle_weight": 0.3, "style_noise": 0.2, "lexicon_threshold": 0.9},
    "language_model": {"sampled_words": 0},
    "reconstruction": _WST | {"restoration_weight": 1},
    "transfer": _WST
    | {
        "lr": [1e-5],
        "clip_norm": 0.01,
        "consistency_weight": 1,
        "consistency_spares_component": True,
        "content_weight": 2,
        "fluency_weight": 0.5,
        "anchor_weight": 0,
    },
}
