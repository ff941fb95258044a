"""Plays an episode as one conversation with a model."""

from collections import deque
from contextlib import suppress

from cloudenv.agents.llm.conversation import Conversation
from cloudenv.agents.llm.endpoint import PromptTooLong, Reply, ToolCall, complete
from cloudenv.agents.llm.instructions import MAX_UNUSABLE_REPLIES
from cloudenv.agents.llm.narrator import compact
from cloudenv.agents.llm.replies import find_action
from cloudenv.agents.llm.settings import LLMSettings
from cloudenv.agents.protocol import AgentError
from cloudenv.models import CloudObservation, Json

MAX_CONVERSATION_CHARACTERS = 80_000


class LLMAgent:
    def __init__(self, settings: LLMSettings) -> None:
        self._settings = settings
        self._conversation: Conversation | None = None
        # The head is the action being played; the rest came in the same reply.
        self._actions: deque[Json] = deque()
        self.input_tokens = 0
        self.output_tokens = 0

    def act(self, observation: CloudObservation) -> Json:
        if self._conversation is None:
            self._conversation = Conversation(observation, self._settings.tools, self._settings.analyst)
        if self._actions:
            self._conversation.add_result(self._actions.popleft(), observation)
        if not self._actions:
            self._actions.extend(self._next_actions(self._conversation, observation))
        return self._actions[0]

    def _next_actions(self, conversation: Conversation, observation: CloudObservation) -> list[Json]:
        for _ in range(MAX_UNUSABLE_REPLIES):
            reply = self._ask(conversation, observation)
            calls = [
                (call.id, action) for call in reply.tool_calls if (action := find_action(_arguments(call)))
            ]
            if calls and len(calls) == len(reply.tool_calls):
                signatures = [call.to_send_back for call in reply.tool_calls]
                conversation.add_tool_calls(reply.text, calls, reply.to_send_back, signatures)
                return [action for _, action in calls]
            if not reply.tool_calls and (action := find_action(reply.text)):
                conversation.add_text(reply.text, reply.to_send_back)
                return [action]
            said = " ".join([reply.text, *map(_arguments, reply.tool_calls)]).strip()
            conversation.add_unusable(said, reply.to_send_back)
        raise AgentError(f"{MAX_UNUSABLE_REPLIES} replies in a row held no action")

    def _ask(self, conversation: Conversation, observation: CloudObservation) -> Reply:
        room = MAX_CONVERSATION_CHARACTERS // 4  # for the latest turn
        if len(compact(conversation.messages)) > MAX_CONVERSATION_CHARACTERS:
            conversation.restart(observation, room)
        try:
            return self._complete(conversation)
        except PromptTooLong:
            conversation.restart(observation, room)
        if conversation.has_turns:
            with suppress(PromptTooLong):
                return self._complete(conversation)
            conversation.restart(observation)
        return self._complete(conversation)

    def _complete(self, conversation: Conversation) -> Reply:
        reply = complete(self._settings, conversation.messages)
        self.input_tokens += reply.input_tokens
        self.output_tokens += reply.output_tokens
        return reply


def _arguments(call: ToolCall) -> str:
    arguments = call.function.arguments
    return arguments if isinstance(arguments, str) else compact(arguments)
