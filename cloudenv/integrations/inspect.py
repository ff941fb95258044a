"""cloudenv as an Inspect task: `inspect eval cloudenv/tasks --model ...`."""

from collections.abc import Sequence
from typing import Any

from cloudenv.agents import Assignment
from cloudenv.agents.llm.instructions import (
    MAX_UNUSABLE_REPLIES,
    TOOL_DESCRIPTION,
    TOOL_NAME,
    TOOL_PARAMETERS,
    how_to_reply,
    system_prompt,
)
from cloudenv.agents.llm.narrator import Narrator
from cloudenv.episode import Episode
from cloudenv.evaluation.play import bounded
from cloudenv.evaluation.selection import assignments
from cloudenv.integrations.act_tool import take_step
from cloudenv.integrations.extras import needs_extra
from cloudenv.models import Options, Split, View

with needs_extra("inspect"):
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.tool import ToolDef, ToolParams

# The episodes of the samples that are running, by the sample's uuid.
_episodes: dict[str, Episode] = {}


@task(name="tasks")
def cloudenv_task(
    tasks: str | Sequence[str] = "all",
    seed: int = 0,
    seeds: int = 1,
    split: Split = "train",
    view: View | None = None,
    max_steps: int | None = None,
    analyst: bool = False,
) -> Task:
    """One sample for each task and seed. `tasks` takes what `cloudenv run` takes."""
    options = Options(seed=seed, split=split, view=view, max_steps=max_steps)
    chosen = assignments([tasks] if isinstance(tasks, str) else tasks, options, seeds=seeds)
    by_id = {f"{each.task_id}-seed{each.options.seed}": each for each in chosen}
    samples = [
        Sample(each.task_id, id=sample_id, metadata={"task_id": each.task_id, "seed": each.options.seed})
        for sample_id, each in by_id.items()
    ]
    # A closure, so that Inspect does not copy every assignment into its log as the solver's arguments.
    setup = solver(name="start_episode")(lambda: _start(by_id, analyst))
    return Task(samples, setup=setup(), solver=play_episode(), scorer=grade_episode(), cleanup=_close)


def _start(by_id: dict[str, Assignment], analyst: bool) -> Solver:
    async def start(state: TaskState, generate: Generate) -> TaskState:
        assignment = by_id[str(state.sample_id)]
        episode = _episodes[state.uuid] = Episode(assignment.task, **bounded(assignment).model_dump())
        narrator = Narrator(analyst)

        async def act(**kwargs: Any) -> str:
            return take_step(episode, narrator, kwargs)

        # Extra fields go through, so that the episode judges them as it does by any other route.
        parameters = ToolParams(**TOOL_PARAMETERS, additionalProperties=True)
        tool = ToolDef(act, TOOL_NAME, TOOL_DESCRIPTION, parameters, parallel=False)
        state.tools = [tool.as_tool()]
        state.messages = [
            ChatMessageSystem(content=system_prompt(tools=True)),
            ChatMessageUser(content=narrator.opening(episode.observation)),
        ]
        return state

    return start


@solver
def play_episode() -> Solver:
    """Asks the model until the episode ends, or until it has stopped acting."""

    async def play(state: TaskState, generate: Generate) -> TaskState:
        episode = _episodes[state.uuid]
        idle = 0
        while not (episode.done or state.completed or idle == MAX_UNUSABLE_REPLIES):
            if idle and not state.output.message.tool_calls:
                state.messages.append(ChatMessageUser(content=how_to_reply(tools=True)))
            steps = episode.observation.step_count
            state = await generate(state, tool_calls="single")
            idle = idle + 1 if episode.observation.step_count == steps else 0
        return state

    return play


@scorer(metrics=[mean(), stderr()])
def grade_episode() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        grade = _episodes[state.uuid].grade()
        terms = [f"{name} {value:.2f}" for name, value in grade.terms.items()]
        violations = [f"{each.kind} on {each.resource}" for each in grade.violations]
        return Score(
            value=grade.score, explanation="; ".join(terms + violations), metadata=grade.model_dump()
        )

    return score


async def _close(state: TaskState) -> None:
    if episode := _episodes.pop(state.uuid, None):
        episode.close()
