"""Whether a backbone knows the language of the texts."""

from collections.abc import Sequence
from pathlib import Path

import py3langid
from huggingface_hub import ModelCard
from tokenizers import Tokenizer

from fairseq_styletx.storage import hub

# Tokenisers give about 4 bytes a token of the languages that they were made for.
LEAST_BYTES_PER_TOKEN = 2.7


def corpus_language(texts: Sequence[str]) -> str:
    return py3langid.classify(" ".join(texts)[:20_000].lower())[0]


def _declared(card: Path | None) -> list[str]:
    try:
        found = ModelCard.load(card, ignore_metadata_errors=True).data.language if card else None
    except Exception:  # Those of a YAML parser, and whatever follows from an odd card.
        return []
    return [str(code) for code in (found if isinstance(found, list) else [found]) if code]


def language_warning(backbone: str, revision: str, texts: Sequence[str]) -> str | None:
    """Its model card says; or, where that names no languages, its tokeniser shows."""
    language = corpus_language(texts)
    declared = _declared(hub.one_file(backbone, revision, "README.md"))
    if language in declared or "multilingual" in declared:
        return None
    if declared:
        sign = f"its card lists only {', '.join(declared[:8])}"
    elif path := hub.one_file(backbone, revision, "tokenizer.json"):
        text = " ".join(texts)
        tokenizer = Tokenizer.from_file(str(path))
        tokenizer.no_truncation()
        size = len(text.encode()) / max(1, len(tokenizer.encode(text).ids))
        if size >= LEAST_BYTES_PER_TOKEN:
            return None
        sign = f"it cuts them into tokens of {size:.1f} bytes, where 4 is usual"
    else:
        return None
    return (
        f"{backbone} does not seem to know the texts' language, {language!r} ({sign}); give "
        "--backbone a model that does, with no --from-model, or use labelled texts and "
        "--recipe edit, which suits any"
    )
