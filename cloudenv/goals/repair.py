"""The goal of a task with faults: make every required connection valid."""

from collections.abc import Iterable, Sequence, Set

from cloudenv.aws.account import Account
from cloudenv.errors import TaskError
from cloudenv.frozen import thaw
from cloudenv.goals.invariants.service import Service
from cloudenv.goals.invariants.wording import describe_connections
from cloudenv.goals.protocol import Assessment, Goal, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.graph.checks import check
from cloudenv.graph.context import context_of
from cloudenv.graph.edge import EdgeState
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory

_RULES = """\
That is only a sample. A connection is tried with hidden events of other keys, sizes and shapes, now and 30 days \
on. It must hand on, once and intact, every event of that type and source, every upload with that folder and suffix, \
in parts or whole, and whatever else it lets through now. A filter that is meant to keep other events out must \
still do so: correct it, and do not remove it. A service that hands the event on wraps it in its own envelope, \
where a filter on its type no longer matches.
Any fix that would work on AWS counts, but a function's code cannot be replaced: uploaded code never runs. \
Functions log to /aws/lambda/<name>, other failed deliveries to /aws/<service>/<source name>, and applications \
to /app/<name>.
Each connection has one check for its wiring, one for its authorisation and one for each setting above. Progress \
is shared equally among the faults, and then among the checks that each fails. A check that you break costs one \
fault's share."""
_ROOM_FOR_ANOTHER_WAY = 4  # changes: a fix by a new role or an alias takes more calls than the shortest
_WIRING = 0

_Check = tuple[int, int]  # the number of a connection, and of one of its checks


class RepairGoal(Goal):
    SUBJECT = "the pipeline"

    @staticmethod
    def is_posed_by(scenario: Scenario) -> bool:
        return bool(scenario.mends)

    def __init__(self, scenario: Scenario, start: Moment) -> None:
        self._mends, self._links = scenario.mends, scenario.links
        self._failing_at_start = _failing(start.graph.connections)
        if not self._failing_at_start:
            raise TaskError("faults: every connection still works")
        self._faults = _checks_by_fault(scenario, self._failing_at_start)
        self.paragraph = _paragraph(scenario)
        self.changes_allowed = len(self._mends) + max(len(self._mends), _ROOM_FOR_ANOTHER_WAY)
        self._assessed: Sequence[EdgeState] = ()
        self.observe(start)

    def observe(self, moment: Moment) -> None:
        if moment.graph.connections is not self._assessed:
            self._assessed = moment.graph.connections
            self.assessment = self._assess(_failing(self._assessed))

    def confirm(self, moment: Moment) -> Assessment:
        refuted = moment.invariant(Service).refuted
        unwired = {(number, _WIRING) for number, link in enumerate(self._links) if link in refuted}
        return self._assess(_failing(self._assessed) | unwired) if unwired else self.assessment

    def _assess(self, failing: Set[_Check]) -> Assessment:
        mended = sum([len(checks - failing) / len(checks) for checks in self._faults])
        progress = (mended - len(failing - self._failing_at_start)) / len(self._faults)
        working = len(self._links) - len({number for number, _ in failing})
        return Assessment(max(0.0, progress), working / len(self._links))

    def solution(self, start: Account, earlier: Sequence[Json]) -> list[Json]:
        return list(self._mends)

    def take_over(self, start: Account, at: Takeover) -> Play[None]:
        return at.do_all(map(thaw, self._mends))


def _failing(connections: Sequence[EdgeState]) -> set[_Check]:
    return {
        (number, which)
        for number, state in enumerate(connections)
        for which, problem in enumerate(state.problems)
        if problem
    }


def _checks_by_fault(scenario: Scenario, failing: set[_Check]) -> list[set[_Check]]:
    """The checks that each fault would fail by itself. Any that `setup` has broken count as one more fault."""
    if len(scenario.damages) == 1:
        return [failing]
    context, healthy = context_of(scenario.account), scenario.before_faults
    links = scenario.links

    def problems(ids: Sequence[str], as_in: Inventory, numbers: Iterable[int]) -> dict[_Check, str | None]:
        inventory = healthy.with_versions({id: as_in.get(id) for id in ids}, as_in)
        states = ((number, check(context._replace(inventory=inventory), links[number])) for number in numbers)
        return {
            (number, which): each
            for number, state in states
            for which, each in enumerate(state.problems)
            if each
        }

    faults = []
    for before, after in scenario.damages:
        # The resources that it changed may hold an earlier fault too, whose problems are not its own.
        ids = after.changed_since(before)
        with_it = problems(ids, after, {number for number, _ in failing})
        shares = any(before.get(id) is not healthy.get(id) for id in ids)
        without = problems(ids, before, {number for number, _ in with_it}) if shares else {}
        own = {each for each, problem in with_it.items() if problem != without.get(each)}
        faults.append((own or set(with_it)) & failing)
    return [each for each in (*faults, failing.difference(*faults)) if each]


def _paragraph(scenario: Scenario) -> str:
    links = scenario.links
    sample = links[0].sample
    return "\n".join(
        [
            "These connections must work:",
            *describe_connections(links),
            f"The pipeline's event is {sample.text}: as a message it has the attribute type={sample.type}, on a bus "
            f"the source {sample.source} and the detail-type {sample.type}, and as an object the key {sample.key}.",
            _RULES,
        ]
    )
