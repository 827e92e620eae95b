"""Which chat model the user named, and what it is to be told of the style."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import DEFAULT_ENCODING
from fairseq_styletx.installation import require_full, require_packages
from fairseq_styletx.rewriters.chat.examples import MOST_CHARACTERS, read_examples_to_show
from fairseq_styletx.rewriters.chat.prompts import ChatModel, StyleDescription


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not (is_web and url.isprintable()):
        raise InputError("--llm-url is not an address like http://localhost:11434/v1; correct it")
    # The address is printed and stored.
    if parts.username or parts.password or parts.query:
        raise InputError("--llm-url has a password or a query; name its key with --llm-key-env")


def counted(requests: int) -> str:
    return f"{requests:,} request{'s' * (requests != 1)}"


@dataclass(frozen=True)
class ChatChoice:
    """Without a `url`, `name` is a Hugging Face model's, or a folder."""

    name: str
    description: str
    url: str | None = None
    examples: Path | None = None
    encoding: str = DEFAULT_ENCODING
    key_variable: str | None = None

    @classmethod
    def of(
        cls,
        llm: str | None,
        to: str | None,
        url: str | None,
        examples: str | Path | None,
        encoding: str,
        key_variable: str | None = None,
    ) -> "ChatChoice | None":
        """From the flags' values, which may name none."""
        if key_variable is not None and not (url and key_variable.isidentifier()):
            raise InputError("--llm-key-env takes the name of a variable, not a key, and --llm-url")
        if llm is None:
            if url or examples:
                raise InputError(
                    "--llm-url and --examples are for a chat model; name it with --llm"
                )
            return None
        if not llm.strip():
            raise InputError("--llm is blank; name a chat model")
        return cls(llm, to or "", url, Path(examples) if examples else None, encoding, key_variable)

    def __post_init__(self) -> None:
        if self.url is not None:
            _check_url(self.url)
        if not 0 < len(self.description.strip()) <= MOST_CHARACTERS:
            raise InputError(f"--to must describe the style, in up to {MOST_CHARACTERS} characters")

    @property
    def lasting_name(self) -> str:
        """The same from any working folder."""
        is_folder = not self.url and Path(self.name).is_dir()
        return str(Path(self.name).resolve()) if is_folder else self.name

    @property
    def arguments(self) -> list[str]:
        flags = [f"--llm={self.lasting_name}", f"--to={self.description}"]
        flags += [f"--llm-url={self.url}"] if self.url else []
        flags += [f"--llm-key-env={self.key_variable}"] if self.key_variable else []
        return flags + ([f"--examples={self.examples.resolve()}"] if self.examples else [])

    def notice(self, requests: str) -> str:
        """`requests` says how many."""
        if self.url:
            return f"Your texts will be sent to {self.url}, for {self.name}: {requests}."
        return f"Your texts stay on this machine, where {self.name} will answer {requests}."

    def open(self) -> ChatModel:
        if self.url:
            require_packages("--llm-url", "openai")
            from fairseq_styletx.rewriters.chat.endpoint import Endpoint

            return Endpoint(self.name, self.url, self.key_variable)
        require_full("--llm without --llm-url")
        from fairseq_styletx.rewriters.chat.local import LocalModel

        return LocalModel(self.lasting_name)

    def described(self) -> StyleDescription:
        if not self.examples:
            return StyleDescription(self.description)
        rows = read_examples_to_show(
            Source(self.examples, encoding=self.encoding), self.description
        )
        if len(rows[0]) == 1:
            return StyleDescription(self.description, samples=[text for [text] in rows])
        return StyleDescription(self.description, pairs=[(text, rewrite) for text, rewrite in rows])
