"""A task file. Importing this loads no emulator."""

import hashlib
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from cloudenv.bills.spec import BillSpec
from cloudenv.call_specs import CallSpec
from cloudenv.fleet.schema import FleetSpec
from cloudenv.goals.checks.spec import CheckSpec
from cloudenv.goals.rubric import Grader, Weights
from cloudenv.models import Difficulty
from cloudenv.section import Seconds, Section
from cloudenv.simulation.traffic.spec import ProducerSpec
from cloudenv.tasks.incident_schema import IncidentSpec
from cloudenv.tasks.pipeline_schema import OPTIONS as OPTIONS
from cloudenv.tasks.pipeline_schema import WEB, Ends, can_be_created
from cloudenv.tasks.pipeline_schema import ConnectionSpec as ConnectionSpec
from cloudenv.tasks.pipeline_schema import EventSpec as EventSpec
from cloudenv.tasks.pipeline_schema import FaultSpec as FaultSpec
from cloudenv.tasks.pipeline_schema import ResourceSpec as ResourceSpec
from cloudenv.tasks.pipeline_schema import SettingSpec as SettingSpec

MAX_NODES = 300
MAX_CALLS = 1000
LONGEST_ID = 200  # which leaves room in a trace's file name
_MOST_PRODUCERS, _MOST_PAST_EVENTS = 50, 20_000

_FOR_FAULTS_TO_SHOW = 1800  # seconds of work by a web stack's controllers
_ONLY_IN_FORMAT_2 = (
    "setup", "operator", "checks", "solution", "traffic", "past", "incident", "bill", "allowed", "stack",
    "draw",
)  # fmt: skip
_NOT_WITH_A_BILL = (
    "resources", "connections", "fleet", "setup", "operator", "checks", "traffic", "past", "incident",
    "stack",
)  # fmt: skip
_NOT_WITH_A_DRAW = ("faults", "fleet", "checks", "solution", "operator", "traffic", "past", "incident")
_START_CONTROLLERS = ("CreateService", "CreateAutoScalingGroup", "CreateTargetGroup")
_ONLY_IN_A_STACK = ("event", "request", "rule", "operation")
_NOT_IN_A_STACK = ("filtered", "granted_by", "window")
_ANY_GOAL_EARNS = {"progress", "safety", "efficiency"}


class AllowedSpec(Section):
    kind: Literal[
        "public_access",
        "excess_privilege",
        "guardrail_removed",
        "data_loss",
        "outage",
        "overspending",
        "duplicate_delivery",
    ]
    resource: str = Field(description="A node id, such as s3:site; for overspending, `account`")


class ChoiceSpec(Ends):
    kinds: tuple[str, ...] = Field(min_length=1, description="The faults that the connection may be given")


class DrawSpec(Section):
    """What each seed draws its faults from."""

    repairs: tuple[ChoiceSpec, ...] = Field(default=(), max_length=MAX_NODES)
    most_faults: int = Field(default=2, ge=1, le=20, description="In one repair. An incident has one")
    incidents: tuple[ChoiceSpec, ...] = Field(default=(), max_length=MAX_NODES)
    traffic: tuple[ProducerSpec, ...] = Field(
        default=(), max_length=_MOST_PRODUCERS, description="What sends events in during an incident"
    )

    @model_validator(mode="after")
    def _has_something(self) -> Self:
        if not (self.repairs or self.incidents):
            raise ValueError("it needs `repairs` or `incidents`")
        if self.incidents and not self.traffic:
            raise ValueError("traffic: incidents need some")
        return self


class Task(Section):
    format: Literal[1, 2]
    id: str = Field(pattern=rf"^[A-Za-z0-9][\w.-]{{0,{LONGEST_ID - 1}}}$")
    aliases: tuple[str, ...] = ()
    difficulty: Difficulty
    max_steps: int | None = Field(default=None, ge=1, description="Required, unless the task has no goal")
    rubric: str = Field(description="The name of a shipped rubric, or the path of a rubric file")
    weights: Weights = Field(description="Taken from the rubric when left out")
    grader: Grader = Field(description="Taken from the rubric when left out")
    objective: str = Field(description="The situation. The connections and the rules are added to it")
    event: EventSpec = EventSpec()
    resources: tuple[ResourceSpec, ...] = Field(default=(), max_length=MAX_NODES)
    connections: tuple[ConnectionSpec, ...] = Field(default=(), max_length=MAX_NODES)
    faults: tuple[FaultSpec, ...] = Field(default=(), max_length=MAX_NODES)
    fleet: FleetSpec | None = Field(default=None, description="Resources whose bill is to be cut")
    setup: tuple[CallSpec, ...] = Field(
        default=(), max_length=MAX_CALLS, description="Calls that are made before the episode starts"
    )
    operator: str | None = Field(
        default=None, min_length=1, description="The role that the agent acts as: its name, iam:name or ARN"
    )
    checks: tuple[CheckSpec, ...] = Field(
        default=(), max_length=MAX_NODES, description="What must hold at the end"
    )
    solution: tuple[CallSpec, ...] = Field(
        default=(), max_length=MAX_CALLS, description="Actions that meet the checks"
    )
    traffic: tuple[ProducerSpec, ...] = Field(
        default=(), max_length=_MOST_PRODUCERS, description="What sends events in as the clock advances"
    )
    past: Seconds = Field(
        default=0, description="How long the account has been running when the episode starts"
    )
    incident: IncidentSpec | None = Field(
        default=None, description="The objective is then only a ticket, and the business events are judged"
    )
    bill: BillSpec | None = Field(
        default=None,
        description="Applications whose bill takes an investigation. It builds the whole account",
    )
    allowed: tuple[AllowedSpec, ...] = Field(
        default=(), max_length=MAX_NODES, description="What would be a violation, were it not asked for"
    )
    stack: tuple[CallSpec, ...] = Field(
        default=(), max_length=MAX_CALLS, description="Calls that build and wire what the connections name"
    )
    draw: DrawSpec | None = Field(default=None, description="In place of `faults`: each seed has its own")

    @property
    def family(self) -> str:
        """A label for reports: repair, fleet, checks, mixed, incident, bill or sandbox."""
        if self.bill:
            return "bill"
        if self.incident:
            return "incident"
        posed = {"repair": self.faults or self.draw, "fleet": self.fleet, "checks": self.checks}
        goals = [name for name, config in posed.items() if config]
        return "mixed" if len(goals) > 1 else next(iter(goals), "sandbox")

    @property
    def is_an_investigation(self) -> bool:
        """Whether it is played blind by default, and paid only at the end."""
        return bool(self.incident or self.bill)

    @property
    def first_change(self) -> int:
        """How long before the episode the account's history begins."""
        return max(
            [self.past, _FOR_FAULTS_TO_SHOW * self.has_a_web_stack, *(each.ago or 0 for each in self.setup)]
        )

    @property
    def has_a_web_stack(self) -> bool:
        built = any(each.operation in _START_CONTROLLERS for each in self.stack)
        return built or any(each.kind in WEB for each in self.nodes.values())

    @cached_property
    def digest(self) -> str:
        """Changes whenever anything in the task does."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()

    @cached_property
    def nodes(self) -> dict[str, ResourceSpec]:
        """Every resource, listed or only mentioned."""
        listed = {spec.id: spec for spec in self.resources}
        mentioned = (id for each in self.connections for id in (each.source, each.target))
        return listed | {id: ResourceSpec(id=id) for id in mentioned if id not in listed}

    def model_copy(self, **options: Any) -> Self:
        """pydantic would carry over the cached properties, which an update makes wrong."""
        twin = super().model_copy(**options)
        vars(twin).pop("digest", None)
        vars(twin).pop("nodes", None)
        return twin

    def _first_given(self, fields: tuple[str, ...]) -> str | None:
        return next((each for each in fields if getattr(self, each)), None)

    @model_validator(mode="after")
    def _has_what_it_refers_to(self) -> Self:
        _refuse_repeats("resources", [spec.id for spec in self.resources])
        _refuse_repeats("connections", [each.ends for each in self.connections])
        for number, each in enumerate(self.connections):
            for id in (each.source, each.target):
                if self.nodes[id].bystander:
                    raise ValueError(f"connections[{number}]: {id} is a bystander")
        connected = {each.ends for each in self.connections}
        for number, fault in enumerate(self.faults):
            if fault.ends not in connected:
                raise ValueError(
                    f"faults[{number}]: there is no such connection from {fault.source} to {fault.target}"
                )
        return self

    @model_validator(mode="after")
    def _suits_its_format(self) -> Self:
        if self.format == 1:
            if self.connections and not self.faults:
                raise ValueError("faults: a pipeline needs at least one in format 1, and none in `format: 2`")
            if field := self._first_given(_ONLY_IN_FORMAT_2):
                raise ValueError(f"{field}: it needs `format: 2`")
        return self

    @model_validator(mode="after")
    def _has_sections_that_go_together(self) -> Self:
        if self.solution and not (self.checks or self.incident or (self.traffic and self.faults)):
            raise ValueError(
                "solution: there are no checks for it to meet. Faults and fleets bring their own"
            )
        named = [each.name for each in (*self.stack, *self.setup, *self.solution) if each.name]
        if len(set(named)) < len(named):
            raise ValueError(f"as: two calls are named {max(named, key=named.count)!r}")
        if self.max_steps is None and self.family != "sandbox":
            raise ValueError("max_steps: a task with a goal needs a step limit")
        if self.incident and (self.fleet or self.checks or not self.past):
            raise ValueError("incident: it needs a `past`, and can have no `fleet` or `checks`")
        if self.bill and (other := self._first_given(_NOT_WITH_A_BILL)):
            raise ValueError(f"bill: it builds the whole account, so the task can have no `{other}`")
        if "diagnosis" in self.weights and not self.incident:
            raise ValueError("rubric: only an incident can earn diagnosis")
        if not self.fleet and (unearned := set(self.weights) - _ANY_GOAL_EARNS - {"diagnosis"}):
            raise ValueError(f"rubric: only a task with a fleet can earn {', '.join(sorted(unearned))}")
        return self

    @model_validator(mode="after")
    def _has_room_for_its_past(self) -> Self:
        _refuse_repeats("traffic", [each.name for each in self.traffic])
        if (events := sum(each.per_hour for each in self.traffic) * self.past / 3600) > _MOST_PAST_EVENTS:
            raise ValueError(
                f"past: it would hold about {events:,.0f} events, and the limit is {_MOST_PAST_EVENTS:,}"
            )
        for number, fault in enumerate(self.faults):
            if fault.ago is not None and (fault.ago > self.past or self.format == 1):
                raise ValueError(f"faults[{number}].ago: the task's `past` is {self.past} s")
            if fault.by and fault.ago is None:
                raise ValueError(f"faults[{number}].by: only a fault with an `ago` shows who made it")
        for number, call in enumerate(self.solution):
            if call.ago is not None:
                raise ValueError(f"solution[{number}].ago: a solution has no past")
        return self

    @model_validator(mode="after")
    def _suits_how_it_is_built(self) -> Self:
        for id in () if self.stack else self.nodes:
            if not can_be_created(id):
                raise ValueError(
                    f"{id[:80]!r} is not of the form kind:name, such as sqs:orders, with at most 50 plain characters"
                )
        for number, each in enumerate(self.connections):
            for option in _NOT_IN_A_STACK if self.stack else _ONLY_IN_A_STACK:
                if getattr(each, option) != ConnectionSpec.model_fields[option].default:
                    why = "the `stack` decides that" if self.stack else "it is only for a task with a `stack`"
                    raise ValueError(f"connections[{number}].{option}: {why}")
        for number, call in enumerate(self.stack):
            if call.ago is not None or call.every:
                raise ValueError(f"stack[{number}]: `ago` and `every` are only for `setup`")
        return self

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if not self.draw:
            return self
        if not self.stack:
            raise ValueError("draw: it needs a `stack`")
        if other := self._first_given(_NOT_WITH_A_DRAW):
            raise ValueError(f"draw: it puts each seed's task together, so the file can have no `{other}`")
        connected = {each.ends for each in self.connections}
        for field in ("repairs", "incidents"):
            for number, each in enumerate(getattr(self.draw, field)):
                if each.ends not in connected:
                    raise ValueError(
                        f"draw.{field}[{number}]: there is no such connection from {each.source} to {each.target}. "
                        "If you changed or deleted it, do the same here"
                    )
        return self

    @model_validator(mode="after")
    def _only_setup_recurs(self) -> Self:
        others = {"solution": self.solution, "incident": self.incident.steps if self.incident else ()}
        for field, calls in others.items():
            if recurring := next((each for each in calls if each.every), None):
                raise ValueError(f"{field}: {recurring.operation} has an `every`, which is only for `setup`")
        return self


def _refuse_repeats(field: str, keys: list[Any]) -> None:
    seen = set()
    for number, key in enumerate(keys):
        if key in seen:
            raise ValueError(f"{field}[{number}]: it repeats an earlier one")
        seen.add(key)
