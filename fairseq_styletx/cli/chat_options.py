"""The options that name a chat model. The light install has these too."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.rewriters.chat.choice import ChatChoice


def add_chat(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a chat model").add_argument
    add("--llm", metavar="NAME", help="a Hugging Face chat model or folder, or one at --llm-url")
    add("--llm-url", metavar="URL", help="an OpenAI-compatible API")
    add(
        "--llm-key-env",
        metavar="NAME",
        help="the variable that has its key (default: OPENAI_API_KEY for OpenAI, else no key)",
    )
    add(
        "--examples",
        metavar="FILE",
        type=Path,
        help="a few lines in the style, or a table of texts and their rewrites",
    )


def chat(args: Namespace) -> ChatChoice | None:
    return ChatChoice.of(
        args.llm, args.to, args.llm_url, args.examples, args.encoding, args.llm_key_env
    )
