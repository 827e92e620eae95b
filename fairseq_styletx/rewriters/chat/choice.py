"""Which chat model the user named."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from fairseq_styletx.errors import InputError
from fairseq_styletx.installation import require_full, require_packages
from fairseq_styletx.rewriters.chat.prompts import ChatModel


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
    url: str | None = None
    key_variable: str | None = None

    @classmethod
    def of(cls, llm: str | None, url: str | None, key_variable: str | None) -> "ChatChoice | None":
        """From the flags' values, which may name none."""
        if key_variable is not None and not (url and key_variable.isidentifier()):
            raise InputError("--llm-key-env takes the name of a variable, not a key, and --llm-url")
        if llm is None:
            if url:
                raise InputError("--llm-url is for a chat model; name it with --llm")
            return None
        if not llm.strip():
            raise InputError("--llm is blank; name a chat model")
        return cls(llm, url, key_variable)

    def __post_init__(self) -> None:
        if self.url is not None:
            _check_url(self.url)

    @property
    def lasting_name(self) -> str:
        """The same from any working folder."""
        is_folder = not self.url and Path(self.name).is_dir()
        return str(Path(self.name).resolve()) if is_folder else self.name

    @property
    def arguments(self) -> list[str]:
        flags = [f"--llm={self.lasting_name}"]
        flags += [f"--llm-url={self.url}"] if self.url else []
        return flags + ([f"--llm-key-env={self.key_variable}"] if self.key_variable else [])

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
