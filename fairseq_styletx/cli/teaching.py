"""The options that say what there is to learn from, and those that name a chat model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.backends.chat.choice import ChatChoice
from fairseq_styletx.cli import arguments
from fairseq_styletx.errors import InputError
from fairseq_styletx.lessons.material import DEFAULT_REQUESTS, Material


def add_chat(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a chat model").add_argument
    add("--llm", metavar="NAME", help="a Hugging Face chat model or folder, or one at --llm-url")
    add("--llm-url", metavar="URL", help="an OpenAI-compatible API; its key is OPENAI_API_KEY")
    add(
        "--examples",
        metavar="FILE",
        type=Path,
        help="a few lines in the style, or a table of texts and their rewrites",
    )


def chat(args: Namespace) -> ChatChoice | None:
    if args.llm is None:
        if args.llm_url or args.examples:
            raise InputError("--llm-url and --examples are for a chat model; name it with --llm")
        return None
    if not args.llm.strip():
        raise InputError("--llm is blank; name a chat model")
    return ChatChoice(args.llm, args.to or "", args.llm_url, args.examples, args.encoding)


def add_material(parser: ArgumentParser, recipes: list[str]) -> None:
    arguments.add_source(parser)
    add = parser.add_argument
    add("--recipe", choices=recipes, help="default: edit for labelled texts, else pretrained")
    add(
        "--pairs",
        metavar="FROM,TO",
        action="append",
        default=[],
        help="a column of texts, that of their rewrites, and those of any further references",
    )
    add("--both-ways", action="store_true", help="learn the reverse of --pairs too")
    add("--parallel", action="store_true", help="the folder's files are aligned line by line")
    add("--unpaired", metavar="DATA", type=Path, help="more texts to refine on, after the pairs")
    add("--from-model", metavar="RUN", help="go on from this pretrained rewriter, such as ready")
    add_chat(parser)
    add("--to", metavar="STYLE", help="with --llm, the style to learn, described in words")
    add(
        "--requests",
        metavar="N",
        type=arguments.number(int, 10, 100_000),
        default=DEFAULT_REQUESTS,
        help="with --llm, the most texts to send (default: %(default)s)",
    )


def material(args: Namespace) -> Material:
    if args.to and args.llm is None:
        raise InputError("--to describes a style to a chat model; name one with --llm")
    # Given several times, the flag takes names that have commas of their own.
    names = args.pairs[0].split(",") if len(args.pairs) == 1 else args.pairs
    return Material(
        arguments.source(args),
        args.recipe,
        tuple(name.strip() for name in names if name.strip()),
        args.parallel,
        args.both_ways,
        args.unpaired,
        args.from_model,
        chat(args),
        args.requests,
    )
