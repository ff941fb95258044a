"""A task file's `bill`. Importing this loads no emulator."""

from typing import Self

from pydantic import Field, model_validator

from cloudenv.errors import suggestion
from cloudenv.section import Section

OPERATOR = "finops"
MOST_CASES = 30
# The kinds of case that only evidence settles, each with its two sides. One read shows which it is on.
DIRECT = {
    "nat_traffic": ("own_bucket", "partner_bucket"),
    "debug_logs": ("closed", "reopened"),
    "old_logs": ("released", "held"),
    "retry_loop": ("poison", "throttled"),
    "tiny_objects": ("tiny", "large"),
    "idle_host": ("unused", "looked_up"),
    "old_snapshots": ("first_version", "second_version"),
    "spare_cover": ("fits", "too_large"),
    "lapsing_cover": ("ending", "lasting"),
    "quarterly_job": ("retired", "due"),
    "growing_load": ("levelled", "growing"),
    "scaling_group": ("lean", "heavy"),
    "starved_table": ("moved", "broken"),
}
# For these, that read matters only to one who has worked out what a change would lead to.
DEEP = {
    "shared_subnet": ("own_bucket", "partner_too"),
    "own_address": ("own_bucket", "partner_bucket"),
    "zonal_cover": ("regional", "zonal"),
    "shared_memory": ("small_buffers", "large_buffers"),
    "pinned_cores": ("first_host", "second_host"),
    "buffer_pool": ("small_pool", "large_pool"),
    "ageing_objects": ("cold", "reread"),
    "busy_pipe": ("light", "heavy"),
    "resized_host": ("was_smaller", "was_larger"),
    "scaled_job": ("fixed", "follows"),
    "two_jobs": ("apart", "together"),
    "compound_growth": ("steady", "compounding"),
    "starved_reader": ("moved", "broken"),
    "retry_load": ("poison", "throttled"),
}
# Software takes a limit from its host's size. Two hosts look alike, and one cannot be shrunk as far.
LIMITS = dict.fromkeys(("waiting_workers", "default_heap", "scratch_space"), ("first_host", "second_host"))
# Two hosts look full. One would look full on any size, and so can be shrunk.
SLACK = dict.fromkeys(("heavy_workers", "polling_workers"), ("first_host", "second_host"))
SIDES = DIRECT | DEEP | LIMITS | SLACK
# These have no sides. What is to be done is plain, and the harm is in when it is done.
HAZARDS = ("cold_cache", "slow_replicas", "running_job")
PLAIN = ("oversized_host", "busy_host", "reserved_host")
KINDS = (*SIDES, *HAZARDS, *PLAIN)


class CaseSpec(Section):
    """One application, with its resources and its past."""

    kind: str = Field(description=f"One of {', '.join(KINDS)}")
    name: str = Field(pattern=r"^[a-z][a-z0-9]{2,19}$", description="Its resources are named after it")
    seed: int = Field(default=0, description="Draws its sizes and loads")
    side: str | None = Field(default=None, description="Which way its judgement goes, if it has one")

    def turned(self) -> Self:
        return self.model_copy(update={"side": next(each for each in SIDES[self.kind] if each != self.side)})

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if self.kind not in KINDS:
            raise ValueError(f"kind: unknown {self.kind[:60]!r}.{suggestion(self.kind, KINDS)}")
        if self.side not in SIDES.get(self.kind, (None,)):
            raise ValueError(f"side: {self.kind} takes {' or '.join(SIDES.get(self.kind, ['none']))}")
        return self


class BillSpec(Section):
    cases: tuple[CaseSpec, ...] = Field(min_length=1, max_length=MOST_CASES)
    upfront_budget: int = Field(default=0, ge=0, le=1_000_000, description="Dollars for new reservations")

    def twins(self) -> list[Self]:
        return [
            self.model_copy(
                update={"cases": tuple(each.turned() if each is one else each for each in self.cases)}
            )
            for one in self.cases
            if one.side
        ]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({each.name for each in self.cases}) < len(self.cases):
            raise ValueError("cases: two have the same name")
        return self
