"""The plain HTTP routes. OpenEnv's own keep nothing between requests, so these select an episode by id."""

from collections.abc import Iterator
from io import StringIO
from operator import not_
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from openenv.core.env_server.mcp_types import JsonRpcErrorCode, JsonRpcResponse
from pydantic import BaseModel, ConfigDict, Field

from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.models import CloudObservation, CloudState, Grade, Json
from cloudenv.server import building, play
from cloudenv.server.errors import Conflict
from cloudenv.server.sessions import Hosted, Sessions
from cloudenv.tasks.catalog import task_summaries
from cloudenv.trace_format import TraceWriter


class StepRequest(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"action": {"episode_id": "...", "service": "sqs", "operation": "ListQueues"}}]
        }
    )

    action: Json = Field(
        description="See /schema. A mistake in it is an error observation, not a 422",
        json_schema_extra={"properties": {"episode_id": {"type": ["string", "null"]}}},
    )
    episode_id: str | None = Field(default=None, description="Used if the action names no episode")


class StepReply(BaseModel):
    """OpenEnv's reply, which moves reward and done out of the observation, and the episode's id."""

    observation: CloudObservation
    reward: float
    done: bool
    episode_id: str
    metadata: Json | None = Field(
        default=None,
        exclude_if=not_,
        description="`solved`, while the blind view withholds it, and the `agent_token` that a reset asked for",
    )


class Refusal(BaseModel):
    detail: str


def refusals(*statuses: int) -> dict[int | str, Json]:
    """For a route's `responses`."""
    return {status: {"model": Refusal} for status in statuses}


async def _sessions(request: Request) -> Sessions:
    sessions: Sessions = request.app.state.sessions
    return sessions


OpenSessions = Annotated[Sessions, Depends(_sessions)]
router = APIRouter(tags=["Episodes"])


@router.post("/reset", response_model=StepReply, responses=refusals(409, 503, 507))
async def reset(
    sessions: OpenSessions, request: Request, body: Annotated[play.Reset | None, Body()] = None
) -> Response:
    """Start an episode. Later requests name it by the `episode_id` in the reply."""
    body = body or play.Reset()
    namesake = None
    if body.episode_id and body.episode_id in sessions:
        namesake = sessions.find(body.episode_id)
        if not namesake.episode.done:
            raise Conflict(f"Episode {body.episode_id!a} is running. End it, or use another id.")
    elif body.episode_id and (answer := await sessions.peers.forward(request, body.episode_id)):
        return answer
    await building.before_reset(sessions, body)
    hosted = await sessions.executors.reset(play.reset, sessions, body, namesake)
    await free_if_abandoned(sessions, request, hosted)
    return reply_with(hosted.episode.observation, **hosted.for_the_harness)


@router.post("/step", response_model=StepReply, responses=refusals(409, 503, 507))
async def step(sessions: OpenSessions, request: Request, body: StepRequest) -> Response:
    """Take one action. Only internal InitializeEnvironment may leave out `episode_id`."""
    # Taken out of the action, so that a trace does not give away the id.
    episode_id = body.action.pop("episode_id", body.episode_id)
    hosted = None
    if episode_id is None:
        await building.before_step(sessions, None, body.action)
        played, observation = await sessions.executors.reset(play.step, sessions, None, body.action)
    elif isinstance(episode_id, str):
        hosted = sessions.find(episode_id)
        async with hosted.queue:
            await building.before_step(sessions, hosted, body.action)
            played, observation = await sessions.executors.call(play.step, sessions, hosted, body.action)
    else:
        raise CloudEnvError("episode_id must be the string that /reset returned.")
    if played is not hosted:
        await free_if_abandoned(sessions, request, played)
    return reply_with(observation)


@router.get("/state")
async def state(sessions: OpenSessions, episode_id: str | None = None) -> CloudState:
    """Where an episode stands. Without `episode_id` it is blank, as OpenEnv's tools expect."""
    return CloudState() if episode_id is None else await sessions.call(sessions.find(episode_id), play.state)


@router.get("/grade")
async def grade(sessions: OpenSessions, episode_id: str) -> Grade:
    """An episode's grade, at any time."""
    return await sessions.call(sessions.find(episode_id), Episode.grade)


@router.get("/trace", response_class=Response, responses={200: {"content": {"application/x-ndjson": {}}}})
async def trace(sessions: OpenSessions, episode_id: str) -> Response:
    """An episode so far, as a trace file."""
    return await sessions.call(sessions.find(episode_id), _trace_file)


@router.get("/tasks")
def tasks() -> list[Json]:
    """The written tasks."""
    return task_summaries()


@router.post("/mcp", tags=["OpenEnv"])
async def mcp() -> JSONResponse:
    """OpenEnv requires a JSON-RPC answer here. Its own would let anyone take every /ws session."""
    refusal: Any = JsonRpcResponse.error_response(
        JsonRpcErrorCode.METHOD_NOT_FOUND, "This server has no MCP tools. Run `cloudenv mcp TASK`."
    )
    return JSONResponse(refusal.model_dump())


async def free_if_abandoned(sessions: Sessions, request: Request, started: Hosted) -> None:
    """A client that has gone will never learn of the episode, which would keep its place until it sat idle."""
    if await request.is_disconnected():
        await sessions.executors.call(sessions.free, started)


def reply_with(observation: CloudObservation, **metadata: Any) -> Response:
    reply = StepReply(
        observation=observation,
        reward=observation.reward,
        done=observation.done,
        episode_id=observation.episode_id,
        metadata=metadata,
    )
    if observation.solved and observation.withheld:
        reply.observation, reply.metadata = observation.for_the_agent(), metadata | {"solved": True}
    content = reply.model_dump_json(exclude={"observation": {"reward", "done"}})
    return Response(content, media_type="application/json")


def _trace_file(episode: Episode) -> Response:
    text, steps = StringIO(), list(episode.history)
    writer = TraceWriter(text, episode.task, episode.options)

    def pieces() -> Iterator[str]:
        """The whole may be far larger than what the episode holds in memory."""
        for step in steps:
            writer.write(step.action, step.observation, step.thought, step.provider_read)
            if text.tell() > 2**20:
                yield text.getvalue()
                text.seek(0)
                text.truncate()
        yield text.getvalue()

    disposition = {"Content-Disposition": f'attachment; filename="{episode.task.id}.jsonl"'}
    return StreamingResponse(pieces(), headers=disposition, media_type="application/x-ndjson")
