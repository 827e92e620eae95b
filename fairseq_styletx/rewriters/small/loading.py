"""Opening the run folder of a small model."""

from functools import partial
from pathlib import Path

from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.tokenizer import DictionaryCutter, cut_typed
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.subwords import Subwords
from fairseq_styletx.models.base import load_frozen
from fairseq_styletx.models.devices import best_device
from fairseq_styletx.models.encoder_decoder import EncoderDecoder
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.options import SmallOptions, wanted_instead
from fairseq_styletx.rewriters.small.rewriter import SmallRewriter
from fairseq_styletx.storage.layout import BIN, CLASSIFIER, LANGUAGE_MODEL
from fairseq_styletx.storage.manifest import Manifest, damaged

PRECISIONS = ("auto", "mixed", "full")


def _check_options(run: Path, manifest: Manifest) -> None:
    for group in ("transfer_options", "teacher_options"):
        for name, value in getattr(manifest, group).items():
            if name == "precision":
                wanted = None if value in PRECISIONS else " or ".join(PRECISIONS)
            elif name in SmallOptions.__dataclass_fields__:
                wanted = wanted_instead(name, value)
            else:
                raise damaged(run, f"{group}.{name}", "is unknown")
            if wanted:
                raise damaged(run, f"{group}.{name}", f"must be {wanted}")


def load_small(run: Path, teacher: bool = False) -> SmallRewriter:
    manifest = Manifest.load_finished(run)
    _check_options(run, manifest)
    if teacher and not manifest.teacher:
        raise InputError(f"{run} has no teacher; train it with --teacher, or rewrite without")
    stored = manifest.transfer_options | (manifest.teacher_options if teacher else {})
    precision = stored.pop("precision", "auto")
    options = SmallOptions(**stored)
    options.classifier, options.language_model = str(run / CLASSIFIER), ""
    # The reproduction's SE-DAE runs have none.
    if "language_model" in manifest.stages:
        options.language_model = str(run / LANGUAGE_MODEL)
    options.teacher = str(run / str(manifest.teacher)) if teacher else ""

    corpus = Corpus(run / BIN)
    rewriter = load_frozen(run / manifest.checkpoint, EncoderDecoder, corpus)
    rewriter.to(best_device()).precision = precision
    networks = Networks(corpus, rewriter, options)
    # Now, so that a damaged file fails here, and threads need not race to load it.
    _ = networks.opposition, teacher and networks.teacher
    _ = options.language_model and networks.language_model
    subwords = manifest.subwords
    cut = Subwords(run / subwords).cut if subwords else DictionaryCutter(corpus.vocabulary.indices)
    return SmallRewriter(networks, partial(cut_typed, cut))
