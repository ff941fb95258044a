"""What is kept of one episode."""

from typing import Literal

from pydantic import BaseModel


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
