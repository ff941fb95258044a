"""Payloads that fit an operation's shape, and that name resources which earlier calls made."""

import copy
import re
from random import Random
from typing import Any

from cloudenv.aws import catalog
from cloudenv.aws.names import START_TIME, arn
from cloudenv.aws.sampling.examples import example_for
from cloudenv.models import Json

_MAX_DEPTH = 6
_IDENTIFIER = re.compile(r"(name|id|arn|identifier|url|bucket|key|handle|iterator|token|version|blob|ure)$")
_MAKES = re.compile(r"(Admin)?(Create|Register|Import|Request|Allocate)")


class Sampler:
    """The same seed, and the same results fed to `learn`, give the same actions."""

    def __init__(self, seed: int | str) -> None:
        self._random = Random(seed)
        self._known: dict[str, dict[str, list[Any]]] = {}  # service, then kind of identifier
        self._made = 0

    def action(self, service: str, operation: str, optional: float = 0.3) -> Json:
        """`optional` is the chance of each optional parameter. Identifiers are likelier than that."""
        self._operation = found = catalog.find_operation(service, operation)
        self._optional = optional
        shape = found.model.input_shape
        payload = self._value(shape, "", 0) if shape else {}
        return {"service": found.service, "operation": found.name, "payload": payload}

    def learn(self, action: Json, result: Json) -> None:
        """Notes the identifiers in a successful call, for later calls to use."""
        if catalog.effect_of(action["service"], action["operation"]) is not catalog.Effect.READ:
            self._note(action["service"], _noun(action["operation"]), "", action["payload"])
        self._note(action["service"], _noun(action["operation"]), "", result)

    def _note(self, service: str, owner: str, name: str, value: Any) -> None:
        if isinstance(value, dict) and "base64" not in value:
            for key, item in value.items():
                self._note(service, name or owner, _kind(key), item)
        elif isinstance(value, list):
            for item in value[:3]:
                self._note(service, owner, name, item)
        elif value and isinstance(value, str | dict) and _IDENTIFIER.search(name):
            for kind in (name, owner + name):
                values = self._known.setdefault(service, {}).setdefault(kind, [])
                if value not in values:
                    values.append(value)

    def _recall(self, name: str) -> list[Any]:
        """The known values for a parameter: under its own name if possible, else under a like one."""
        kind, noun = _kind(name), _noun(self._operation.name)
        if not _IDENTIFIER.search(kind):
            return []
        own = self._known.get(self._operation.service, {})
        stem = re.sub(r"^(source|target|destination|parent)|(?<=id)entifier$", "", kind)
        for known in (own, *self._known.values()):
            for each in (noun + kind, kind, stem):
                if each in known and (known is own or len(each) > 4):
                    return known[each]
        if stem.startswith("resource"):
            stem = stem.removeprefix("resource").replace("name", "arn")
        like = [each for each in own if len(each) > 4 and (each.endswith(stem) or stem.endswith(each))]
        return own[self._random.choice(like)] if like else own.get(stem[-2:], [])

    def _value(self, shape: Any, name: str, depth: int) -> Any:
        random, kind = self._random, shape.type_name
        example = example_for(self._operation, name)
        if example is not None and _fits(shape, example):
            return copy.deepcopy(example)
        low, high = shape.metadata.get("min", 0), shape.metadata.get("max", 2**31)
        if kind == "structure":
            return self._structure(shape, depth)
        if kind == "list":
            count = max(low, 1 + (random.random() < self._optional))
            return [self._value(shape.member, name, depth + 1) for _ in range(min(count, high))]
        if kind == "map":
            return {self._value(shape.key, "label", depth): self._value(shape.value, "value", depth + 1)}
        if kind in ("string", "blob"):
            return self._text(shape, name, depth)
        if kind == "boolean":
            return name != "DryRun" and random.random() < 0.5
        if kind == "timestamp":
            return START_TIME + (3600 if re.search("(?i)end|until|expir", name) else -3600)
        return min(max(low, random.choice((1, 1, 2, 5, 60))), high)

    def _structure(self, shape: Any, depth: int) -> Json:
        names = list(shape.members)
        if shape.is_tagged_union:
            names = [self._random.choice(names) if depth < _MAX_DEPTH else names[0]]
        else:
            names = [name for name in names if self._wants(shape, name, depth)]
        return {name: self._value(shape.members[name], name, depth + 1) for name in names}

    def _wants(self, shape: Any, name: str, depth: int) -> bool:
        if name in shape.required_members:
            return True
        if depth >= _MAX_DEPTH or (name.endswith(("Token", "Marker")) and not self._recall(name)):
            return False
        likely = (depth and len(shape.members) <= 3) or self._is_subject(name)
        return self._random.random() < (0.85 if likely else self._optional / max(1, len(shape.members) / 12))

    def _is_subject(self, name: str) -> bool:
        """Whether the parameter names what the operation acts on, as QueueName does for GetQueueUrl."""
        stem = _IDENTIFIER.sub("", _kind(name))
        return stem != _kind(name) and stem in self._operation.name.lower()

    def _text(self, shape: Any, name: str, depth: int) -> Any:
        random, operation = self._random, self._operation.name
        if getattr(shape, "enum", None):
            return random.choice(shape.enum if self._optional else shape.enum[:1])
        stem = re.sub(r"(name|identifier|id)$", "", _kind(name))
        is_new = _MAKES.match(operation) and depth <= 2 and _noun(operation).endswith(stem)
        known = [each for each in self._recall(name) if _fits(shape, each)]
        if known and not is_new:
            # The oldest belong together: the first key is in the first bucket.
            return known[0] if random.random() < 0.6 else random.choice(known)
        self._made += 1
        word = f"sample{self._made}".ljust(shape.metadata.get("min", 0), "x")[: shape.metadata.get("max")]
        return arn(self._operation.service, f"thing/{word}") if _kind(name).endswith("arn") else word


def _fits(shape: Any, value: Any) -> bool:
    if isinstance(value, dict) and "base64" in value:
        return bool(shape.type_name == "blob")
    if isinstance(value, str):
        fits_enum = value in (getattr(shape, "enum", None) or [value])
        return (
            shape.type_name in ("string", "blob") and fits_enum and len(value) >= shape.metadata.get("min", 0)
        )
    kinds = {dict: ("structure", "map"), list: ("list",), int: ("integer", "long"), bool: ("boolean",)}
    return shape.type_name in kinds[type(value)]


def _kind(name: str) -> str:
    return name.lower().removesuffix("list").removesuffix("s")


def _noun(operation: str) -> str:
    return _kind(re.sub(r"^(Admin|Batch)?[A-Z][a-z]+", "", operation))
