"""What an endpoint means when it refuses a request. Few give a code for it, so this reads their words."""

import re

_FULL_CONTEXT = re.compile(
    "|".join(
        [
            r"context[ _](length|size|window)",  # OpenAI, llama.cpp and vLLM
            # TGI: MaxTotalTokens and InputLength, in router/src/validation.rs.
            r"inputs`? (tokens \+ `?max_new_tokens|must have less than)",
            # vLLM: its engine's check of a prompt, and the room left for a reply (vllm-project/vllm#5700).
            r"longer than the maximum model length",
            r"max_tokens must be at least 1, got (-|0)",
            # Gemini, as quoted in google-gemini/gemini-cli#13006.
            r"exceeds the maximum number of tokens",
            r"input token count is \d+ but",  # Gemini's other wording, as on Vertex AI
        ]
    ),
    re.IGNORECASE,
)
# A rate limit or a gateway's timeout may say these too.
_TOO_MUCH = re.compile(r"too (long|large|many tokens)", re.IGNORECASE)
_NOT_TAKEN = re.compile(
    r"unsupported|unknown|unrecogni[sz]ed|unexpected|deprecated|extra_forbidden|instead"
    r"|not (supported|permitted|allowed)",
    re.IGNORECASE,
)
_TOO_LARGE, _RATE_LIMITED = 413, 429


def is_a_full_context(status: int, body: str) -> bool:
    if status == _TOO_LARGE or (status != _RATE_LIMITED and _FULL_CONTEXT.search(body)):
        return True
    return 400 <= status < _RATE_LIMITED and bool(_TOO_MUCH.search(body))


def refuses_field(name: str, status: int, body: str) -> bool:
    """The field itself, and not its value."""
    return status in (400, 422) and bool(re.search(rf"\b{name}\b", body) and _NOT_TAKEN.search(body))
