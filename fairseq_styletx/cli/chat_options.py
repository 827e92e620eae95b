"""The options that name a chat model. The light install has these too."""

from argparse import ArgumentParser, Namespace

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


def chat(args: Namespace) -> ChatChoice | None:
    return ChatChoice.of(args.llm, args.llm_url, args.llm_key_env)
