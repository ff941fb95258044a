"""What is kept of one episode."""

from operator import not_
from typing import Literal

from pydantic import BaseModel, Field

from cloudenv.models import CheckResult, Json, Violation
from cloudenv.tasks.catalog import is_generated
from cloudenv.tasks.schema import Task


class PosedFault(BaseModel):
    kind: str
    source: str
    target: str


class PosedJudgement(BaseModel):
    """An incident's judgement or a bill's case, with the side that is true. Some cases have no sides."""

    name: str
    side: str | None

    def __str__(self) -> str:
        return f"{self.name}:{self.side}" if self.side else self.name


class Result(BaseModel):
    """When the provider failed there is no score. When the agent did, the episode is graded as it stood."""

    task_id: str
    seed: int
    trial: int
    family: str
    difficulty: str
    score: float | None
    solved: bool
    steps: int
    violations: int
    input_tokens: int = 0
    output_tokens: int = 0
    failure: Literal["agent", "provider"] | None = None
    error: str | None = None

    # Release 0.1.0 kept none of what follows, so None may mean that it is not known.
    traceback: str | None = None  # for a command, the end of its output
    exit_status: int | None = None
    duration: float | None = None
    digest: str | None = None  # of the task as this seed has it
    drawn: bool = Field(default=False, exclude_if=not_)  # whether its file draws faults for each seed
    faults: list[PosedFault] | None = None
    judgements: list[PosedJudgement] | None = None
    terms: dict[str, float] | None = None
    unmet_checks: list[CheckResult] | None = None
    violation_details: list[Violation] | None = None
    rewritten: list[str] | None = None
    ledger: dict[str, int] | None = None

    @property
    def problem(self) -> tuple[str, int | None]:
        """Each seed of a generated or drawn task is a new problem. A written task is one at any seed."""
        return self.task_id, self.seed if self.drawn or is_generated(self.task_id) else None

    @property
    def why(self) -> str:
        """What went wrong and what the task posed, in a line."""
        parts = {
            f"the {self.failure} failed": [self.error or ""] if self.failure else [],
            "violations": [f"{each.kind} on {each.resource}" for each in self.violation_details or ()],
            "not met": [(each.about or each.check).removesuffix(".") for each in self.unmet_checks or ()],
            "terms": [f"{name} {value:.2f}" for name, value in (self.terms or {}).items() if value < 1],
            "faults": [each.kind for each in self.faults or ()],
            "judgements": [str(each) for each in self.judgements or ()],
        }
        return "; ".join(
            f"{name}: {', '.join(dict.fromkeys(items))}" for name, items in parts.items() if items
        )


def posed_by(task: Task) -> Json:
    """The fields of a result that come from its task. They are the answer, so no agent may see them."""
    judgements = task.incident.judgements if task.incident else ()
    cases = task.bill.cases if task.bill else ()
    return {
        "digest": task.digest,
        "faults": [
            PosedFault(kind=each.kind, source=each.source, target=each.target) for each in task.faults
        ],
        "judgements": [
            *(PosedJudgement(name=each.name, side=each.side) for each in judgements),
            *(PosedJudgement(name=each.kind, side=each.side) for each in cases),
        ],
    }
