"""The access keys that select an episode, and whom each stands for."""

import secrets
import time
from base64 import b32encode
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from cloudenv.aws.errors import AwsError
from cloudenv.episode import Episode
from cloudenv.models import Json

# Draws names until one suits, and lets it find the episode.
Register = Callable[[Callable[[], str]], str]


class Keys:
    """An account issues the same keys in every run, so a client sees a random alias in place of each."""

    def __init__(self, episode: Episode, register: Register) -> None:
        self._episode = episode
        self._register = register
        self._issued_by_alias: dict[str, str] = {}
        self._alias_by_issued: dict[str, str] = {}
        self.root = self._new_key("AKIA")

    def principal_arn(self, key: str) -> str | None:
        """None for the root. Raises AwsError for a key that is unknown, inactive or expired."""
        if secrets.compare_digest(key.encode(), self.root.encode()):
            return None
        issued = self._issued_by_alias.get(key)
        if principal_arn := issued and self._episode.principal_of(issued):
            return principal_arn
        raise unknown_key()

    def inward(self, payload: Json) -> Json:
        key = payload.get("AccessKeyId")
        issued = self._issued_by_alias.get(key) if isinstance(key, str) else None
        return {**payload, "AccessKeyId": issued} if issued else payload

    def outward(self, value: Any, lifetime: float) -> Any:
        """`lifetime` is in seconds. An SDK compares the expiry with the host's clock, not the episode's."""
        if isinstance(value, list):
            return [self.outward(item, lifetime) for item in value]
        if not isinstance(value, dict):
            return value
        value = {name: self.outward(item, lifetime) for name, item in value.items()}
        if issued := value.get("AccessKeyId"):
            if "SecretAccessKey" in value and issued not in self._alias_by_issued:
                alias = self._alias_by_issued[issued] = self._new_key(issued[:4])
                self._issued_by_alias[alias] = issued
            value["AccessKeyId"] = self._alias_by_issued.get(issued, issued)
            if "Expiration" in value:
                value["Expiration"] = datetime.fromtimestamp(int(time.time() + lifetime), UTC).isoformat()
        return value

    def _new_key(self, prefix: str) -> str:
        return self._register(lambda: prefix + b32encode(secrets.token_bytes(10)).decode())


def unknown_key() -> AwsError:
    return AwsError(
        "InvalidClientTokenId", "The access key is unknown, inactive or expired, or its episode is gone."
    )
