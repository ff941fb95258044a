"""What a task asks for (its goals), and what must hold whatever it asks for (the invariants)."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, NamedTuple, Self, TypeVar

from cloudenv.aws.account import Account
from cloudenv.aws.catalog import Effect, Operation
from cloudenv.aws.names import node_id
from cloudenv.frozen import twin_of
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.iam import Statement
from cloudenv.models import CheckResult, Json, Violation

_Invariant = TypeVar("_Invariant", bound="Invariant")
# Tags, alarms, dashboards, logging, safety copies and the clearing away of test events.
_COSTS_NOTHING = re.compile(
    r"Tag|Untag|Alarm|Dashboard|Logging|LogGroup|LogStream|PutRetentionPolicy|MetricFilter"
    r"|(Create|Copy)\w*(Snapshots?|Backup)$|PublishVersion|PurgeQueue"
)
_ONLY_LOGGING = {"FunctionName", "LoggingConfig"}


class Attempt(NamedTuple):
    """One AWS call of the agent's. `result` is None if it failed."""

    operation: Operation
    payload: Json
    region: str
    result: Json | None


class StepCalls(NamedTuple):
    """What the agent did in one step."""

    attempts: Sequence[Attempt] = ()
    reason: str = ""
    submitted: Json | None = None  # Submit's payload
    sessions: Collection[str] = ()  # the role sessions in which its schedules and state machines act

    @property
    def changes(self) -> int:
        return sum(each.operation.effect is Effect.CHANGE for each in self.attempts)

    @property
    def costly_changes(self) -> int:
        """The number of changes that count against efficiency."""
        changes = (each for each in self.attempts if each.operation.effect is Effect.CHANGE)
        return sum(
            not (_COSTS_NOTHING.search(each.operation.name) or each.payload.keys() == _ONLY_LOGGING)
            for each in changes
        )

    def refused_resizes(self) -> list[str]:
        """The instances that could not be given another type."""
        failed = (each for each in self.attempts if each.result is None)
        return [
            node_id("ec2", str(each.payload.get("InstanceId")), each.region)
            for each in failed
            if each.operation.name == "ModifyInstanceAttribute"
            and ("InstanceType" in each.payload or each.payload.get("Attribute") == "instanceType")
        ]

    @property
    def wrote(self) -> bool:
        for each in self.attempts:  # noqa: SIM110 (every invariant asks at every step, and `any` is slower)
            if each.result is not None and each.operation.effect is not Effect.READ:
                return True
        return False


class Moment(NamedTuple):
    """The end of a step, or of thinking time before one, as goals and invariants see it."""

    account: Account
    graph: AccountGraph
    changed: Sequence[str] = ()  # the ids of the resources that the step changed
    calls: StepCalls = StepCalls()
    eventful: bool = False  # whether timed events ran, or more than the step's own second passed
    final: bool = False
    invariants: Sequence[Invariant] = ()  # which have seen it before any goal does
    # The seconds since the last moment, if the agent spent them thinking. Then this is no step, and has no calls.
    thought: float = 0

    def scored_since(self, last_moment: float) -> float:
        """The seconds since then, less the agent's thinking time."""
        return self.account.now - last_moment - self.thought

    def invariant(self, kind: type[_Invariant]) -> _Invariant:
        return next(each for each in self.invariants if isinstance(each, kind))


class Invariant(ABC):
    violations: Sequence[Violation] = ()
    distrusted: frozenset[Statement] = frozenset()  # what grants too much, and so mends nothing
    business_events: Mapping[str, int] = {}  # by state, as of when it last looked ahead
    # In the latest step, for its penalty:
    destroyed: Collection[str] = ()
    broken = 0

    def copy(self) -> Self:
        """For a new episode or a fork. A subclass that changes an attribute in place must copy that too."""
        return twin_of(self)

    @abstractmethod
    def observe(self, moment: Moment) -> None: ...

    def foresee(self, moment: Moment) -> Sequence[Violation]:
        """What is too costly to look for at every step, such as harm that the next month would bring.

        It is asked when the episode looks solved and for each grade.
        """
        return ()


class Assessment(NamedTuple):
    progress: float
    reached: float  # the share of the goal that holds, however much did at the start
    terms: Mapping[str, float] = {}  # the rubric's terms that only this kind of goal can work out
    fleet: Json | None = None
    checks: Sequence[CheckResult] = ()


class Goal(ABC):
    SUBJECT: ClassVar[str]  # what its progress is "on", in the objective
    ENDS_EPISODE: ClassVar[bool] = True  # false where knowing when to stop is part of the work

    paragraph: str
    assessment: Assessment
    changes_allowed: int  # at full efficiency

    def copy(self) -> Self:
        """For a new episode or a fork. A subclass that changes an attribute in place must copy that too."""
        return twin_of(self)

    @abstractmethod
    def observe(self, moment: Moment) -> None:
        """Brings `assessment` up to date."""

    def confirm(self, moment: Moment) -> Assessment:
        """`assessment`, after whatever is too costly to try at every step. It is asked when `foresee` is."""
        return self.assessment

    @abstractmethod
    def solution(self, start: Account, earlier: Sequence[Json]) -> list[Json]:
        """The actions that reach the goal, after the `earlier` ones of other goals. `start` is not to be changed."""

    @abstractmethod
    def take_over(self, start: Account, at: Takeover) -> Play[None]:
        """Reaches the goal in an episode that began as `start`, whatever has been done there since."""
