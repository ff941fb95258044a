"""An episode as the page reads it: one frame per step, which holds only what that step changed."""

import json
from collections.abc import Mapping
from typing import Any

from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.episode import Episode
from cloudenv.goals.rubric import counted
from cloudenv.models import CloudObservation, Grade, Json, Node, PipelineState
from cloudenv.resources.resource import Resource

SHOWN_CHARACTERS = 4000
# Where the observation's `fleet` lists the usage of each kind of node. A row starts with its id.
_FLEET_TABLES = {
    "ec2": "instances",
    "volume": "volumes",
    "rds": "databases",
    "elasticache": "caches",
    "kinesis": "streams",
    "dynamodb": "tables",
    "nat-gateway": "nat_gateways",
    "address": "addresses",
    "snapshot": "snapshots",
}


def heading(episode: Episode) -> Json:
    """What the page shows above the steps. An investigation's objective opens with its ticket."""
    task, objective = episode.task, episode.observation.objective
    lines = task.objective.strip().count("\n") + 1
    return {
        "task_id": task.id,
        "family": task.family,
        "seed": episode.options.seed,
        "split": episode.options.split,
        "objective": objective,
        "ticket": "\n".join(objective.split("\n")[:lines]) if task.is_an_investigation else None,
    }


def opening(episode: Episode) -> Json:
    """The least that the page needs before the first step."""
    return heading(episode) | {"frames": [frame(None, episode.observation) | grading(episode)]}


def grading(episode: Episode) -> Json:
    """A frame's grade. An episode with no goal has none."""
    return {} if episode.task.family == "sandbox" else shown_grade(episode.grade(), episode.observation)


def shown_grade(grade: Grade, observation: CloudObservation) -> Json:
    points = {term: round(weight * counted(term, grade.terms), 4) for term, weight in grade.weights.items()}
    # Some harm, such as an instance left stopped, counts only if it is still there at the end.
    counted_already = set(observation.violations or [])
    pending = [each.model_dump() for each in grade.violations if each not in counted_already]
    extras = {"points": points, "violations": len(grade.violations), "pending": pending}
    return {"grade": grade.model_dump() | extras}


def frame(
    before: CloudObservation | None,
    after: CloudObservation,
    action: Json | None = None,
    limit: int = SHOWN_CHARACTERS,
) -> Json:
    """Both observations are in the full view. In `nodes` and `edges`, None stands for one that has gone."""
    parts = {
        "nodes": _node_changes(before, after, limit),
        "edges": _edge_changes(before, after),
        "call": None if action is None else _call(action, after, limit),
        "done": after.done,
    }
    shown: Json = {"cost": round(_state(after).monthly_cost, 2), "reward": round(after.reward, 4)}
    if before is None or before.violations != after.violations:
        shown["violations"] = [each.model_dump() for each in after.violations or []]
    return shown | {name: value for name, value in parts.items() if value}


def changes(old: Json, new: Json) -> Json:
    """The entries that are new or differ, and None for each that has gone."""
    return {key: new.get(key) for key in new | old if old.get(key) != new.get(key)}


def _state(observation: CloudObservation) -> PipelineState:
    assert observation.current_pipeline_state is not None
    return observation.current_pipeline_state


def _node_changes(before: CloudObservation | None, after: CloudObservation, limit: int) -> Json:
    changed = changes(_nodes(before) if before else {}, _nodes(after))
    return {id: each and shown_resource(each[0], each[1], limit) for id, each in changed.items()}


def _nodes(observation: CloudObservation) -> dict[str, tuple[Node, Json | None]]:
    usage = {
        f"{kind}:{next(iter(row.values()))}@{row['region']}".removesuffix(f"@{DEFAULT_REGION}"): row
        for kind, table in _FLEET_TABLES.items()
        for row in (observation.fleet or {}).get(table, ())
    }
    return {node.id: (node, usage.get(node.id)) for node in _state(observation).nodes}


def label_of(id: str, name: str, config: Mapping[str, Any]) -> str:
    if id.startswith("reservation:"):
        return f"reservation of {config['count']} {config['type']}"
    return str((config.get("tags") or {}).get("Name") or name)


def shown_resource(node: Node | Resource, usage: Json | None = None, limit: int = SHOWN_CHARACTERS) -> Json:
    return {
        "name": node.name,
        "label": label_of(node.id, node.name, node.config),
        "arn": node.arn,
        "cost": node.monthly_cost,
        "config": trimmed(node.config, limit),
        "usage": usage and trimmed(usage, limit),
    }


def _edge_changes(before: CloudObservation | None, after: CloudObservation) -> Json:
    old, new = (
        {f"{edge.source} {edge.target} {edge.action}": edge for edge in _state(each).edges} if each else {}
        for each in (before, after)
    )
    return {key: edge and edge.model_dump(exclude={"delivers"}) for key, edge in changes(old, new).items()}


def _call(action: Json, observation: CloudObservation, limit: int) -> Json:
    result = observation.operation_result
    assert result is not None
    request = dict(action)
    reasons = request.pop("intent", None), request.pop("reasoning", None)
    named = request.pop("service", None), request.pop("operation", None), request.pop("action_type", None)
    parts = {
        "name": " ".join(str(part)[:100] for part in named if part) or "(no operation)",
        "reasoning": "\n".join(str(reason) for reason in reasons if reason),
        "request": request.get("payload") if request.keys() == {"payload"} else request,
        "result": result.result,
        "error": result.error and f"{result.error.code}: {result.error.message}",
        "notices": "\n".join(result.notices),
    }
    return {name: trimmed(value, limit) for name, value in parts.items() if value}


def trimmed(value: Any, limit: int) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [trimmed: {len(text) - limit:,} more characters]"
