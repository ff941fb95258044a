"""The access keys that select an episode, and whom each stands for."""

import secrets
import time
from base64 import b32encode
from collections.abc import Callable
from datetime import UTC, datetime
from math import inf
from typing import Any

from cloudenv.aws.call_history import stand_in_key
from cloudenv.aws.errors import AwsError
from cloudenv.aws.operator import Operator
from cloudenv.episode import Episode
from cloudenv.models import Json

# Given a way to draw random keys, picks one and has the server route it to the episode.
Register = Callable[[Callable[[], str]], str]


class Keys:
    """An account issues the same keys in every run, so a client sees a random alias in place of each."""

    def __init__(self, episode: Episode, register: Register) -> None:
        self._episode = episode
        self._register = register
        self._issued_by_alias: dict[str, str] = {}
        self._alias_by_issued: dict[str, str] = {}
        self._host_clock = episode.host_clock or time.time
        # When each alias expires by the host's clock. Empty if the account does not follow it: its own then decides.
        self._ends: dict[str, float] = {}
        self.root = self._new_key("AKIA")

    def principal_arn(self, key: str) -> str | None:
        """None for the root. Raises AwsError for a key that is unknown, inactive or expired."""
        if secrets.compare_digest(key.encode(), self.root.encode()):
            return None
        issued = self._issued_by_alias.get(key)
        principal_arn = issued and self._episode.principal_of(issued, even_expired=key in self._ends)
        if principal_arn and self._host_clock() < self._ends.get(key, inf):
            return principal_arn
        raise unknown_key()

    def inward(self, payload: Json) -> Json:
        if attributes := payload.get("LookupAttributes"):
            return {**payload, "LookupAttributes": self._as_logged(attributes)}
        key = payload.get("AccessKeyId")
        issued = self._issued_by_alias.get(key) if isinstance(key, str) else None
        return {**payload, "AccessKeyId": issued} if issued else payload

    def _as_logged(self, attributes: Any) -> Any:
        """CloudTrail finds events by an alias, but shows none: an alias is all it takes to make a call."""
        match attributes:
            case [{"AttributeKey": "AccessKeyId", "AttributeValue": str(key)} as only]:
                if secrets.compare_digest(key.encode(errors="replace"), self.root.encode()):
                    key = stand_in_key(self._episode.copy_of_account().facts[Operator].principal.arn)
                return [{**only, "AttributeValue": self._issued_by_alias.get(key, key)}]
        return attributes

    def outward(self, value: Any, longest: float) -> Any:
        """`longest` caps the seconds that a client is told its session has left."""
        if isinstance(value, list):
            return [self.outward(item, longest) for item in value]
        if not isinstance(value, dict):
            return value
        value = {name: self.outward(item, longest) for name, item in value.items()}
        if issued := value.get("AccessKeyId"):
            if "SecretAccessKey" in value and issued not in self._alias_by_issued:
                alias = self._alias_by_issued[issued] = self._new_key(issued[:4])
                self._issued_by_alias[alias] = issued
            value["AccessKeyId"] = self._alias_by_issued.get(issued, issued)
            if "Expiration" in value:
                value["Expiration"] = self._expiry(value["AccessKeyId"], value["Expiration"], longest)
        return value

    def _expiry(self, alias: str, in_the_account: str, longest: float) -> str:
        """An SDK compares it with the host's clock, and cannot see that steps and waits put the account's ahead."""
        now, left = self._host_clock(), datetime.fromisoformat(in_the_account).timestamp() - self._episode.now
        if self._episode.host_clock:
            self._ends[alias] = now + left
        return datetime.fromtimestamp(int(now + min(left, longest)), UTC).isoformat()

    def _new_key(self, prefix: str) -> str:
        return self._register(lambda: prefix + b32encode(secrets.token_bytes(10)).decode())


def unknown_key() -> AwsError:
    return AwsError(
        "InvalidClientTokenId", "The access key is unknown, inactive or expired, or its episode is gone."
    )
