"""Reference solutions as chat transcripts, worded exactly as the LLM agent would be asked."""

import cloudenv
from cloudenv.agents import ScriptedAgent
from cloudenv.agents.llm.conversation import Conversation
from cloudenv.agents.llm.instructions import TOOL
from cloudenv.agents.llm.narrator import compact
from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json, Split, View
from cloudenv.tasks.schema import Task


def transcript(
    task: str | Task,
    *,
    seed: int = 0,
    split: Split = "train",
    tools: bool = False,
    analyst: bool = False,
    view: View | None = None,
) -> Json:
    """A row in the OpenAI fine-tuning format. The solution is played, so every result in it is real."""
    agent = ScriptedAgent(cloudenv.reference_actions(task, seed=seed, split=split))
    with Episode(task, seed=seed, split=split, view=view) as episode:
        conversation = Conversation(episode.observation, tools, analyst)
        while not episode.done:
            action = agent.act(episode.observation)
            if episode.task.is_an_investigation and "reasoning" in action:
                # A model writes from left to right, so only a reason that comes first can lead to the call.
                action = {"reasoning": action["reasoning"]} | action
            if tools:
                conversation.add_tool_calls("", [(None, action)])
            else:
                conversation.add_text(compact(action))
            episode.step(action)
            # Fine-tuning formats want the last word to be the assistant's.
            if not episode.done:
                conversation.add_result(action, episode.observation)
        if not episode.grade().solved:
            raise CloudEnvError(f"{episode.task.id} has no reference solution that solves it.")
    return {"messages": conversation.messages} | ({"tools": [TOOL]} if tools else {})
