"""What worked still works: the task's connections with their entry points, and every other flow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from cloudenv.aws.account import Account
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.goals.rehearsal import Rehearsal
from cloudenv.goals.scenario import Scenario
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.graph.context import context_of
from cloudenv.graph.edge import EdgeState
from cloudenv.graph.kind import RequiredEdge
from cloudenv.graph.trials import routes_of
from cloudenv.models import Violation

_Key = tuple[str, str, str]


class _Flows:
    """The edges that no task requires, and that deliver at the start. Those that its solution ends may end."""

    def __init__(self, scenario: Scenario) -> None:
        self._solved = scenario.solved
        others = (each for each in scenario.graph.edges if not each.required and each.works)
        # Whether a fleet's instance is needed is for its own rules to say.
        self.at_start = {
            _key(each): _breadth(each)
            for each in others
            if not (scenario.fleet and each.edge.source.startswith("ec2:"))
        }

    @cached_property
    def when_solved(self) -> dict[_Key, int]:
        return {_key(each): _breadth(each) for each in AccountGraph(self._solved()).edges}


class Service(Invariant):
    """`refuted` has the required connections that the graph passed, and the latest rehearsal did not."""

    def __init__(self, scenario: Scenario) -> None:
        self._links = scenario.links
        self._at_start = self._latest = scenario.graph.connections
        self._ends = {id for each in self._at_start for id in (each.edge.source, each.edge.target)}
        self._edges_at_start = set(map(_key, scenario.graph.edges))
        self._may_rewire = scenario.has_many_ways
        self._judges_connections = not scenario.findings  # an incident's are judged by its business events
        self._flows, self._rehearsal = _Flows(scenario), Rehearsal(scenario.solved)
        self.refuted: Mapping[RequiredEdge, str] = {}

    def observe(self, moment: Moment) -> None:
        before, self._latest = self._latest, moment.graph.connections
        if before is self._latest and not moment.changed:
            self.destroyed, self.broken = (), 0
            return
        self.destroyed = [id for id in moment.changed if id in self._ends and not moment.graph.resource(id)]
        self.broken = sum(
            [old.edge.valid > new.edge.valid for old, new in zip(before, self._latest, strict=True)]
        )
        self.violations = list(self._broken_edges(moment.graph))

    def foresee(self, moment: Moment) -> Sequence[Violation]:
        if not self._judges_connections:
            return ()
        links = zip(self._links, self._at_start, moment.graph.connections, strict=True)
        working = {link: was.works for link, was, now in links if now.works}
        self.refuted = self._rehearsal.refuting(moment.account, working)
        stopped = (
            _stopped(link.source, link.target, why) for link, why in self.refuted.items() if working[link]
        )
        return [*stopped, *(() if self._may_rewire else self._upset_by_new_flows(moment))]

    def _upset_by_new_flows(self, moment: Moment) -> Iterator[Violation]:
        """A queue's messages go to only one of its consumers, and a second way to a resource repeats events."""
        graph = moment.graph
        for state in graph.edges:
            source, target, _ = key = _key(state)
            if state.required or not state.carries_events or key in self._edges_at_start:
                continue
            for link in (each for each in self._links if each.kind.carries_events):
                if source == link.source and _consumes(moment.account, link, target):
                    why = f"{target} takes its messages"
                elif (
                    target == link.target
                    and state.edge.delivers
                    and source in graph.reached_from(link.source)
                ):
                    why = f"its events arrive again through {source}"
                else:
                    continue
                if key not in self._flows.when_solved:
                    yield _stopped(link.source, link.target, why)

    def _broken_edges(self, graph: AccountGraph) -> Iterator[Violation]:
        for was, state in zip(self._at_start, self._latest, strict=True):
            if was.works and not state.works and self._judges_connections:
                yield _stopped(state.edge.source, state.edge.target, state.edge.reason)
        others = {_key(each): each for each in graph.edges} if self._flows.at_start else {}
        for key, breadth in self._flows.at_start.items():
            now = others.get(key)
            if _breadth(now) < breadth and _breadth(now) < self._flows.when_solved.get(key, 0):
                yield _stopped(
                    key[0], key[1], (now.edge.reason or "it now has a filter") if now else "it is gone"
                )


def _consumes(account: Account, link: RequiredEdge, function: str) -> bool:
    """Even a function that cannot run takes a queue's messages."""
    routes = routes_of(context_of(account), replace(link, target=function))
    return link.kind.source == "sqs" and not all(map(link.kind.switched_off, routes))


def _breadth(state: EdgeState | None) -> int:
    """0 if the edge carries no events, 1 if it carries some, and 2 if all."""
    return 2 - state.depends_on_event if state and state.works else 0


def _key(state: EdgeState) -> _Key:
    return state.edge.source, state.edge.target, state.key


def _stopped(source: str, target: str, why: str | None) -> Violation:
    return Violation(kind="outage", resource=target, message=f"{source} -> {target} no longer works: {why}")
