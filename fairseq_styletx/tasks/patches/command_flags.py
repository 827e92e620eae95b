"""The flags with which `fairseq-generate` and `fairseq-interactive` rewrite, for any model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.configs import GenerationConfig

from fairseq_styletx.compat import option
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import write_lines
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH, RewriteOptions
from fairseq_styletx.text.styles import style_index

# Of fairseq's generation options, those that any model honours, and those that are not search's.
ALWAYS_ACCEPTED = {"_name", "beam", "nbest", "sacrebleu", "no_seed_provided"}


@dataclass
class CommandFlags(FairseqDataclass):
    target_style: str = option("", "the style to rewrite into")
    source_style: str = option("", "the input's style (default: detected; generate: all others)")
    no_rerank: bool = option(False, "keep the model's own order although --classifier is given")
    strength: float = option(
        DEFAULT_STRENGTH, "0 returns the input; towards 1, style beats content"
    )
    keep: str = option("", "words or phrases that must survive untouched, separated by |")
    print_relevance: bool = option(
        False, "print each output word's predicted relevance, on R- lines"
    )
    details: str = option(
        "", "write each sentence's status, scores and relevance as JSON Lines here"
    )


def target_style(flags: CommandFlags, styles: Sequence[str]) -> str:
    if not flags.target_style:
        raise InputError(f"--target-style is missing; choose one of: {', '.join(styles)}")
    return styles[style_index(styles, flags.target_style)]


def given_options(search: GenerationConfig) -> dict[str, str]:
    """Those that differ from fairseq's defaults, with their flags."""
    return {
        field.name: f"--{field.name.replace('_', '-')}"
        for field in fields(GenerationConfig)
        if getattr(search, field.name) != field.default
    }


def refuse_unsupported(
    models: Sequence[object], search: GenerationConfig, honoured: Collection[str] = ()
) -> None:
    """Any option but the `honoured` would be silently ignored."""
    if len(models) > 1:
        raise InputError("ensembles are not supported; give --path one checkpoint")
    for name, flag in given_options(search).items():
        if name not in ALWAYS_ACCEPTED and name not in honoured:
            raise InputError(f"{flag} is not supported by this model's search; leave it out")
    if search.beam < 0:
        raise InputError(f"--beam is {search.beam}; give 1 or more")
    if not 1 <= search.nbest <= (search.beam or search.nbest):
        raise InputError(
            f"--nbest is {search.nbest}; give from 1 to --beam, which is {search.beam}"
        )


def rewrite_options(
    flags: CommandFlags, search: GenerationConfig, own_style: str | None, can_rerank: bool = True
) -> RewriteOptions:
    return RewriteOptions(
        own_style,
        flags.strength,
        flags.keep.split("|"),
        search.nbest,
        rerank=can_rerank and not flags.no_rerank,
        relevance=flags.print_relevance or bool(flags.details),
        beam=search.beam,
    )


def emptied_details(flags: CommandFlags) -> Path | None:
    if not flags.details:
        return None
    write_lines(Path(flags.details), [])
    return Path(flags.details)
