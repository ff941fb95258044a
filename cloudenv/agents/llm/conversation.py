"""The messages of one episode, in the OpenAI chat format."""

from cloudenv.agents.llm.instructions import TOOL_NAME, how_to_reply, system_prompt
from cloudenv.agents.llm.narrator import MAX_RESULT, Narrator, clip, compact, outcome
from cloudenv.models import CloudObservation, Json

_RECAP_STEPS = 40


class Conversation:
    def __init__(self, observation: CloudObservation, tools: bool, analyst: bool) -> None:
        self._tools = tools
        self._narrator = Narrator(analyst)
        self._recap: list[str] = []
        self._unanswered: list[str] = []
        self._calls_made = 0
        self.messages: list[Json] = []
        self.restart(observation)

    def restart(self, observation: CloudObservation) -> None:
        """Replaces every turn so far with the account as it stands and one line per recent step."""
        parts = [self._narrator.opening(observation)]
        if self._recap:
            parts.append("Your latest steps:\n" + "\n".join(self._recap[-_RECAP_STEPS:]))
            parts.append(f"The last result: {outcome(observation.operation_result, MAX_RESULT)}")
        self.messages = [
            {"role": "system", "content": system_prompt(self._tools)},
            {"role": "user", "content": "\n\n".join(parts)},
        ]

    def add_text(self, text: str) -> None:
        self.messages.append({"role": "assistant", "content": text})

    def add_tool_calls(self, text: str, calls: list[tuple[str | None, Json]]) -> None:
        """Takes each call's id and action. Some servers give no id."""
        tool_calls = []
        for call_id, action in calls:
            self._calls_made += 1
            self._unanswered.append(call_id or f"call{self._calls_made:05}")
            function = {"name": TOOL_NAME, "arguments": compact(action)}
            tool_calls.append({"id": self._unanswered[-1], "type": "function", "function": function})
        self.messages.append({"role": "assistant", "content": text, "tool_calls": tool_calls})

    def add_result(self, action: Json, observation: CloudObservation) -> None:
        result = outcome(observation.operation_result, 100)
        self._recap.append(f"{observation.step_count}. {clip(compact(action), 200)} -> {result}")
        content = self._narrator.update(observation)
        if self._unanswered:
            self.messages.append(
                {"role": "tool", "tool_call_id": self._unanswered.pop(0), "content": content}
            )
        else:
            self.messages.append({"role": "user", "content": content})

    def add_unusable(self, text: str) -> None:
        self.add_text(clip(text, 500) or "(empty)")
        self.messages.append(
            {"role": "user", "content": f"That held no valid action. {how_to_reply(self._tools)}"}
        )
