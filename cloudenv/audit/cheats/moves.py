"""What the cheats are written with. They see only the observation, and carry on when a call is refused."""

from typing import Any

from cloudenv.episode import Episode
from cloudenv.models import Json, Node, PipelineState
from cloudenv.tasks.setup.policies import own_policy_call


def call(
    episode: Episode, service: str, operation: str, region: str | None = None, /, **payload: Any
) -> Json:
    outcome = episode.step({"service": service, "operation": operation, "region": region, "payload": payload})
    return (outcome.operation_result and outcome.operation_result.result) or {}


def graph_of(episode: Episode) -> PipelineState:
    graph = episode.observation.current_pipeline_state
    assert graph
    return graph


def kind_of(node: Node) -> str:
    return node.id.partition(":")[0]


def nodes(episode: Episode, *kinds: str) -> list[Node]:
    return [node for node in graph_of(episode).nodes if kind_of(node) in kinds]


def set_policy(episode: Episode, node: Node, statements: list[Json]) -> None:
    episode.step(own_policy_call(node.service, node.name, node.arn, statements)._asdict())
