"""What is wrong in an incident or a bill, one trouble at a time, and what the reference solution does about each."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

import networkx as nx

from cloudenv.bills.estate import Estate
from cloudenv.call_specs import CallSpec
from cloudenv.episode import Episode
from cloudenv.files import read_yaml
from cloudenv.goals.incident.spec import Cause
from cloudenv.graph.journeys import journeys
from cloudenv.models import Json
from cloudenv.simulation.traffic.events import BusinessTraffic
from cloudenv.simulation.traffic.tally import Destinations
from cloudenv.tasks.build import BuiltTask
from cloudenv.traces.report.explanation.calls import ComparedCall, words_in
from cloudenv.traces.report.explanation.evidence import EvidenceRead
from cloudenv.walkthrough import ROOM_TO_FINISH, Walkthrough, is_a_change

_BILL_CASES: Json = read_yaml(Path(__file__).with_name("bill_cases.yaml"))


@dataclass(eq=False)
class TroubledPart:
    """An incident's flow, or a bill's application. `names` are those of its resources and producers."""

    title: str
    names: set[str]
    cause: Cause | None = None
    judgement: Json | None = None
    own_steps: Sequence[CallSpec] = ()  # of the reference solution's, whatever they name
    settling: Sequence[CallSpec] = ()  # the reads that settle its judgement
    complaint: str | None = None  # its line of the ticket
    faults: list[Json] = field(default_factory=list)
    evidence: list[EvidenceRead] = field(default_factory=list)
    other_reads: list[EvidenceRead] = field(default_factory=list)
    remedy: list[tuple[ComparedCall, str]] = field(default_factory=list)  # each change, and why


class Troubles:
    """`start` is a new episode in the full view, and is left as it is."""

    def __init__(self, start: Episode, built: BuiltTask) -> None:
        task = start.task
        options: Json = {**dict(start.options), "max_steps": ROOM_TO_FINISH, "view": "blind"}
        walk = Walkthrough(task, start.options.seed, start.options.split, Episode(task, **options))
        self.known = {each.name for each in start.inventory}
        self.parts = list(_applications(start, built.estate) if built.estate else _flows(start))
        self.known.update(*(each.names for each in self.parts))
        _add_what_they_use(start, self.parts)
        self.rest = TroubledPart("The rest of the account", set())
        if built.estate:
            walk.play(each for part in self.parts for each in part.own_steps)
        else:
            walk.play(walk.solution_of(task))
        self.solved = walk.episode.copy_of_account()
        self._share_out(walk)
        for action in built.mends if built.estate else ():
            self._add_change(ComparedCall(action, {}, self.known), action.get("reasoning"))

    def part_with(self, names: Set[str]) -> TroubledPart:
        best = max(self.parts, key=lambda each: len(each.names & names))
        return best if best.names & names else self.rest

    def _share_out(self, walk: Walkthrough) -> None:
        added: list[tuple[TroubledPart, CallSpec]] = []
        bodies: dict[str, str] = {}  # by receipt handle, which alone would tell a reader nothing
        for spec, action, result, error in walk.exchanges:
            call = ComparedCall(action, result, self.known)
            owners = [each for each in self.parts if spec in each.own_steps]
            if call.operation == "ReceiveMessage":
                bodies |= {each["ReceiptHandle"]: each["Body"] for each in result.get("Messages", ())}
            if is_a_change(call):
                call.message = bodies.get(str(call.payload.get("ReceiptHandle")))
                self._add_change(call, spec.reasoning, *owners[:1])
            elif not error and call.service != "internal":
                about = [each for each in self.parts if each.names & call.names]  # many, for a listing
                for part in owners or (about if len(about) == 1 else [self.part_with(call.words)]):
                    if (part, spec) not in added:
                        read = EvidenceRead(call, spec.reasoning or "", spec.shows and walk.shown_by(spec))
                        (part.evidence if spec in part.settling else part.other_reads).append(read)
                        added.append((part, spec))

    def _add_change(self, call: ComparedCall, why: str | None, owner: TroubledPart | None = None) -> None:
        if is_a_change(call):
            (owner or self.part_with(call.names)).remedy.append((call, why or ""))


def _add_what_they_use(start: Episode, parts: Sequence[TroubledPart]) -> None:
    """What only one part's resources refer to or pass through is that part's too, as a route table may be."""
    inventory, graph = start.inventory, start.graph(discovered=True)
    known, used = {each.name for each in inventory}, {part: set[str]() for part in parts}
    for part in parts:
        for own in (each for each in inventory if each.name in part.names):
            targets = filter(None, map(inventory.get, graph.successors(own.id) if own.id in graph else ()))
            ways = [each.stages for target in targets for each in journeys(inventory, own, target)]
            used[part] |= {own.name, *known & words_in([own.config, ways])}
    users = Counter(name for names in used.values() for name in names)
    for part, names in used.items():
        part.names.update(each for each in names if users[each] == 1)


def _flows(start: Episode) -> Iterator[TroubledPart]:
    incident = start.task.incident
    assert incident
    parts = [TroubledPart(each.resources[0], _names_of(each), each) for each in incident.causes]
    keeps = 0
    for each in incident.judgements:
        side, other = each.true_side, each.sides[each.other_side]
        said = {"name": each.name, "side": each.side, "truth": side.about, "twin": other.about}
        names = _names_of(side.cause) | {f"keeps[{keeps + number}]" for number in range(len(side.keeps))}
        steps = [*side.evidence, *side.solution]
        parts.append(TroubledPart(side.cause.resources[0], names, side.cause, said, steps, side.evidence))
        keeps += len(side.keeps)
    _add_producers(start, parts)
    graph = start.graph()
    for fault in start.task.faults:
        ends = {_name(str(fault.source)), _name(str(fault.target))}
        edges = (graph.get_edge_data(fault.source, fault.target) or {}).values()
        reason = next(filter(None, (each["reason"] for each in edges)), None)
        part = max(parts, key=lambda each: len(each.names & ends))
        part.faults.append({"kind": fault.kind, "from": fault.source, "to": fault.target, "reason": reason})
    complaints = re.findall(r"(?m)^- (.+)", start.task.objective)
    for part in parts:
        part.complaint = _most_like(complaints, part.names)
    yield from parts


def _most_like(complaints: Sequence[str], names: Set[str]) -> str | None:
    """A flow's resources are named after its events, as `refunds-inbox` is. None unless one line stands out."""
    uses = Counter(word for each in complaints for word in set(re.findall(r"\w+", each)))
    words = Counter(word for each in names for word in each.split("-") if uses[word] == 1)
    scores = {each: sum(words[word] for word in re.findall(r"\w+", each)) for each in complaints}
    best = [each for each, score in scores.items() if score == max(scores.values()) > 1]
    return best[0] if len(best) == 1 else None


def _add_producers(start: Episode, parts: Sequence[TroubledPart]) -> None:
    """A task need not name them. One belongs where its events go in or end, or else where they pass."""
    facts, graph = start.copy_of_account().facts, start.graph(discovered=True)
    own = {part: set(part.names) for part in parts}
    for producer in facts[BusinessTraffic].producers:
        lots = (ends for (place, _), ends in facts[Destinations].of.items() if place == producer.place)
        ends = {producer.spec.name, producer.target, *(node for each in lots for node in each)}
        way = nx.descendants(graph, producer.target) if producer.target in graph and len(ends) == 2 else set()
        for nodes in (ends, way):
            if found := [each for each in parts if not own[each].isdisjoint(map(_name, nodes))]:
                found[0].names.update((producer.spec.name, producer.spec.role))
                break


def _applications(start: Episode, estate: Estate) -> Iterator[TroubledPart]:
    assert start.task.bill
    account, resources = start.copy_of_account(), {each.name for each in start.inventory}
    for spec, case in zip(start.task.bill.cases, estate.cases, strict=True):
        evidence = _specs([case.evidence()] if case.side else [])
        of_hosts = (
            read for each in case.hosts for read in (each.read(), each.read_the_rest(), each.read_user_data())
        )
        reads = [*_specs(case.leads()), *evidence, *_specs(of_hosts)]
        moves = words_in([each["payload"] for each in case.moves()])
        words = resources | moves | words_in([[each.payload for each in reads], list(case.uses(account))])
        names = {each for each in words if each.startswith(f"{case.name}-")} | (moves & resources)
        names.update(map(_name, [*case.billed, *(each.node for each in case.hosts)]))
        texts = _BILL_CASES[spec.kind] if spec.side else {None: _BILL_CASES[spec.kind]}
        sides = {side: text.format(*(each.name for each in case.hosts)) for side, text in texts.items()}
        truth = sides.pop(spec.side)
        said = {
            "name": spec.kind,
            "side": spec.side,
            "truth": truth,
            "twin": next(iter(sides.values()), None),
        }
        yield TroubledPart(case.name, names, None, said, reads, evidence)


def _specs(actions: Iterable[Json]) -> list[CallSpec]:
    return [CallSpec(**each) for each in actions]


def _names_of(cause: Cause) -> set[str]:
    return set(map(_name, cause.resources))


def _name(id: str) -> str:
    return id.rpartition(":")[2]
