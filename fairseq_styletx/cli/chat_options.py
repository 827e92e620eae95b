"""The options that name a chat model. The light install has these too."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.backends.chat.choice import ChatChoice
from fairseq_styletx.errors import InputError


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
