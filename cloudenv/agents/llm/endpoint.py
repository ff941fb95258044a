"""Chat completions from an OpenAI-compatible endpoint, with the client's own retries and back-off."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from cloudenv.agents.llm.instructions import TOOL
from cloudenv.agents.llm.narrator import clip
from cloudenv.agents.llm.settings import LLMSettings
from cloudenv.agents.protocol import ProviderError
from cloudenv.models import Json

_TIMEOUT_SECONDS = 300
_TOO_LONG = re.compile(r"context[ _](length|size|window)|too (long|large|many tokens)", re.IGNORECASE)


class PromptTooLong(ProviderError):
    """The conversation does not fit the model's context."""


class _Function(BaseModel):
    arguments: str | Json | None = None


class ToolCall(BaseModel):
    id: str | None = None
    function: _Function


class _Message(BaseModel):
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


def complete(settings: LLMSettings, messages: list[Json]) -> Reply:
    """Raises ProviderError once the retries are spent."""
    for _ in range(settings.retries + 1):
        body = _request(settings, messages)
        try:
            completion = _Completion.model_validate_json(body)
        except ValidationError:
            continue  # Gateways send their error pages with status 200, which the client does not retry.
        message, usage = completion.choices[0].message, completion.usage or _Usage()
        text = message.content or ""
        if isinstance(text, list):
            text = "".join(str(part.get("text", "")) for part in text)
        return Reply(text, message.tool_calls or [], usage.prompt_tokens or 0, usage.completion_tokens or 0)
    raise ProviderError(_describe(settings, f"not a chat completion: {body}"))


def _request(settings: LLMSettings, messages: list[Json]) -> str:
    optional = {
        "tools": [TOOL] if settings.tools else None,
        "temperature": settings.temperature,
        "max_tokens": settings.max_tokens,
    }
    arguments: dict[str, Any] = {name: value for name, value in optional.items() if value is not None}
    arguments |= {"model": settings.model, "messages": messages}
    try:
        return _client(settings).chat.completions.with_raw_response.create(**arguments).text
    except openai.APIStatusError as error:
        cause = f"HTTP {error.status_code}: {error.response.text}"
        too_long = error.status_code == 413 or (error.status_code < 429 and _TOO_LONG.search(cause))
        kind = PromptTooLong if too_long else ProviderError
        raise kind(_describe(settings, cause)) from None
    except openai.OpenAIError as error:
        raise ProviderError(_describe(settings, f"{error} {error.__cause__ or ''}".strip())) from None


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
