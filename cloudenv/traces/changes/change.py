"""One way in which releases differ, and the pair of steps that it is asked about."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from cloudenv.goals.scorekeeper import ScoreState
from cloudenv.models import Json

RESULT, STATE = "operation_result.result", "current_pipeline_state"
OUTCOME = (RESULT, "operation_result.status", "operation_result.error")
# What says how well the agent did.
SCORE_FIELDS = (
    "reward",
    "done",
    "solved",
    "violations",
    "current_pipeline_state.edges",
    "current_pipeline_state.valid_ratio",
    "fleet.savings_achieved",
)
# Parts of those that only put a verdict into words.
WORDING = ("violations.message", "current_pipeline_state.edges.reason")


class ComparedStep(NamedTuple):
    recorded: Json
    ours: Json
    # The services of the resources that the task starts with, or that the agent has created so far.
    services: Set[str]
    # The replay's score on each side of the step, which a blind observation does not show.
    before: ScoreState
    after: ScoreState
    # Whether the agent has made a change that the reference solution does not.
    has_improvised: Callable[[], bool]
    # The replay's required connections, each with its source, target and reason.
    connections: Callable[[], list[Json]] = list
    # The actions so far that changed the account.
    changes_made: Sequence[Json] = ()
    action: Json | None = None
    # The messages of the replay's errors so far, this step's included.
    errors: Set[str] = frozenset()
    # Whether a call so far was refused on one side only.
    has_parted: bool = False
    # Whether the recording called the step before this one solved.
    was_solved: bool = False


@dataclass(frozen=True)
class Change:
    """One way in which a trace of a behaviour before `since` may honestly differ from its replay.

    Whatever a change covers can be edited unnoticed in such a trace, so each covers as little as it can.
    """

    since: int
    reason: str
    # How the paths that may differ begin, without their indexes.
    fields: tuple[str, ...]
    # A pattern for "service Operation".
    calls: str = ".*"
    when: Callable[[ComparedStep], bool] | None = None
    # The calls used to fail with this code. They replay as a Skip, so that the rest of the episode holds.
    refused_with: str | None = None
    # The fields are new keys of a call's result, so their absence is no difference.
    added: bool = False
    # The names of new keys, at any depth. Their absence is no difference, and nothing else is covered.
    new_keys: Set[str] = frozenset()

    def __post_init__(self) -> None:
        pairs = ((field, scored) for field in self.fields if field not in WORDING for scored in SCORE_FIELDS)
        if self.when is None and any(a.startswith(b) or b.startswith(a) for a, b in pairs):
            raise ValueError(
                f"{self.reason}: a corrected verdict needs `when`, or any edited score would pass."
            )

    def refused(self, recorded: Json) -> bool:
        """Whether the recorded step is one of the calls that used to fail."""
        failed = outcome_of(recorded, "status") == "error"
        return failed and error_of(recorded, "code") == self.refused_with and self._names(recorded)

    def adds(self, path: str, step: ComparedStep) -> bool:
        if path.rpartition(".")[2] in self.new_keys:
            return self._names(step.recorded)
        return self.added and self.explains(path, step)

    def explains(self, path: str, step: ComparedStep) -> bool:
        if self.refused_with and not (
            self.refused(step.recorded) and outcome_of(step.ours, "operation") == "Skip"
        ):
            return False
        return (
            path.startswith(self.fields) and self._names(step.recorded) and (not self.when or self.when(step))
        )

    def _names(self, observation: Json) -> bool:
        call = f"{outcome_of(observation, 'service')} {outcome_of(observation, 'operation')}"
        return bool(re.fullmatch(self.calls, call, re.IGNORECASE))


def now_emulated(since: int, calls: str, *, whole_service: bool = False) -> Change:
    what, call = ("service", "call") if whole_service else ("operation", "one")
    reason = f"The {what} is now emulated. The recorded {call} was refused, so it is replayed as a Skip."
    code = "UnknownService" if whole_service else "NotImplemented"
    return Change(since, reason, ("operation_result",), calls, refused_with=code)


def in_result(fields: str) -> tuple[str, ...]:
    """The paths of a result's fields, which are given with spaces between them."""
    return tuple(f"{RESULT}.{each}" for each in fields.split())


def outcome_of(observation: Json, field: str) -> Any:
    outcome = observation.get("operation_result")  # A recording may hold anything here.
    return outcome.get(field) if isinstance(outcome, dict) else None


def error_of(observation: Json, field: str) -> str:
    error = outcome_of(observation, "error")
    return str(error.get(field)) if isinstance(error, dict) else ""
