"""One resource, read from moto into a plain immutable record."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from itertools import accumulate
from typing import Any, Generic, NotRequired

from typing_extensions import TypedDict, TypeVar

from cloudenv.frozen import freeze
from cloudenv.iam import Policy, PolicyError, Statement

_TIME_KEYS = ("aws:currenttime", "aws:epochtime")
_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^][{}"]+', re.DOTALL)
_DEEPEST = 200  # well within Python's recursion limit, which would depend on the version and on the caller
_Config = TypeVar("_Config", bound=Mapping[str, Any], covariant=True, default=Any)
_Kind = TypeVar("_Kind", bound=str, covariant=True, default=Any)


class Tagged(TypedDict):
    tags: dict[str, str]


class Billed(Tagged):
    unpriced: NotRequired[bool]  # the price table has nothing for it, so it counts as free


@dataclass(frozen=True)
class Resource(Generic[_Config, _Kind]):
    """One resource. In `config`, `policy` is its own policy, `key` its KMS key and `tags` its tags.

    Each kind has an alias, such as `Queue`. A plain `Resource` passes for any of them, and mypy checks nothing in it.
    """

    id: str
    service: str
    name: str
    arn: str
    region: str
    config: _Config
    monthly_cost: float = 0.0
    aliases: tuple[str, ...] = ()  # other ARNs that mean this resource
    listed: bool = True  # false for what every account has, which the graph leaves out
    coming_rise: float = 0.0  # in its cost, once a stopped database restarts and pending changes are made
    # Digests of a database's password, and of the one in each version of a secret. No observation has them.
    passwords: tuple[tuple[str, str], ...] = ()
    stages: tuple[tuple[str, str], ...] = ()  # each label of a secret, with the version that has it

    def __post_init__(self) -> None:
        config: Any = self.config
        if None in config.get("tags", {}).values():  # how moto keeps an empty value, in several services
            config = config | {"tags": {key: value or "" for key, value in config["tags"].items()}}
        object.__setattr__(self, "config", freeze(config))

    def __hash__(self) -> int:
        return hash(self.id)

    @cached_property
    def kind(self) -> _Kind:
        return self.id.partition(":")[0]  # type: ignore[return-value]

    @cached_property
    def policy(self) -> Policy | None:
        own = parse_policy(self.config.get("policy"), f"the policy of {self.id}")
        if not (grants := self.config.get("grants")):
            return own
        parts = (own, *(parse_policy({"Statement": each}, f"a grant on {self.id}") for each in grants))
        return Policy(self.id, tuple(each for part in parts if part for each in part.statements))

    @cached_property
    def is_guarded(self) -> bool:
        """Whether a Deny or a key can stop even the root from using it."""
        denies = self.policy and any(each.effect == "Deny" for each in self.policy.statements)
        return bool(denies or self.config.get("key") or self.config.get("object_keys"))

    @cached_property
    def context_keys(self) -> frozenset[str]:
        """Those that its policies depend on, in lower case."""
        return frozenset(key.lower() for each in self._statements() for key in each.context_keys())

    @cached_property
    def reads_clock(self) -> bool:
        """Whether what its policies allow depends on the time, as it does whether a certificate is valid."""
        return self.kind == "acm" or not self.context_keys.isdisjoint(_TIME_KEYS)

    @cached_property
    def dates(self) -> frozenset[float]:
        """The times that its policies compare the clock with."""
        conditions = (condition for each in self._statements() for condition in each.conditions)
        return frozenset(time for each in conditions if each.key.lower() in _TIME_KEYS for time in each.times)

    def _statements(self) -> Iterator[Statement]:
        return (
            each for policy in (self.policy, *self.inline_policies) if policy for each in policy.statements
        )

    @cached_property
    def inline_policies(self) -> tuple[Policy, ...]:
        named = self.config.get("inline_policies", {}).items()
        parsed = (parse_policy(content, f"policy {name} of {self.id}") for name, content in named)
        return tuple(policy for policy in parsed if policy)


def digest_of(password: object) -> str:
    return sha256(str(password).encode(errors="replace")).hexdigest()


def parse_policy(content: Any, source: str) -> Policy | None:
    """A policy that cannot be understood has no effect."""
    try:
        return Policy.parse(content, source) if content else None
    except PolicyError:
        return None


def document(text: str | bytes | None) -> Any:
    """JSON that moto keeps as text, parsed once. None if it is not JSON, or is nested too deeply to read."""
    return _large_document(text) if text and len(text) > 32_768 else _document(text)


def is_deeper_than(levels: int, text: str) -> bool:
    """Whether JSON is nested more deeply than that. It is not parsed, and need not be valid."""
    if text.count("{") + text.count("[") <= levels:
        return False
    steps = (1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
    return max(accumulate(steps), default=0) > levels


def _parsed(content: str | bytes | None) -> Any:
    try:
        text = (
            content.decode(json.detect_encoding(content), "surrogatepass")
            if isinstance(content, bytes)
            else content
        )
        return freeze(json.loads(text)) if text and not is_deeper_than(_DEEPEST, text) else None
    except ValueError:
        return None


# Few large ones are remembered, since each may take megabytes.
_document, _large_document = lru_cache(maxsize=2048)(_parsed), lru_cache(maxsize=32)(_parsed)
