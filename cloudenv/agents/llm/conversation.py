"""The messages of one episode, in the OpenAI chat format."""

from collections.abc import Sequence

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
        self._thinking_turn: int | None = None  # the latest reply's place, if it came with thinking
        self.messages: list[Json] = []
        self.restart(observation)

    def restart(self, observation: CloudObservation, room: int = 0) -> None:
        """Replaces every turn so far with the account as it stands and one line per recent step.

        The latest stays whole if it came with the model's thinking, and fits in `room` characters.
        """
        latest = self.messages[self._thinking_turn :] if self._thinking_turn else []
        kept = latest if len(compact(latest)) <= room else []
        parts = [self._narrator.opening(observation)]
        if self._recap:
            parts.append("Your latest steps:\n" + "\n".join(self._recap[-_RECAP_STEPS:]))
            if not kept:
                parts.append(f"The last result: {outcome(observation.operation_result, MAX_RESULT)}")
        self.messages = [
            {"role": "system", "content": system_prompt(self._tools)},
            {"role": "user", "content": "\n\n".join(parts)},
        ]
        self._thinking_turn = len(self.messages) if kept else None
        self.messages += kept

    @property
    def has_turns(self) -> bool:
        return self.messages[-1] is not self.messages[1]

    def add_text(self, text: str, thinking: Json | None = None) -> None:
        self._thinking_turn = len(self.messages) if thinking else None
        self.messages.append({"role": "assistant", "content": text, **(thinking or {})})

    def add_tool_calls(
        self,
        text: str,
        calls: list[tuple[str | None, Json]],
        thinking: Json | None = None,
        signatures: Sequence[Json] = (),
    ) -> None:
        """Takes each call's id and action. Some servers give no id.

        `thinking` and each call's `signatures` are the provider's own fields, which go back as they came.
        """
        tool_calls: list[Json] = []
        for call_id, action in calls:
            self._calls_made += 1
            self._unanswered.append(call_id or f"call{self._calls_made:05}")
            function = {"name": TOOL_NAME, "arguments": compact(action)}
            tool_calls.append({"id": self._unanswered[-1], "type": "function", "function": function})
        for call, signature in zip(tool_calls, signatures, strict=False):
            call.update(signature)
        self._thinking_turn = len(self.messages) if thinking or any(signatures) else None
        self.messages.append(
            {"role": "assistant", "content": text, "tool_calls": tool_calls, **(thinking or {})}
        )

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

    def add_unusable(self, text: str, thinking: Json | None = None) -> None:
        self.add_text(clip(text, 500) or "(empty)", thinking)
        self.messages.append(
            {"role": "user", "content": f"That held no valid action. {how_to_reply(self._tools)}"}
        )
