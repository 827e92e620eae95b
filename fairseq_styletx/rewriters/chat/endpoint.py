"""A chat model behind an OpenAI-compatible endpoint."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import openai

from fairseq_styletx.errors import InputError, UnavailableError
from fairseq_styletx.rewriters.chat.prompts import REFUSED, TRUNCATED, Messages, Reply
from fairseq_styletx.text.characters import encodable

OPENAI_HOST, OPENAI_KEY = "api.openai.com", "OPENAI_API_KEY"
# A server without TLS is one's own, and may well answer one request at a time, as Ollama does.
REQUESTS_AT_ONCE = {"https": 4, "http": 1}
TIMEOUT_SECONDS, RETRIES = 600, 3
# Between further tries, while it says that there are too many requests.
PAUSES = (5, 15, 30, 60, 60)
# A model that reasons may use up the first before it answers, and is then given the second.
MOST_TOKENS = (2048, 16_384)
FAULTS = {"length": TRUNCATED, "content_filter": REFUSED}
# These are about one text, and no reason to stop.
REFUSALS = ("content_filter", "invalid_prompt", "content_policy_violation")
LIMITS = ("max_tokens", "max_completion_tokens")
ADVICE = {
    401: "give --llm-key-env the name of a variable that has a key for it",
    403: "check what the key may use",
    404: "check --llm, and that --llm-url ends as the API's base does, usually in /v1",
}
RETRY_LATER = "run the same command again when it is mended"


@contextmanager
def _without_openai_variables() -> Iterator[None]:
    """The client would send the organisation, the project and more that they name to anyone."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


class Endpoint:
    """Only OpenAI itself is given OpenAI's key unasked."""

    def __init__(self, name: str, url: str, key_variable: str | None = None) -> None:
        parts = urlsplit(url)
        is_openai = (parts.scheme, parts.hostname) == ("https", OPENAI_HOST)
        variable = key_variable or OPENAI_KEY * is_openai
        self.name, self.place, self._key = name, url, os.environ.get(variable, "").strip()
        if variable and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{variable} is empty, or has characters that no key has; set it")
        self._at_once = REQUESTS_AT_ONCE[parts.scheme]
        # OpenAI has renamed the limit. Others ignore or refuse the new name.
        self._limit, self._is_greedy = LIMITS[is_openai], True
        with nullcontext() if is_openai else _without_openai_variables():
            # The client insists on a key, which a local server ignores.
            self._client = openai.OpenAI(
                base_url=url,
                api_key=self._key or "none",
                timeout=TIMEOUT_SECONDS,
                max_retries=RETRIES,
            )

    def replies(self, questions: Sequence[Messages]) -> Iterator[tuple[int, Reply]]:
        waiting, failure = enumerate(questions), None
        with ThreadPoolExecutor(self._at_once) as pool:
            sent = {pool.submit(self._ask, q): n for n, q in islice(waiting, self._at_once)}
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

    def _complete(self, messages: Any, most_tokens: int) -> Any:
        """A field that the server refuses is renamed or left out, from then on."""
        pauses, renamed = iter(PAUSES), False
        while True:
            limit, is_greedy = self._limit, self._is_greedy
            fields: Any = {limit: most_tokens} | ({"temperature": 0} if is_greedy else {})
            try:
                return self._client.chat.completions.create(
                    model=self.name, messages=messages, **fields
                )
            except openai.RateLimitError as error:
                if error.code == "insufficient_quota" or (pause := next(pauses, None)) is None:
                    raise
                time.sleep(pause)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if is_greedy and "temperature" in str(error.body):
                    self._is_greedy = False
                elif limit in str(error.body) and most_tokens == MOST_TOKENS[0] and not renamed:
                    self._limit, renamed = LIMITS[limit == LIMITS[0]], True
                else:
                    raise

    def _ask(self, question: Messages) -> Reply:
        messages = [turn | {"content": encodable(turn["content"])} for turn in question]
        reply = None
        try:
            for most_tokens in MOST_TOKENS:
                [choice, *_] = self._complete(messages, most_tokens).choices
                fault = REFUSED if choice.message.refusal else FAULTS.get(choice.finish_reason, "")
                reply = Reply(encodable(choice.message.content or ""), fault)
                # One that has written pages of its answer is not reasoning, but running on.
                if fault != TRUNCATED or (reply.text.strip() and "<think>" not in reply.text):
                    break
            assert reply
            return reply
        except openai.APIStatusError as error:
            if error.code in REFUSALS:
                return Reply("", REFUSED)
            if reply and error.status_code in (400, 422):
                return reply  # The larger limit is more than it allows.
            said = error.body.get("message") if isinstance(error.body, dict) else None
            advice = ADVICE.get(error.status_code, RETRY_LATER)
            raise UnavailableError(
                f"{self.place} answered {error.status_code}{self._quoted(said)}; {advice}"
            ) from None
        except openai.APIConnectionError:
            raise UnavailableError(
                f"{self.place} does not answer; check --llm-url, and that the server is running"
            ) from None
        except (openai.APIError, AttributeError, TypeError, ValueError):
            raise UnavailableError(
                f"{self.place} does not answer as a chat API does; {ADVICE[404]}"
            ) from None

    def _quoted(self, said: object) -> str:
        """Some servers repeat the key that they reject, and a stage's log would keep it."""
        text = str(said).replace(self._key, "...") if self._key else str(said)
        return f" ({text[:200]!r})" if said else ""
