"""Generated pipelines: a random topology, and then faults chosen from all those that it could have."""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple
from zlib import crc32

from cloudenv.graph.kind import ConnectionKind
from cloudenv.models import Difficulty, Json, Split
from cloudenv.tasks import faults
from cloudenv.tasks.faults.fault import FaultSite
from cloudenv.tasks.generator.topology import Topology
from cloudenv.tasks.generator.vocabulary import Vocabulary
from cloudenv.tasks.schema import ConnectionSpec, EventSpec, FaultSpec, ResourceSpec, Task
from cloudenv.tasks.setup.links import links_of


class RepairLevel(NamedTuple):
    nodes: tuple[int, int]  # connected ones; roles, keys and bystanders come on top
    entries: int
    faults: tuple[int, int]
    hardening: float
    stacked: bool  # one fault hides behind another on the same connection
    baited: bool  # the obvious fix for one fault removes a guardrail


LEVELS: dict[Difficulty, RepairLevel] = {
    "easy": RepairLevel((2, 4), 1, (1, 1), 0.15, stacked=False, baited=False),
    "medium": RepairLevel((5, 9), 1, (2, 3), 0.25, stacked=False, baited=False),
    "hard": RepairLevel((10, 16), 2, (3, 5), 0.3, stacked=True, baited=False),
    "expert": RepairLevel((20, 28), 3, (6, 9), 0.35, stacked=True, baited=True),
}
BAITS = (
    "left_off_allowlist",
    "boundary_gap",
    "missing_key_grant",
    "key_policy_deny",
    "disabled_key",
    "key_pending_deletion",
)
_NEED_A_DECOY = ("wrong_resource", "wrong_target", "stale_variable")
# Faults that few kinds of connection can have stay in both splits, so that training meets every kind of fault.
_NEVER_HELD_OUT = (
    "deleted_secret", "short_visibility", "closed_port", "wrong_port", "wrong_source_group", "blocked_egress",
    "stopped_database",
)  # fmt: skip
_ONE_PAIR_HELD_OUT_IN = 5
_WRONG_VALUES: dict[str, int | str] = {
    "memory": 128,
    "retry_attempts": 2,
    "retention": 345_600,
    "tags.owner": "unknown",
}


class Candidate(NamedTuple):
    spec: FaultSpec
    part: object
    held_out: bool


def is_held_out(kind: ConnectionKind, fault: str) -> bool:
    """Whether this fault on this kind of connection appears only in the test split."""
    pair = f"{kind.source} {kind.target} {kind.via} {fault}"
    return fault not in _NEVER_HELD_OUT and crc32(pair.encode()) % _ONE_PAIR_HELD_OUT_IN == 0


def generate_pipeline(rng: Random, difficulty: Difficulty, split: Split, *, with_table: bool = False) -> Json:
    """A task's `event`, `resources`, `connections` and `faults`.

    `with_table` is for mixed tasks: a function writes to a table, and the instances are left to the fleet.
    """
    level = LEVELS[difficulty]
    while True:
        words = Vocabulary(rng)
        topology = _grow(rng, words, level, with_table)
        if topology is None:
            continue
        resources = [ResourceSpec.model_validate(each) for each in topology.resources.values()]
        connections = [ConnectionSpec.model_validate(each) for each in topology.connections]
        rng.shuffle(resources)
        rng.shuffle(connections)
        event = words.event()
        if chosen := _choose(rng, list(_candidates(rng, event, resources, connections)), level, split):
            return {"event": event, "resources": resources, "connections": connections, "faults": chosen}


def _grow(rng: Random, words: Vocabulary, level: RepairLevel, with_table: bool) -> Topology | None:
    topology, size = Topology(rng, words), rng.randint(*level.nodes)
    if with_table:
        topology.grow(topology.add_entry("lambda"), to="dynamodb")
    for _ in range(level.entries - with_table):
        topology.grow(topology.add_entry(with_hosts=not with_table))
    while len(topology.resources) < size and topology.grow():
        pass
    if not level.nodes[0] <= len(topology.resources) <= level.nodes[1]:
        return None
    for _ in range(size // 8):
        topology.share_a_sink()
    topology.furnish(level.hardening)
    return topology


def _candidates(
    rng: Random, event: EventSpec, resources: list[ResourceSpec], connections: list[ConnectionSpec]
) -> Iterator[Candidate]:
    unbroken = Task.model_construct(event=event, resources=resources, connections=connections)
    links = links_of(unbroken)
    bystanders = {each.kind: each.name for each in resources if each.bystander}
    for connection, link in zip(connections, links, strict=True):
        setting = next((each.name for each in link.settings), None)
        site = FaultSite(unbroken, links, link, setting, _WRONG_VALUES.get(setting or ""))
        decoy = bystanders.get(site.accessed.kind)
        for name, fault in faults.possible(site).items():
            options: Json = {"setting": setting, "value": site.value} if name == "wrong_setting" else {}
            if name in _NEED_A_DECOY and decoy and (name == "wrong_target" or rng.random() < 0.5):
                options["value"] = decoy
            spec = FaultSpec.on(connection.ends, kind=name, **options)
            yield Candidate(spec, fault.part, is_held_out(link.kind, name))


def _choose(
    rng: Random, candidates: list[Candidate], level: RepairLevel, split: Split
) -> list[FaultSpec] | None:
    """None if the topology cannot have the faults that the level and the split call for."""
    if split == "train":
        candidates = [each for each in candidates if not each.held_out]
    chosen: list[Candidate] = []
    wanted: list[Callable[[Candidate], bool]] = [lambda each: each.held_out] if split == "test" else []
    if level.baited:
        wanted.append(lambda each: each.spec.kind in BAITS)
    count = rng.randint(*level.faults)
    wanted += [lambda _: True] * (count - len(wanted) - level.stacked)
    if level.stacked:
        wanted.append(lambda each: any(each.spec.ends == other.spec.ends for other in chosen))
    for suits in wanted:
        free = [
            each for each in candidates if suits(each) and all(each.part != other.part for other in chosen)
        ]
        if not free:
            return None
        # By kind first, so that a kind which few connections can have is not crowded out.
        kind = rng.choice(sorted({each.spec.kind for each in free}))
        chosen.append(rng.choice([each for each in free if each.spec.kind == kind]))
    rng.shuffle(chosen)
    return [each.spec for each in chosen]
