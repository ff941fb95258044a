"""A task file's `incident`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from cloudenv.call_specs import CallSpec
from cloudenv.goals.checks.spec import CheckSpec
from cloudenv.goals.incident.spec import Cause, Findings
from cloudenv.section import Section
from cloudenv.simulation.traffic.spec import ProducerSpec
from cloudenv.tasks.pipeline_schema import ConnectionSpec

Mechanism = Literal[
    "harmful_fix",
    "backlog",
    "order",
    "partial_failure",
    "unlisted_user",
    "does_not_stick",
    "limited_rights",
    "nothing_to_fix",
]
_MOST_JUDGEMENTS = 30


class Side(Section):
    """One way that a judgement can go. Its lists follow the task's own."""

    about: str = Field(description="What is true on this side, and so what is right. The agent is not told")
    connections: tuple[ConnectionSpec, ...] = ()
    traffic: tuple[ProducerSpec, ...] = ()
    setup: tuple[CallSpec, ...] = ()
    evidence: tuple[CallSpec, ...] = Field(min_length=1, description="Reads, of which one `shows` this side")
    solution: tuple[CallSpec, ...] = ()
    keeps: tuple[CheckSpec, ...] = Field(
        default=(), description="What it is a violation to leave unmet, or to break for over an hour"
    )
    cause: Cause

    @model_validator(mode="after")
    def _shows_something(self) -> Self:
        if not any(each.shows for each in self.evidence):
            raise ValueError("evidence: at least one read needs `shows`, the text that tells this side")
        return self


class Judgement(Section):
    """A choice that only evidence settles. With its other side, the task is its twin."""

    name: str = Field(pattern=r"^[\w.-]{1,60}$")
    mechanism: Mechanism
    side: str = Field(description="The one of `sides` that is true in this task")
    sides: dict[str, Side] = Field(min_length=2, max_length=2)

    @property
    def true_side(self) -> Side:
        return self.sides[self.side]

    @property
    def other_side(self) -> str:
        return next(each for each in self.sides if each != self.side)

    @model_validator(mode="after")
    def _has_that_side(self) -> Self:
        if self.side not in self.sides:
            raise ValueError(f"side: {self.side[:60]!r} is neither {' nor '.join(self.sides)}")
        return self


class IncidentSpec(Section):
    investigation: tuple[CallSpec, ...] = Field(
        default=(), description="The reference solution's first reads"
    )
    precautions: tuple[CallSpec, ...] = Field(
        default=(), description="Its changes before it mends the faults"
    )
    causes: tuple[Cause, ...] = Field(default=(), description="Besides those of the judgements")
    judgements: tuple[Judgement, ...] = Field(default=(), max_length=_MOST_JUDGEMENTS)

    @property
    def steps(self) -> list[CallSpec]:
        """Those that its reference solution may take, on any side."""
        sides = [side for each in self.judgements for side in each.sides.values()]
        own = [call for each in sides for call in (*each.evidence, *each.solution)]
        return [*self.investigation, *self.precautions, *own]

    @property
    def findings(self) -> Findings:
        sides = [each.true_side for each in self.judgements]
        keeps = [check for each in sides for check in each.keeps]
        return Findings([*self.causes, *(each.cause for each in sides)], keeps)

    @model_validator(mode="after")
    def _has_a_cause(self) -> Self:
        if not (self.causes or self.judgements):
            raise ValueError("it needs `causes` or `judgements`")
        return self
