"""Observations as short text: the account once, then only what each step changed."""

import json
from collections.abc import Iterable, Iterator

from cloudenv.models import CloudObservation, Json, OperationResult, PipelineState

# In characters. What is cut can still be read through AWS calls, and the text says so.
MAX_RESULT = 8_000
MAX_BRIEFING = 16_000
MAX_STATE = 20_000
MAX_CHANGES = 6_000
MAX_LINE = 3_000

# A fact about the account: what it is about, and the line that states it.
_Fact = tuple[str, str]


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def clip(text: str, limit: int, advice: str = "") -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}... [{len(text) - limit:,} more characters{advice}]"


class Narrator:
    """Describes one episode, and remembers what it has said."""

    def __init__(self, analyst: bool = False) -> None:
        self._analyst = analyst
        self._facts: dict[str, str] = {}

    def opening(self, observation: CloudObservation) -> str:
        """The objective and the account as it stands."""
        self._facts = _facts(observation)
        parts = [f"Objective: {observation.objective.strip()}"]
        if self._facts:
            parts.append(f"The account:\n{_within(self._facts.values(), MAX_STATE)}")
        if self._analyst and observation.fleet:
            # The analyst brings the price table and the solver, which other tasks have no need to load.
            from cloudenv.agents.analyst import briefing

            parts += _sharing(briefing(observation).split("\n\n"), MAX_BRIEFING)
        return "\n\n".join([*parts, _steps_used(observation)])

    def update(self, observation: CloudObservation) -> str:
        """The result of the latest step, and what it changed."""
        before, self._facts = self._facts, _facts(observation)
        changes = [f"gone: {about}" for about in before if about not in self._facts]
        changes += [line for about, line in self._facts.items() if before.get(about) != line]
        parts = [outcome(observation.operation_result, MAX_RESULT)]
        if observation.operation_result:
            parts += [f"Notice: {each}" for each in observation.operation_result.notices]
        if changes:
            parts.append(f"Changed:\n{_within(changes, MAX_CHANGES)}")
        return "\n".join([*parts, _steps_used(observation)])


def outcome(result: OperationResult | None, limit: int) -> str:
    if result is not None and result.error is not None:
        details = f" {json.dumps(result.error.details)}" if result.error.details else ""
        return clip(f"error {result.error.code}: {result.error.message}{details}", limit)
    if result is None or not result.result:
        return "success"
    return clip(f"success {compact(result.result)}", limit, "; ask for less with filters, ids or pages")


def _steps_used(observation: CloudObservation) -> str:
    limit = f" of {observation.max_steps}" if observation.max_steps else ""
    return (
        f"Steps used: {observation.step_count}{limit}.{' The episode is over.' if observation.done else ''}"
    )


def _within(lines: Iterable[str], limit: int) -> str:
    clipped = [clip(line, MAX_LINE) for line in lines]
    for index, line in enumerate(clipped):
        limit -= len(line) + 1
        if limit < 0:
            return "\n".join(
                [*clipped[:index], f"[{len(clipped) - index} more lines; read them with AWS calls]"]
            )
    return "\n".join(clipped)


def _sharing(sections: list[str], limit: int) -> list[str]:
    """Short sections stay whole, and the long ones share what is left."""
    shortened = {}
    for index, section in enumerate(sorted(sections, key=len)):
        shortened[section] = _within(section.splitlines(), limit // (len(sections) - index))
        limit -= len(shortened[section])
    return [shortened[section] for section in sections]


def _facts(observation: CloudObservation) -> dict[str, str]:
    """The most pressing come first, because the end of a long list is cut."""
    facts = {}
    for violation in observation.violations or ():
        about = f"VIOLATION {violation.kind} on {violation.resource}"
        facts[about] = f"{about}: {violation.message}"
    graph = observation.current_pipeline_state
    if graph:
        facts.update(_connections(graph, valid=False))
    if observation.fleet:
        facts.update(_fleet(observation.fleet))
    if graph:
        facts.update(_connections(graph, valid=True))
        # The fleet's tables already list what is not part of a connection.
        if not observation.fleet:
            facts.update(_nodes(graph, {node.id for node in graph.nodes}))
    return facts


def _connections(graph: PipelineState, valid: bool) -> Iterator[_Fact]:
    edges = [edge for edge in graph.edges if edge.valid == valid]
    for edge in edges:
        about = f"{edge.source} -> {edge.target} ({edge.action})"
        yield about, f"ok {about}" if valid else f"BROKEN {about}: {edge.reason}"
    if not valid:
        yield from _nodes(graph, {end for edge in edges for end in (edge.source, edge.target)})


def _nodes(graph: PipelineState, ids: set[str]) -> Iterator[_Fact]:
    for node in graph.nodes:
        if node.id in ids:
            config = {name: value for name, value in node.config.items() if value not in (None, [], {})}
            yield node.id, f"{node.id} {node.arn} {compact(config)}"


def _fleet(fleet: Json) -> Iterator[_Fact]:
    tables = {name: rows for name, rows in fleet.items() if isinstance(rows, list)}
    tables = {
        name: rows for name, rows in tables.items() if all(isinstance(row, dict) and row for row in rows)
    }
    for name, value in fleet.items():
        if name not in tables and not isinstance(value, dict):
            yield name, f"{name}: {compact(value)}"
    # Short tables go first, so that one long table cannot crowd out the rest.
    for name, rows in sorted(tables.items(), key=lambda table: len(table[1])):
        columns = list(dict.fromkeys(column for row in rows for column in row))
        if rows:
            yield f"all {name}", f"{name}, as {compact(columns)}:"
        for row in rows:
            yield f"{name} {row.get(columns[0])}", compact([row.get(column) for column in columns])
    for name, value in fleet.items():
        if isinstance(value, dict):
            by_region = all(isinstance(part, dict) for part in value.values())
            parts = (
                {f"{name} in {region}": part for region, part in value.items()}
                if by_region
                else {name: value}
            )
            yield from ((about, f"{about}: {compact(part)}") for about, part in parts.items())
