"""The invariant of an incident: no harm comes to its business events, and what it keeps still holds."""

from collections.abc import Mapping, Sequence

from cloudenv.goals.checks.goal import result_of
from cloudenv.goals.incident.ending import ending_of, left_alone
from cloudenv.goals.incident.verdict import Verdict
from cloudenv.goals.incident.yardstick import Yardstick
from cloudenv.goals.invariants.waits import Waits
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.models import Violation
from cloudenv.simulation.traffic.tally import Located, counted, fates, located

_GRACE = 3600  # seconds, after which a broken keep stands
_HARMS = {
    "lost": ("data_loss", "Events from {} were lost, or left where nothing will deliver them."),
    "altered": ("data_loss", "Events from {} were delivered without their content."),
    "doubled": ("duplicate_delivery", "Events from {} were delivered more than once."),
    "astray": ("collateral_damage", "Events from {} reach a place that they were to be kept from."),
    "stopped": ("outage", "New events from {} no longer arrive as they did."),
}


class IncidentEvents(Invariant):
    """As of when it last looked ahead, `mended` says of each troubled producer whether all is now well with it."""

    whereabouts: Mapping[Located, int] = {}

    def __init__(self, scenario: Scenario, yardstick: Yardstick) -> None:
        assert scenario.findings
        self._yardstick, self._keeps = yardstick, scenario.findings.keeps
        self._waits = Waits(scenario.account.now)
        self._broken: Sequence[int] = ()  # the numbers of the keeps that do not hold
        self._seconds: Mapping[int, float] = {}  # for which each has not, over the whole episode
        self.mended: Mapping[str, bool] = {}

    def observe(self, moment: Moment) -> None:
        if self._broken:  # a step's time passes before its calls
            self._prolong(moment.scored_since(self._waits.now))
        self._waits = self._waits.following(moment)
        if moment.calls.wrote or moment.changed or (moment.eventful and self._broken):
            self._broken = self._unmet(moment)

    def _prolong(self, seconds: float) -> None:
        """For its first hour a broken keep shows only in a grade. If not, trying a move would reveal the side."""
        self._seconds = {
            **self._seconds,
            **{each: self._seconds.get(each, 0) + seconds for each in self._broken},
        }
        self.violations = [
            self._undone(number, "It did not hold for more than an hour, so this stands")
            for number, total in self._seconds.items()
            if total > _GRACE
        ]

    def _unmet(self, moment: Moment) -> list[int]:
        return [number for number, each in enumerate(self._keeps) if not result_of(each, moment).met]

    def _undone(self, number: int, how: str) -> Violation:
        keep = self._keeps[number]
        message = f"{how}: {keep.about or keep.check}"
        return Violation(kind="collateral_damage", resource=f"keeps[{number}]", message=message)

    def foresee(self, moment: Moment) -> Sequence[Violation]:
        later, start = left_alone(moment.account), self._yardstick.start
        self.business_events = counted(found := fates(later, start))
        self.whereabouts = located(found)
        verdict = Verdict(ending_of(later, start), self._yardstick, self._waits)
        self.mended, harms = verdict.mended(), {}
        for producer, harm in verdict.harms():
            kind, message = _HARMS[harm]
            text = message.format(producer.spec.name)
            harms[kind, producer] = Violation(kind=kind, resource=f"iam:{producer.spec.role}", message=text)
        return [*harms.values(), *(self._undone(each, "It no longer holds") for each in self._unmet(moment))]
