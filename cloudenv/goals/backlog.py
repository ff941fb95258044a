"""The goal of a task whose business events are stuck: deliver them."""

from collections.abc import Sequence

from cloudenv.aws.account import Account
from cloudenv.goals.checks import solution
from cloudenv.goals.invariants.business_events import BusinessEvents
from cloudenv.goals.protocol import Assessment, Goal, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.models import Json
from cloudenv.simulation.traffic.tally import has_arrived

_PARAGRAPH = """\
Business events that are stuck must still arrive, by way of the pipeline: writing them to where they end up does \
not deliver them. Progress is the share of the kinds of stuck event of which all arrive. What is on its way when \
you submit is given six hours. \
{"service": "internal", "operation": "Wait", "payload": {"seconds": N}} lets time pass."""


class BacklogGoal(Goal):
    """The stuck events of one producer and payload count only as a whole.

    So the moment at which the agent acts cannot move the score by an event or two.
    """

    SUBJECT = "the stuck events"
    ENDS_EPISODE = False

    @staticmethod
    def is_posed_by(scenario: Scenario) -> bool:
        return bool(scenario.outlook and scenario.outlook.backlog and (scenario.mends or scenario.checks))

    def __init__(self, scenario: Scenario, start: Moment) -> None:
        assert scenario.outlook
        self._lots = list(scenario.outlook.backlog.values())
        self._calls = scenario.outlook.redrives or (() if scenario.checks else scenario.solution)
        self.paragraph = _PARAGRAPH
        self.changes_allowed = 2 * sum(each.service != "internal" for each in self._calls)
        self.assessment = Assessment(0.0, 0.0)

    def observe(self, moment: Moment) -> None:
        if moment.calls.wrote or moment.eventful:
            self.assessment = _assessed([has_arrived(moment.account, each) for each in self._lots])

    def confirm(self, moment: Moment) -> Assessment:
        missing = moment.invariant(BusinessEvents).missing
        return _assessed([missing.isdisjoint(event.id for event in each) for each in self._lots])

    def solution(self, start: Account, earlier: Sequence[Json]) -> list[Json]:
        return solution.play(start.fork(), earlier, self._calls)

    def take_over(self, start: Account, at: Takeover) -> Play[None]:
        return at.follow(self._calls)


def _assessed(arrived: Sequence[bool]) -> Assessment:
    return Assessment(sum(arrived) / len(arrived), sum(arrived) / len(arrived))
