"""What the account holds, read from moto into plain immutable records."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any, TypeVar

from cloudenv.frozen import freeze
from cloudenv.iam import Policy, PolicyError
from cloudenv.models import Json

_T = TypeVar("_T")


@dataclass(frozen=True)
class Resource:
    """One resource. In `config`, `policy` is its own policy, `key` its KMS key and `tags` its tags."""

    id: str
    service: str
    name: str
    arn: str
    region: str
    config: Json
    monthly_cost: float = 0.0
    aliases: tuple[str, ...] = ()  # other ARNs that mean this resource
    listed: bool = True  # false for what every account has, which the graph leaves out

    def __post_init__(self) -> None:
        config = self.config
        if None in config.get("tags", {}).values():  # how moto keeps an empty value, in several services
            config = config | {"tags": {key: value or "" for key, value in config["tags"].items()}}
        object.__setattr__(self, "config", freeze(config))

    def __hash__(self) -> int:
        return hash(self.id)

    @cached_property
    def kind(self) -> str:
        return self.id.partition(":")[0]

    @cached_property
    def policy(self) -> Policy | None:
        return parse_policy(self.config.get("policy"), f"the policy of {self.id}")

    @cached_property
    def is_guarded(self) -> bool:
        """Whether a Deny or a key can stop even the root from using it."""
        denies = self.policy and any(each.effect == "Deny" for each in self.policy.statements)
        return bool(denies or self.config.get("key") or self.config.get("object_keys"))

    @cached_property
    def reads_clock(self) -> bool:
        """Whether what its policies allow depends on the time."""
        policies = filter(None, (self.policy, *self.inline_policies))
        keys = (key for policy in policies for each in policy.statements for key in each.context_keys())
        return any(key.lower() in ("aws:currenttime", "aws:epochtime") for key in keys)

    @cached_property
    def inline_policies(self) -> tuple[Policy, ...]:
        named = self.config.get("inline_policies", {}).items()
        parsed = (parse_policy(content, f"policy {name} of {self.id}") for name, content in named)
        return tuple(policy for policy in parsed if policy)


def parse_policy(content: Any, source: str) -> Policy | None:
    """A policy that cannot be understood has no effect."""
    try:
        return Policy.parse(content, source) if content else None
    except PolicyError:
        return None


@lru_cache(maxsize=2048)
def document(text: str | bytes | None) -> Any:
    """JSON that moto keeps as text, parsed once."""
    try:
        return freeze(json.loads(text)) if text else None
    except ValueError:
        return None


class Inventory:
    """The resources at one moment. A resource that did not change is the same object in the next one."""

    def __init__(self) -> None:
        self._groups: dict[Hashable, dict[str, Resource]] = {}
        self._by_id: dict[str, Resource] = {}
        self._by_arn: dict[str, Resource] = {}
        self._by_kind: dict[str, dict[str, Resource]] = {}
        self._listed: dict[str, tuple[Resource, ...]] = {}  # the same tuple until its kind changes
        self._costs: dict[str, float] = {}
        self._last_step: tuple[object, list[str]] = None, []  # the groups before, and the ids that changed

    def __iter__(self) -> Iterator[Resource]:
        return iter(self._by_id.values())

    def __len__(self) -> int:
        return len(self._by_id)

    @cached_property
    def monthly_cost(self) -> float:
        return round(sum(self._costs.values()), 2)

    def get(self, id: str) -> Resource | None:
        return self._by_id.get(id)

    def at(self, arn: str) -> Resource | None:
        return self._by_arn.get(arn)

    def of_kind(self, kind: str) -> tuple[Resource, ...]:
        if kind not in self._listed:
            self._listed[kind] = tuple(self._by_kind.get(kind, {}).values())
        return self._listed[kind]

    def changed_since(self, earlier: Inventory) -> list[str]:
        """The ids that were created, changed or deleted."""
        if earlier._groups is self._last_step[0]:
            return list(self._last_step[1])
        changed: list[str] = []
        for key in earlier._groups | self._groups:
            new, old = self._groups.get(key, {}), earlier._groups.get(key, {})
            if new is not old:
                changed += [id for id in old | new if new.get(id) is not old.get(id)]
        return changed

    def replacing(self, key: Hashable, resources: Iterable[Resource]) -> Inventory:
        """This inventory with one group of resources read anew."""
        gone: dict[str, Resource | None] = dict.fromkeys(self._groups.get(key, ()))
        return self.updating(key, gone | {each.id: each for each in resources})

    def has_group(self, key: Hashable) -> bool:
        return key in self._groups

    def updating(self, key: Hashable, resources: Mapping[str, Resource | None]) -> Inventory:
        """This inventory with some of a group's resources read anew. None is one that does not exist."""
        old = self._groups.get(key, {})
        changed = [id for id, each in resources.items() if old.get(id) != each]
        if not changed:
            return self
        new = dict(old)
        for id in changed:
            if resource := resources[id]:
                new[id] = resource
            else:
                del new[id]
        result = Inventory()
        result._groups, result._last_step = {**self._groups, key: new}, (self._groups, changed)
        result._by_id, result._by_arn = dict(self._by_id), dict(self._by_arn)
        result._by_kind, result._costs = dict(self._by_kind), dict(self._costs)
        result._listed = dict(self._listed)
        for kind in {id.partition(":")[0] for id in changed}:
            result._by_kind[kind] = dict(self._by_kind.get(kind, {}))
            result._listed.pop(kind, None)
        for gone in (old[id] for id in changed if id in old):
            for arn in (gone.arn, *gone.aliases):
                result._by_arn.pop(arn, None)
            if gone.id not in new:
                del result._by_id[gone.id], result._costs[gone.id], result._by_kind[gone.kind][gone.id]
        for fresh in (new[id] for id in changed if id in new):
            result._by_kind[fresh.kind][fresh.id] = fresh
            result._by_id[fresh.id], result._costs[fresh.id] = fresh, fresh.monthly_cost
            result._by_arn.update(dict.fromkeys((fresh.arn, *fresh.aliases), fresh))
        return result


class _Watched(Inventory):
    """Notes every look-up made through it."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self.reads: dict[tuple[str, str], object] = {}

    def __iter__(self) -> Iterator[Resource]:
        raise TypeError("a remembered result may only use get, at and of_kind")

    def get(self, id: str) -> Resource | None:
        found = self.reads["get", id] = self._inventory.get(id)
        return found

    def at(self, arn: str) -> Resource | None:
        found = self.reads["at", arn] = self._inventory.at(arn)
        return found

    def of_kind(self, kind: str) -> tuple[Resource, ...]:
        found = self.reads["of_kind", kind] = self._inventory.of_kind(kind)
        return found


class Memo:
    """Remembers results worked out from the inventory until a resource that they looked at changes.

    One result may be worked out from another, and then depends on all that the other does.
    """

    def __init__(self, entries: Mapping[Hashable, Any] | None = None) -> None:
        self._entries = dict(entries or {})

    def copy(self) -> Memo:
        return Memo(self._entries)

    def get(self, key: Hashable, inventory: Inventory, work_out: Callable[[Inventory], _T]) -> _T:
        entry: tuple[Any, _T] | None = self._entries.get(key)
        if entry:
            for (look_up, name), found in entry[0]:
                if getattr(inventory, look_up)(name) is not found:
                    break
            else:
                return entry[1]
        watched = _Watched(inventory)
        result = work_out(watched)
        self._entries[key] = tuple(watched.reads.items()), result
        return result

    def of_each(
        self, key: Hashable, inventory: Inventory, work_out: Callable[[str, Inventory], _T]
    ) -> Mapping[str, _T]:
        """A result for each resource, by id. Those that no change can have affected are not even visited."""
        earlier, reads, results = self._entries.get(key) or (Inventory(), {}, {})
        changed = inventory.changed_since(earlier)
        versions = filter(None, (*map(earlier.get, changed), *map(inventory.get, changed)))
        names = {name for each in versions for name in (each.id, each.kind, each.arn, *each.aliases)}
        affected = [*changed, *compress(reads, map(names.intersection, reads.values()))]
        fresh: dict[str, _T] = dict(results)
        reads = dict(reads)
        for id in dict.fromkeys(affected):
            if inventory.get(id):
                watched = _Watched(inventory)
                fresh[id] = work_out(id, watched)
                reads[id] = tuple(name for _, name in watched.reads)
            else:
                del fresh[id], reads[id]
        self._entries[key] = inventory, reads, fresh
        return fresh
