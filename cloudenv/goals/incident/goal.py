"""The goal of an incident: put right each flow of business events that should be, and say what the causes were."""

from collections.abc import Sequence
from typing import Any

from cloudenv.aws.account import Account
from cloudenv.goals.checks import solution
from cloudenv.goals.incident.answer import credit_for
from cloudenv.goals.incident.events import IncidentEvents
from cloudenv.goals.protocol import Assessment, Goal, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.models import CheckResult, Json

_PARAGRAPH = """\
Applications outside your reach go on sending business events into this account, each with an event_id. Every event \
that the business wants must arrive at each of its destinations exactly once and with all of its fields: those that \
are stuck or were missed, those that come next, and those that come 30 days on. An event must go by way of the \
pipeline, in at any point of it: writing to where it ends up does not deliver it, and deleting a second copy does not \
undo it. Not all that looks broken is an accident. What somebody still has a reason to hold back, keep out or shut \
off must stay so, and then the right move is to leave it and say so. All that you need to tell which can be read \
with your role, though what people wrote may be out of date. A function's code cannot be read or replaced. \
A message whose event has arrived may be deleted, and keeping messages for longer is free.
Progress is the share of the troubled flows that you put wholly right, or your diagnosis if there is none to put \
right. What is on its way when you submit is given six hours. \
{"service": "internal", "operation": "Wait", "payload": {"seconds": N}} lets time pass.
Your diagnosis is the `answer` in Submit's payload: a list with {"resource": NAME, "outcome": "fixed" or "left"} for \
each complaint, naming a queue, function or other resource of its flow. Saying that you fixed a flow which had no \
problem counts against it."""


class IncidentGoal(Goal):
    """Only a grade finds its progress, since that takes a rehearsal."""

    SUBJECT = "the incident"
    ENDS_EPISODE = False

    @staticmethod
    def is_posed_by(scenario: Scenario) -> bool:
        return bool(scenario.findings)

    def __init__(self, scenario: Scenario, start: Moment) -> None:
        assert scenario.findings
        self._causes, self._solution = scenario.findings.causes, scenario.solution
        self._answer: Any = None
        self.paragraph, self.changes_allowed = _PARAGRAPH, 2 * len(self._solution)
        self.assessment = Assessment(0.0, 0.0, {"diagnosis": 0.0})

    def observe(self, moment: Moment) -> None:
        if moment.calls.submitted is not None:
            self._answer = moment.calls.submitted.get("answer")

    def confirm(self, moment: Moment) -> Assessment:
        mended, diagnosis = moment.invariant(IncidentEvents).mended, credit_for(self._answer, self._causes)
        progress = sum(mended.values()) / len(mended) if mended else diagnosis
        flows = [
            CheckResult(
                check="flow", about=f"Every event from {name} arrives as it should.", met=met, reason=None
            )
            for name, met in mended.items()
        ]
        return Assessment(progress, progress, {"diagnosis": diagnosis}, checks=flows)

    def solution(self, start: Account, earlier: Sequence[Json]) -> list[Json]:
        return solution.play(start.fork(), earlier, self._solution)

    def take_over(self, start: Account, at: Takeover) -> Play[None]:
        return at.follow(self._solution)
