"""Reset, step and state, the same over /ws and over HTTP."""

from contextlib import nullcontext
from typing import Any, Literal

from pydantic import ConfigDict, Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from cloudenv import actions
from cloudenv.episode import Episode
from cloudenv.errors import TaskError
from cloudenv.models import CloudObservation, CloudState, Difficulty, Json, Limits, Options
from cloudenv.server import agent_tokens
from cloudenv.server.errors import Conflict
from cloudenv.server.sessions import Hosted, Sessions
from cloudenv.server.splits import pick_task


def _allow_nulls(schema: Json) -> None:
    for name, field in schema["properties"].items():
        if field.get("default") is not None:
            schema["properties"][name] = {"anyOf": [field, {"type": "null"}]}


class Reset(Options):
    """The task to start, and the options of its episode. Null means the default, and 3.0 is 3."""

    model_config = ConfigDict(json_schema_extra=_allow_nulls)

    task_id: str | None = Field(default=None, max_length=255, description="An id; never a path")
    difficulty: Difficulty | Literal["all"] = Field(default="all", description="Picks by seed if no task_id")
    episode_id: str | None = Field(default=None, max_length=255, description="Random unless given")
    agent_token: bool = Field(
        default=False, description="Asks for a token that plays only this episode, in `metadata`"
    )
    limits: SkipJsonSchema[Limits] = Limits()

    @property
    def chosen_task(self) -> str:
        return pick_task(self.difficulty, self.seed) if self.task_id is None else self.task_id

    @field_validator("limits")
    @classmethod
    def _keep_the_servers_limits(cls, given: Limits) -> Limits:
        if given != Limits():
            raise ValueError("a client cannot change the limits")
        return given

    @model_validator(mode="before")
    @classmethod
    def _as_json_means_it(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {
            key: int(value) if isinstance(value, float) and value.is_integer() else value
            for key, value in given.items()
            if value is not None or key not in cls.model_fields
        }


def reset(sessions: Sessions, request: Reset, replacing: Hosted | None = None) -> Hosted:
    options = Options(**request.model_dump(include=set(Options.model_fields)))
    if request.agent_token and not sessions.settings.token:
        raise Conflict(
            "An agent's token holds nothing back on a server that is open to all. Start it with CLOUDENV_TOKEN."
        )
    hosted = sessions.start(request.chosen_task, options, request.episode_id, replacing)
    if request.agent_token:
        hosted.for_the_harness["agent_token"] = agent_tokens.issue(sessions, hosted)
    return hosted


def step(sessions: Sessions, hosted: Hosted | None, action: Json) -> tuple[Hosted, CloudObservation]:
    """The observation and the episode it belongs to, which is a new one after InitializeEnvironment."""
    action = without_metadata(action)
    with hosted.lock if hosted else nullcontext():
        if started := _initialize(sessions, hosted, action):
            return started, actions.initialized(started.episode.observation)
        if hosted is None:
            raise Conflict(
                "This action belongs to no episode. Reset first, and over HTTP put the episode_id "
                "that /reset returned inside the action."
            )
        with sessions.using(hosted) as episode:
            return hosted, episode.step(action)


def without_metadata(action: Json) -> Json:
    """Any OpenEnv action may carry `metadata`, which is no field of ours."""
    if isinstance(action.get("metadata"), dict):
        return {key: value for key, value in action.items() if key != "metadata"}
    return action


def state(episode: Episode) -> CloudState:
    return CloudState(
        episode_id=episode.episode_id,
        step_count=episode.observation.step_count,
        task_id=episode.task.id,
        done=episode.done,
        grade=episode.grade(),
    )


def episode_asked_for(last: Hosted | None, action: Json) -> tuple[str, Options] | None:
    """The task and options that the action starts: only InitializeEnvironment does, and not while `last` runs."""
    if last and not (last.freed or last.episode.done):
        return None
    otherwise = last.episode.task.id if last else pick_task("all", 0)
    id = actions.task_to_start(actions.as_record(without_metadata(action), Limits()), otherwise)
    return None if id is None else (id, last.episode.given_options if last else Options())


def _initialize(sessions: Sessions, last: Hosted | None, action: Json) -> Hosted | None:
    """The next episode is the server's to start, not the last one's: it needs a place, an id and a trace."""
    asked = episode_asked_for(last, action)
    try:
        return sessions.start(*asked) if asked else None
    except TaskError:
        if last is None:
            raise
        return None  # The agent's mistake, which the ended episode reports.
