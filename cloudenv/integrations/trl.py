"""cloudenv for TRL: `GRPOTrainer(environment_factory=CloudToolEnv, train_dataset=...)`.

TRL offers every public method but `reset` and `get_reward` to the model as a tool, so there are no others.
"""

from collections.abc import Iterable
from typing import Any

from cloudenv.agents.llm.instructions import system_prompt
from cloudenv.agents.llm.narrator import Narrator
from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.integrations.act_tool import take_step
from cloudenv.models import Json, Options


def dataset_rows(tasks: Iterable[str], seeds: Iterable[int] = (0,)) -> list[Json]:
    """One row for each task and seed. TRL appends what `reset` returns to the last message."""
    prompt = [{"role": "system", "content": system_prompt(tools=True)}, {"role": "user", "content": ""}]
    seeds = list(seeds)
    return [{"prompt": prompt, "task_id": task, "seed": seed} for task in tasks for seed in seeds]


class CloudToolEnv:
    """One rollout at a time. Takes the options of Episode, which a row's columns override."""

    def __init__(self, task_id: str = "easy-task-1", *, analyst: bool = False, **options: Any) -> None:
        self._task_id = task_id
        self._options = options
        self._narrator = Narrator(analyst)
        self._episode: Episode | None = None

    @property
    def episode(self) -> Episode:
        """The current rollout, for reward functions of your own."""
        if self._episode is None:
            raise CloudEnvError("Call reset first.")
        return self._episode

    def reset(self, task_id: str | None = None, **row: Any) -> str:
        given = {name: row[name] for name in Options.model_fields if row.get(name) is not None}
        episode = Episode(task_id or self._task_id, **self._options | given)
        # TRL reuses its environments and never closes them.
        if self._episode is not None:
            self._episode.close()
        self._episode = episode
        return self._narrator.opening(episode.observation)

    def act(
        self,
        service: str | None = None,
        operation: str | None = None,
        payload: dict | None = None,  # type: ignore[type-arg]  # transformers has no schema for Any
        region: str | None = None,
        principal_arn: str | None = None,
        action_type: str | None = None,
        target_id: str | None = None,
        new_type: str | None = None,
        reasoning: str | None = None,
    ) -> str:
        """Take one step: an AWS call, an internal operation or a fleet shorthand.

        Args:
            service: An AWS service such as s3, or `internal`
            operation: An operation such as PutBucketPolicy
            payload: boto3's arguments as JSON
            region: us-east-1 unless given
            principal_arn: The calling user or role; the root or the task's operator unless given
            action_type: A fleet shorthand, in place of service and operation
            target_id: The id or Name tag that a shorthand acts on
            new_type: The size that a shorthand resizes to
            reasoning: Why you do it
        """
        action = {name: value for name, value in locals().items() if name != "self" and value is not None}
        return take_step(self.episode, self._narrator, action)

    def get_reward(self) -> float:
        """The score. A sum of shaped rewards would pay for stalling."""
        return self.episode.grade().score
