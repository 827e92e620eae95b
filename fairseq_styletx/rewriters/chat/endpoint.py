"""A chat model behind an OpenAI-compatible endpoint."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

import openai

from fairseq_styletx.errors import InputError
from fairseq_styletx.rewriters.chat.prompts import REFUSED, TRUNCATED, Messages, Reply
from fairseq_styletx.text.characters import encodable

KEY_VARIABLE = "OPENAI_API_KEY"
REQUESTS_AT_ONCE = 4
TIMEOUT_SECONDS, RETRIES = 180, 3
# A model that reasons spends most of these before it answers.
MOST_TOKENS = 2048
FAULTS = {"length": TRUNCATED, "content_filter": REFUSED}
ADVICE = {
    401: f"set {KEY_VARIABLE} to a key for it",
    403: f"check what {KEY_VARIABLE} may use",
    404: "check --llm, and that --llm-url ends as the API's base does, usually in /v1",
}
RETRY_LATER = "run the same command again when it is mended"


class Endpoint:
    def __init__(self, name: str, url: str) -> None:
        self.name, self.place, self._key = name, url, os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} has characters that no key has; set it again")
        # The client insists on a key, which a local server ignores.
        self._client = openai.OpenAI(
            base_url=url, api_key=self._key or "none", timeout=TIMEOUT_SECONDS, max_retries=RETRIES
        )

    def replies(self, questions: Sequence[Messages]) -> Iterator[tuple[int, Reply]]:
        waiting, failure = enumerate(questions), None
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            sent = {pool.submit(self._ask, q): n for n, q in islice(waiting, REQUESTS_AT_ONCE)}
            while sent:
                for future in wait(sent, return_when=FIRST_COMPLETED).done:
                    number = sent.pop(future)
                    if future.exception():
                        failure = failure or future.exception()
                    else:
                        yield number, future.result()
                    if not failure:
                        sent |= {pool.submit(self._ask, q): n for n, q in islice(waiting, 1)}
        if failure:
            raise failure

    def _ask(self, question: Messages) -> Reply:
        messages: Any = [turn | {"content": encodable(turn["content"])} for turn in question]
        try:
            [choice, *_] = self._client.chat.completions.create(
                model=self.name, messages=messages, max_completion_tokens=MOST_TOKENS
            ).choices
            fault = REFUSED if choice.message.refusal else FAULTS.get(choice.finish_reason, "")
            return Reply(encodable(choice.message.content or ""), fault)
        except openai.APIStatusError as error:
            if error.code == "content_filter":
                return Reply("", REFUSED)
            said = error.body.get("message") if isinstance(error.body, dict) else None
            advice = ADVICE.get(error.status_code, RETRY_LATER)
            raise InputError(
                f"{self.place} answered {error.status_code}{self._quoted(said)}; {advice}"
            ) from None
        except openai.APIConnectionError:
            raise InputError(
                f"{self.place} does not answer; check --llm-url, and that the server is running"
            ) from None
        except (openai.APIError, AttributeError, TypeError, ValueError):
            raise InputError(
                f"{self.place} does not answer as a chat API does; {ADVICE[404]}"
            ) from None

    def _quoted(self, said: object) -> str:
        """Some servers repeat the key that they reject, and a stage's log would keep it."""
        text = str(said).replace(self._key, "...") if self._key else str(said)
        return f" ({text[:200]!r})" if said else ""
