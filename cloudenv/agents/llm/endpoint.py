"""Chat completions from an OpenAI-compatible endpoint, with the client's own retries and back-off."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import openai
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cloudenv.agents.llm.instructions import TOOL
from cloudenv.agents.llm.narrator import clip
from cloudenv.agents.llm.refusals import is_a_full_context, refuses_field
from cloudenv.agents.llm.settings import LLMSettings
from cloudenv.agents.protocol import ProviderError
from cloudenv.models import Json

_TIMEOUT_SECONDS = 300
# A model's thinking, or a signature of it. Its provider may refuse the next turn without them.
_SENT_BACK = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")


class PromptTooLong(ProviderError):
    """The conversation does not fit the model's context."""


class _WithThinking(BaseModel):
    model_config = ConfigDict(extra="allow")

    @property
    def to_send_back(self) -> Json:
        given = self.model_extra or {}
        return {name: given[name] for name in _SENT_BACK if given.get(name) is not None}


class _Function(BaseModel):
    arguments: str | Json | None = None


class ToolCall(_WithThinking):
    id: str | None = None
    function: _Function


class _Message(_WithThinking):
    content: str | list[Json] | None = None
    tool_calls: list[ToolCall] | None = None


class _Choice(BaseModel):
    message: _Message


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    """Only what is needed, as loosely as compatible servers send it. The client checks nothing."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass(frozen=True)
class Reply:
    text: str
    tool_calls: list[ToolCall]
    input_tokens: int
    output_tokens: int
    to_send_back: Json


def complete(settings: LLMSettings, messages: list[Json]) -> Reply:
    """Raises ProviderError once the retries are spent."""
    for _ in range(settings.retries + 1):
        body = _request(settings, messages, _refused_by(settings).copy())
        try:
            completion = _Completion.model_validate_json(body)
        except ValidationError:
            # Gateways send their error pages with status 200, which the client does not retry.
            if is_a_full_context(200, body):
                raise PromptTooLong(_describe(settings, body)) from None
            continue
        message, usage = completion.choices[0].message, completion.usage or _Usage()
        text = message.content or ""
        if isinstance(text, list):
            text = "".join(str(part.get("text", "")) for part in text)
        tokens = usage.prompt_tokens or 0, usage.completion_tokens or 0
        return Reply(text, message.tool_calls or [], *tokens, message.to_send_back)
    raise ProviderError(_describe(settings, f"not a chat completion: {body}"))


def _request(settings: LLMSettings, messages: list[Json], refused: set[str]) -> str:
    """Asks again without a field that is refused, and remembers that if it then gets an answer."""
    optional = {
        "tools": [TOOL] if settings.tools else None,
        "temperature": settings.temperature,
        "max_completion_tokens" if "max_tokens" in refused else "max_tokens": settings.max_tokens,
    }
    arguments: dict[str, Any] = {name: value for name, value in optional.items() if value is not None}
    sent = [{name: value for name, value in each.items() if name not in refused} for each in messages]
    arguments |= {"model": settings.model, "messages": sent}
    try:
        body = _client(settings).chat.completions.with_raw_response.create(**arguments).text
    except openai.APIStatusError as error:
        status, text = error.status_code, error.response.text
        cause = _describe(settings, f"HTTP {status}: {text}")
        if is_a_full_context(status, text):
            raise PromptTooLong(cause) from None
        dispensable = {"max_tokens", *_SENT_BACK} & set(arguments).union(*sent)
        if more := {name for name in dispensable if refuses_field(name, status, text)}:
            return _request(settings, messages, refused | more)
        raise ProviderError(cause) from None
    except openai.OpenAIError as error:
        raise ProviderError(_describe(settings, f"{error} {error.__cause__ or ''}".strip())) from None
    _refused_by(settings).update(refused)
    return body


@cache
def _refused_by(settings: LLMSettings) -> set[str]:
    """The fields that this endpoint and model do not take. Shared by every episode."""
    return set()


def _describe(settings: LLMSettings, cause: str) -> str:
    # Some providers quote the key that they refuse. A short one is a placeholder, and may be a common word.
    if len(settings.api_key) >= 12:
        cause = cause.replace(settings.api_key, "<key>")
    return f"{settings.model} at {settings.base_url}: {clip(cause, 300)}"


@cache
def _client(settings: LLMSettings) -> openai.OpenAI:
    """Shared by every episode, and so are its connections."""
    return openai.OpenAI(
        base_url=settings.base_url,
        api_key=settings.api_key,
        max_retries=settings.retries,
        timeout=_TIMEOUT_SECONDS,
    )
