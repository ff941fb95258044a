"""Replays a CloudTrail log, one event after another, through `Episode.step`."""

from collections.abc import Iterator

from cloudenv.episode import Episode
from cloudenv.models import Json
from cloudenv.traces.cloudtrail.calls import (
    same_error,
)
from cloudenv.traces.cloudtrail.events import EventLog
from cloudenv.traces.cloudtrail.ordering import in_possible_order
from cloudenv.traces.cloudtrail.references import (
    Reference,
)
from cloudenv.traces.cloudtrail.relocation import Relocation
from cloudenv.traces.cloudtrail.requests import EventRequest, is_missing, outcome_of, prepare
from cloudenv.traces.cloudtrail.stage import ReplayStage
from cloudenv.traces.cloudtrail.traits import traits_in
from cloudenv.traces.jsonstream import BadRecord
from cloudenv.traces.outcomes import Outcome, Replay


class CloudTrailReplay(Replay):
    kind = "cloudtrail"

    def __init__(self, source: str, episode: Episode, log: EventLog) -> None:
        super().__init__(source, episode, log.count)
        self._log = log
        self._relocation = Relocation(log.regions, log.accounts)
        self.notes += [
            f"Events in {old} are replayed in {new}." for old, new in self._relocation.regions.items()
        ][:10]
        self._traits = traits_in(log, self._relocation)
        self._main = ReplayStage(episode, log.accounts, self._traits)
        self._aside: ReplayStage | None = None

    def stand_ins(self) -> list[Json]:
        stages = [stage for stage in (self._main, self._aside) if stage]
        return [made._asdict() for stage in stages for made in stage.stand_ins.made]

    def bad_records(self) -> Iterator[BadRecord]:
        return self._log.bad_records()

    def close(self) -> None:
        self._log.close()
        if self._aside:
            self._aside.episode.close()

    def _outcomes(self) -> Iterator[Outcome]:
        for moment in self._log.moments():
            for item in in_possible_order([prepare(self._relocation.of(event)) for event in moment]):
                yield item if isinstance(item, Outcome) else self._replay(item)
                self.monthly_cost_change = self._main.cost_change

    def _replay(self, request: EventRequest) -> Outcome:
        stage, missing = self._main, self._main.unknown(request)
        in_task = self.episode.task.family != "sandbox"
        # A stand-in is a change, so one that is only looked at must not count against the grade.
        only_looks = not request.changed_account or request.call.operation.service == "sts"
        if missing and in_task:
            missing = self._missing_from_task(request, missing)
            if missing and only_looks:
                stage = self._stage_aside()
                missing = stage.unknown(request)
        for reference in missing:
            stage.stand_ins.make(reference, request.call.arguments.payload)
        result = stage.play(request)
        if in_task and only_looks and result.error and not (request.event.error_code or request.references):
            # It reads something of no type, such as a query's results.
            result = self._stage_aside().play(request)
        return outcome_of(request, result)

    def _stage_aside(self) -> ReplayStage:
        """A separate, empty account, for events that must leave no stand-in in the task's."""
        self._aside = self._aside or ReplayStage(
            Episode("sandbox", keep_history=False), self._log.accounts, self._traits
        )
        return self._aside

    def _missing_from_task(self, request: EventRequest, unknown: list[Reference]) -> list[Reference]:
        """The task's account starts with resources of its own. Trying the call on a copy tells which."""
        error = self._main.rehearse(request).error
        if error is None or same_error(request.call.operation.service, error.code, request.event.error_code):
            return []
        return [each for each in unknown if each is request.caller or is_missing(each, error.code)]
