"""Sets the agent's calls beside the reference solution's, one troubled part of the account at a time."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from cloudenv.episode import Episode
from cloudenv.goals.bill.standards import Standards
from cloudenv.goals.incident.answer import is_right, outcomes_in
from cloudenv.goals.incident.ending import left_alone
from cloudenv.goals.incident.events import IncidentEvents
from cloudenv.goals.scorekeeper import Scorekeeper
from cloudenv.models import CloudObservation, Json, Violation
from cloudenv.simulation.traffic.tally import fates, located
from cloudenv.tasks.build import BuiltTask
from cloudenv.traces.report.blame import Culprit, key_of
from cloudenv.traces.report.explanation.aftermath import events_of, failures_of, strays
from cloudenv.traces.report.explanation.calls import ComparedCall, words_in
from cloudenv.traces.report.explanation.changes import AgentsChange, grouped, remedy
from cloudenv.traces.report.explanation.troubles import TroubledPart, Troubles
from cloudenv.walkthrough import is_a_change


class Explainer:
    """Made before `episode`'s first step, and told of each with `hear`."""

    def __init__(self, episode: Episode, built: BuiltTask) -> None:
        self._episode, self._troubles = episode, Troubles(episode, built)
        self._parts = [*self._troubles.parts, self._troubles.rest]
        self._start = episode.copy_of_account()
        self._changes: dict[TroubledPart, list[AgentsChange]] = defaultdict(list)
        self._queries: dict[str, Json] = {}  # what each Logs Insights query asked, by its id
        self._times = [episode.now]  # of each step
        self._answer: Any = None

    def hear(self, step: int, action: Json, observation: CloudObservation) -> None:
        outcome = observation.operation_result
        assert outcome
        self._times.append(self._episode.now)
        payload = action.get("payload") if isinstance(action.get("payload"), dict) else None
        result = outcome.result or {}
        if outcome.service == "internal" and outcome.operation == "Submit":
            self._answer = (payload or {}).get("answer")
        elif outcome.operation == "StartQuery" and payload and result:
            self._queries[result["queryId"]] = payload
        elif outcome.operation == "GetQueryResults":
            payload = self._queries.get(
                str((payload or {}).get("queryId") or action.get("instance_id")), payload
            )
        own = result.get("calls") if action.get("action_type") else None  # those that a shorthand made
        for each in own or [action | {"payload": payload, "result": result}]:
            call = ComparedCall(each, each["result"], self._troubles.known)
            if is_a_change(call):
                change = AgentsChange(step, call, outcome.error.code if outcome.error else None)
                self._changes[self._troubles.part_with(call.names)].append(change)
            elif not outcome.error:
                for read in (read for part in self._parts for read in (*part.evidence, *part.other_reads)):
                    read.hear(step, call)

    def operations(self) -> dict[str, list[str]]:
        """Those of the agent's changes that succeeded, by the title of the part that they were made to."""
        return {
            part.title: list(dict.fromkeys(each.call.name for each in changes if not each.error))
            for part, changes in self._changes.items()
        }

    def explain(self, keeper: Scorekeeper, culprits: Mapping[str, Culprit]) -> Json:
        violations: dict[TroubledPart, dict[Violation, Culprit]] = defaultdict(dict)
        for each in keeper.state.violations:
            part = self._troubles.part_with({each.resource, *words_in(each.resource.partition(":")[2])})
            violations[part][each] = culprits[key_of(each)]
        shown = {part: self._as_shown(part, violations[part]) for part in self._parts}
        if events := keeper.invariant(IncidentEvents):
            self._add_events(shown, events)
            self._add_answer(shown)
        elif standards := keeper.invariant(Standards):
            self._add_costs(shown, standards, is_solved=keeper.state.solved)
        return {"parts": list(shown.values())}

    def _as_shown(self, part: TroubledPart, violations: Mapping[Violation, Culprit]) -> Json:
        changes = self._changes[part]
        return {
            "title": part.title,
            "complaint": part.complaint,
            "is_the_rest": part is self._troubles.rest,
            "judgement": part.judgement,
            "faults": part.faults,
            "violations": [each.model_dump() | culprit.as_shown() for each, culprit in violations.items()],
            "unmet": [],
            "evidence": [each.as_shown() for each in part.evidence],
            "other_reads": [
                each.as_shown() | {"names": sorted(each.call.names)} for each in part.other_reads
            ],
            "remedy": list(remedy(part.remedy, changes, violations)),
            "changes": list(grouped(changes)),
        }

    def _add_events(self, shown: Mapping[TroubledPart, Json], events: IncidentEvents) -> None:
        settled = left_alone(self._episode.copy_of_account())
        at_the_start = located(fates(self._start.fork())).items()
        at_the_end = [
            *events.whereabouts.items(),
            *strays(settled, (self._start, self._troubles.solved)).items(),
        ]
        for producer in (name for name, is_mended in events.mended.items() if not is_mended):
            shown[self._troubles.part_with({producer})]["unmet"].append(producer)
        for part in self._troubles.parts:
            own = shown[part]
            own["events"] = {
                "start": events_of(at_the_start, part.names),
                "end": events_of(at_the_end, part.names),
            }
            if own["violations"] or own["unmet"]:
                steps = [each["step"] for each in own["violations"] if each["by_call"]]
                since = min(steps, default=max((each.step for each in self._changes[part]), default=0))
                own["failures"] = list(failures_of(settled, part.names, self._times[since]))
                own["failures_since"] = since

    def _add_answer(self, shown: Mapping[TroubledPart, Json]) -> None:
        causes = {part: part.cause for part in self._parts if part.cause}
        said, mistaken = outcomes_in(self._answer, list(causes.values()))
        for (part, cause), outcomes in zip(causes.items(), said, strict=True):
            answer = {"right": cause.outcome, "said": sorted(each[:40] for each in outcomes)}
            shown[part]["answer"] = answer | {"is_right": is_right(cause, outcomes)}
        shown[self._troubles.rest]["mistaken_answers"] = mistaken

    def _add_costs(
        self, shown: Mapping[TroubledPart, Json], standards: Standards, *, is_solved: bool
    ) -> None:
        """Choices are coupled, so a part that costs more than the reference's is at fault only if the whole does."""
        bills = {"idle": standards.bounds.idle, "agent": standards.bill, "reference": standards.bounds.best}
        for part, own in shown.items():
            own["costs"] = costs = {
                name: round(bill.parts.get(part.title, bill.total - sum(bill.parts.values())), 2)
                for name, bill in bills.items()
            }
            own["is_dearer"] = not is_solved and costs["agent"] > costs["reference"] + 1
