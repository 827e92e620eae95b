"""Opening a small model: a run folder, or a folder that `fairseq-train` saved into."""

from functools import partial
from pathlib import Path

from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.tokenizer import DictionaryCutter, cut_typed
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.subwords import FILE_NAME, Subwords
from fairseq_styletx.models.base import load_frozen, read_checkpoint
from fairseq_styletx.models.devices import best_device
from fairseq_styletx.models.encoder_decoder import EncoderDecoder
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.options import SmallOptions, wanted_instead
from fairseq_styletx.rewriters.small.rewriter import SmallRewriter
from fairseq_styletx.storage.layout import BIN, CLASSIFIER, CORPUS, LANGUAGE_MODEL
from fairseq_styletx.storage.manifest import Manifest, damaged
from fairseq_styletx.storage.stock import run_of, stock_checkpoint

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


def _helper(run: Path, trained_with: str | None, usual: str) -> str:
    """The run may have moved, and the path was given from a working folder that is not known."""
    paths = [run.joinpath(*Path(trained_with or usual).parts[-2:]), run / usual]
    return next((str(path) for path in paths if path.is_file()), "")


def _load_stock(checkpoint: Path) -> SmallRewriter:
    run, flags = run_of(checkpoint.parent), read_checkpoint(checkpoint)["cfg"].get("task") or {}
    options = SmallOptions(
        classifier=_helper(run, flags.get("classifier"), CLASSIFIER),
        language_model=_helper(run, flags.get("language_model"), LANGUAGE_MODEL),
    )
    subwords = run / CORPUS / FILE_NAME
    rewriter = _load(run, checkpoint, options, "auto", subwords if subwords.is_file() else None)
    if rewriter.tokens.vocabulary.has_subwords and not subwords.is_file():
        raise InputError(f"{checkpoint} reads subwords; copy their model to {subwords}")
    return rewriter


def load_small(run: Path, teacher: bool = False) -> SmallRewriter:
    if checkpoint := stock_checkpoint(run):
        if teacher:
            raise InputError(f"{run} has no teacher; rewrite without --teacher")
        return _load_stock(checkpoint)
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
    subwords = run / manifest.subwords if manifest.subwords else None
    return _load(run, run / manifest.checkpoint, options, precision, subwords)


def _load(
    run: Path, checkpoint: Path, options: SmallOptions, precision: str, subwords: Path | None
) -> SmallRewriter:
    corpus = Corpus(run / BIN)
    rewriter = load_frozen(checkpoint, EncoderDecoder, corpus)
    rewriter.to(best_device()).precision = precision
    networks = Networks(corpus, rewriter, options)
    # Now, so that a damaged file fails here, and threads need not race to load it.
    _ = options.classifier and networks.opposition, options.teacher and networks.teacher
    _ = options.language_model and networks.language_model
    cut = Subwords(subwords).cut if subwords else DictionaryCutter(corpus.vocabulary.indices)
    return SmallRewriter(networks, partial(cut_typed, cut))
