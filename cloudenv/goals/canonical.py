"""An action, however it was spelt, so that two can be compared."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from cloudenv.aws.catalog import Effect, find_operation, squash
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.call_specs import parts_of
from cloudenv.models import Json

_NAMING = ("Name", "Id", "Identifier", "Url", "Arn", "Bucket", "UUID")


class CanonicalAction(NamedTuple):
    service: str
    operation: str
    effect: Effect
    region: str
    payload: Json

    @classmethod
    def of(cls, action: Json) -> "CanonicalAction":
        """A receive counts as a read, since that is how a queue is looked at."""
        if action.get("action_type") and not action.get("operation"):
            what = {name: action.get(name) for name in ("target_id", "new_type")}
            return cls("shorthand", squash(str(action["action_type"])), Effect.CHANGE, "", what)
        service, operation = str(action.get("service")), str(action.get("operation"))
        payload = action["payload"] if isinstance(action.get("payload"), dict) else {}
        rest = action.get("region") or DEFAULT_REGION, _decoded(payload)
        try:
            found = find_operation(service, operation)
        except AwsError:
            return cls(squash(service), squash(operation), Effect.READ, *rest)
        effect = Effect.READ if found.name == "ReceiveMessage" else found.effect
        return cls(found.service, found.name, effect, *rest)

    @property
    def names(self) -> set[tuple[str, str]]:
        """The names of the resources that it is about, each with its service."""
        given = (value for name, value in self.payload.items() if name.endswith(_NAMING))
        return {(self.service, parts_of(each)[-1]) for each in given if isinstance(each, str)}

    @property
    def in_any_episode(self) -> "CanonicalAction":
        """The action without its receipt handle, which is new at each receive."""
        return self._replace(payload={**self.payload, "ReceiptHandle": None})


def _decoded(value: Any) -> Any:
    """A policy may be given as an object or as text."""
    if isinstance(value, dict):
        return {name: _decoded(each) for name, each in value.items()}
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
