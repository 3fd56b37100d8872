"""A language model behind an OpenAI-compatible URL, asked for JSON and trusted with nothing."""

import re
import time
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import orjson
from pydantic import BaseModel, Field, ValidationError

from stilltrue.domain.errors import StilltrueError, UnavailableError

if TYPE_CHECKING:
    from openai import APIStatusError

MAX_REPLY_BYTES = 1024 * 1024
MAX_TOKENS = 16_000
"""A reasoning model's thoughts count too."""
RETRIES = 2
_INSTEAD: dict[str, dict[str, Any]] = {
    "temperature": {},
    "max_completion_tokens": {"max_tokens": MAX_TOKENS},
    "max_tokens": {},
    "response_format": {},
}
"""What is sent in place of a parameter that the server refuses."""
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADVICE = {
    3: "redirects are not followed, so set the final URL",
    4: "check the URL (it usually ends in /v1), the model's name, the key and the quota",
}
_WORD = re.compile(r"\w+")

Reply = TypeVar("Reply", bound=BaseModel)


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class LanguageModel:
    """`url` is the API's base, such as http://localhost:8080/v1. `timeout` is in seconds, for one reply."""

    def __init__(self, url: str, model: str, api_key: str | None = None, timeout: float = 120.0) -> None:
        try:
            parts = urlsplit(url.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.username is not None or not url.isascii():
            raise StilltrueError(
                "the language model's URL must look like http://localhost:8080/v1, with no user name or password in it"
            )
        self._key = (api_key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise StilltrueError("the language model's key holds a character that no header can carry; copy it again")
        if not 0 < timeout <= 86_400:
            raise StilltrueError(f"the language model's timeout must be above 0 s and at most a day, not {timeout}")
        if find_spec("openai") is None:
            raise StilltrueError("a language model needs the `openai` extra: pip install '.[openai]'")
        import openai

        self.model, self._timeout, self._host = model, timeout, parts.netloc
        self._refused: list[str] = []
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self._client = openai.OpenAI(
            base_url=parts._replace(path=path, query="", fragment="").geturl(),
            default_query=dict(parse_qsl(parts.query)),
            # Left out, these would be taken from the environment and sent to whichever server this is.
            api_key=self._key or "none",
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
            timeout=timeout,
            max_retries=RETRIES,
            # What is meant for a local model must not leave the machine by way of HTTP_PROXY.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=parts.hostname not in _LOOPBACK),
        )

    def ask(self, instructions: str, data: object, shape: type[Reply], schema: dict[str, Any]) -> Reply:
        """The model's answer, as `shape`. Users' text belongs in `data`, which is sent as JSON in a turn of its own."""
        text = orjson.dumps(data).decode()
        request = {
            "model": self.model,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": text}],
            "temperature": 0,
            "max_completion_tokens": MAX_TOKENS,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
        }
        # Failures are raised outside the handlers, since even a suppressed cause would carry the reply's text along.
        try:
            content = self._content(self._completed(request, text), text).rpartition("</think>")[2]
            return shape.model_validate_json(content.strip().removeprefix("```json").strip("`"))
        except ValidationError as error:
            problem = f"did not answer with the JSON asked for ({error.errors()[0]['type']})"
            problem += "; use a model that follows a schema"
            if error.title == _Completion.__name__:
                problem = "sent something other than a chat completion; check the URL"
        raise self._failure(problem)

    def _completed(self, request: dict[str, Any], text: str) -> bytes:
        """Asks again without each parameter that the server objects to, and remembers it once that has worked."""
        import openai

        refused = list(self._refused)
        while True:
            sent = dict(request)
            for name in refused:
                del sent[name]
                sent |= _INSTEAD[name]
            try:
                body = self._posted(sent)
            except openai.APIStatusError as error:
                named = [name for name in _INSTEAD if name in sent and name in error.message]
                if error.status_code in (400, 422) and named:
                    refused.append(named[0])
                    continue
                problem = self._objection(error, text)
            except (openai.APITimeoutError, TimeoutError):
                problem = f"did not answer within {self._timeout:g} s; raise the timeout"
            except openai.APIError as error:
                problem = f"cannot be reached ({type(error.__cause__ or error).__name__}); check that it is running"
            else:
                self._refused = refused
                return body
            raise self._failure(problem)

    def _posted(self, request: dict[str, Any]) -> bytes:
        with self._client.chat.completions.with_streaming_response.create(**request) as response:
            deadline, received = time.monotonic() + self._timeout, bytearray()
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > MAX_REPLY_BYTES:
                    raise self._failure(f"sent more than {MAX_REPLY_BYTES // 1024} KiB; check the URL")
                if time.monotonic() > deadline:
                    raise TimeoutError
        return bytes(received)

    def _content(self, body: bytes, text: str) -> str:
        choice = _Completion.model_validate_json(body).choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise self._failure(f"refused: {self._quoted(choice.message.refusal or 'its content filter', text)}")
        if choice.finish_reason == "length":
            raise self._failure("was cut off before it finished; give it a larger context, or use another model")
        return choice.message.content or ""

    def _objection(self, error: "APIStatusError", text: str) -> str:
        said = error.body.get("message") if isinstance(error.body, dict) else None
        words = f" ({self._quoted(said, text)})" if isinstance(said, str) else ""
        return (
            f"answered with HTTP {error.status_code}{words}; {_ADVICE.get(error.status_code // 100, 'try again later')}"
        )

    def _quoted(self, message: str, sent: str) -> str:
        """The server's own words, fit for a log: less the key, and any two words in a row of the text it was sent."""
        message = " ".join((message.replace(self._key, "...") if self._key else message)[:300].split())
        theirs, ours = list(_WORD.finditer(message)), _WORD.findall(sent.casefold())
        pairs = set(pairwise(ours))
        for one, other in pairwise(theirs):
            if (one[0].casefold(), other[0].casefold()) in pairs:
                message = message[: one.start()] + "\0" * (other.end() - one.start()) + message[other.end() :]
        return "".join(filter(str.isprintable, re.sub("\0+", "...", message)))

    def _failure(self, what: str) -> UnavailableError:
        return UnavailableError(f"the language model at {self._host} {what}")


def strict(**properties: dict[str, Any]) -> dict[str, Any]:
    """The schema of an object in the form that providers enforce: every property is required, and no other allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
