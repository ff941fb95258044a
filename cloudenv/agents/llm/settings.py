"""Which model to ask, and how."""

import os
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from cloudenv.errors import CloudEnvError

DEFAULT_BASE_URL = "https://router.huggingface.co/v1"
DEFAULT_MODEL = "Qwen/Qwen2.5-72B-Instruct"


@dataclass(frozen=True)
class LLMSettings:
    """An OpenAI-compatible endpoint. Sampling settings left at None are the endpoint's own."""

    base_url: str
    model: str
    api_key: str = field(repr=False)
    tools: bool = False
    analyst: bool = True
    temperature: float | None = None
    max_tokens: int | None = None
    retries: int = 5

    @classmethod
    def from_environment(cls, *, base_url: str | None = None, model: str | None = None, **rest: Any) -> Self:
        """Fills the endpoint, the model and the key from the usual variables."""
        base_url = base_url or _first_set("API_BASE_URL", "OPENAI_BASE_URL") or DEFAULT_BASE_URL
        names = _key_variables(base_url)
        api_key = _first_set(*names)
        if not api_key:
            raise CloudEnvError(
                f"No API key for {base_url}. Set {' or '.join(names)} (to anything, for a local server). "
                "API_BASE_URL and MODEL_NAME choose the endpoint and the model."
            )
        if not (api_key.isascii() and api_key.isprintable()):
            raise CloudEnvError(f"The key in {' or '.join(names)} holds characters that no API key has.")
        return cls(base_url, model or _first_set("MODEL_NAME") or DEFAULT_MODEL, api_key, **rest)


def _key_variables(base_url: str) -> tuple[str, ...]:
    """One provider's key is never sent to the other."""
    try:
        url = urlsplit(base_url)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise CloudEnvError(
            f"The model's endpoint must be a URL like http://localhost:8080/v1, not {base_url!r}."
        )
    if url.hostname == urlsplit(DEFAULT_BASE_URL).hostname:
        return ("HF_TOKEN", "API_KEY")
    if url.hostname == "api.openai.com":
        return ("OPENAI_API_KEY", "API_KEY")
    return ("HF_TOKEN", "API_KEY", "OPENAI_API_KEY")


def _first_set(*names: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)
