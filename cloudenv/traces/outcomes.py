"""What a replay finds, whichever kind of file it plays."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cloudenv.episode import Episode
from cloudenv.models import Json
from cloudenv.traces.jsonstream import BadRecord

# "played" is for a bare action, which comes with no outcome to compare.
Status = Literal["matched", "differed", "skipped", "played"]


class Outcome(NamedTuple):
    place: str
    service: str
    operation: str
    status: Status
    reason: str | None = None
    recorded: str | None = None
    ours: str | None = None
    filled: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()


class Replay(ABC):
    """Plays one trace, list of actions or CloudTrail log on `episode`, as `play` is iterated."""

    kind: str

    def __init__(self, source: str, episode: Episode, events: int) -> None:
        self.source = source
        self.episode = episode
        self.events = events
        self.notes: list[str] = []
        self.by_service: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.skipped_by_reason: Counter[str] = Counter()
        self.first_difference: str | None = None
        self.monthly_cost_change = 0.0

    def play(self) -> Iterator[Outcome]:
        for number, outcome in enumerate(self._outcomes(), 1):
            self.by_service[outcome.service][outcome.status] += 1
            if outcome.status == "skipped":
                self.skipped_by_reason[str(outcome.reason)] += 1
            if outcome.status == "differed" and self.first_difference is None:
                unit = "event" if self.kind == "cloudtrail" else "step"
                self.first_difference = f"{unit} {number} ({outcome.place}): {describe(outcome)}"
            yield outcome

    def summary(self) -> Json:
        """The totals so far. An episode with no goal has no score."""
        totals = sum(self.by_service.values(), Counter[str]())
        grade = None if self.episode.task.family == "sandbox" else self.episode.grade()
        return {
            "source": self.source,
            "kind": self.kind,
            "task_id": self.episode.task.id,
            "events": self.events,
            "replayed": totals.total() - totals["skipped"],
            **{status: totals[status] for status in ("matched", "differed", "skipped")},
            "score": grade and grade.score,
            "grade": grade and grade.model_dump(),
            "first_difference": self.first_difference,
            "notes": self.notes,
            "by_service": dict(sorted(self.by_service.items())),
            "skipped_by_reason": self.skipped_by_reason,
            "monthly_cost_change": round(self.monthly_cost_change, 2) or 0.0,
            "stand_ins": self.stand_ins(),
        }

    @abstractmethod
    def _outcomes(self) -> Iterator[Outcome]: ...

    def stand_ins(self) -> list[Json]:
        return []

    def bad_records(self) -> Iterator[BadRecord]:
        return iter(())

    def close(self) -> None:  # noqa: B027
        """Frees what the replay holds, except its episode."""


def describe(outcome: Outcome) -> str:
    if outcome.status != "differed":
        return outcome.reason or outcome.ours or ""
    both = f"recorded {outcome.recorded}, ours {outcome.ours}"
    return f"{outcome.reason}: {both}" if outcome.reason else both


def monthly_cost(episode: Episode) -> float:
    state = episode.observation.current_pipeline_state
    return state.monthly_cost if state else 0.0
