"""Holds an episode's past steps to a limit in memory. What does not fit is read from disk when asked for."""

from __future__ import annotations

import logging
import pickle
from collections.abc import Iterable, Iterator
from functools import cache
from operator import attrgetter, is_
from typing import Any, NamedTuple
from weakref import ref

from cloudenv.models import CloudObservation, Json, Node, Step
from cloudenv.overflow import OnDisk, put_aside

BYTES_IN_MEMORY = 2 * 2**20
_TOO_SMALL_TO_MOVE = 1024


class HistoryRoom(NamedTuple):
    """What a history has room for, and how it holds the latest nodes. Immutable, so that forks share it."""

    room: int
    nodes: list[Node]
    held: list[Any]  # each of `nodes`, or the `_Moved` that stands for it
    has_moved_a_node: bool = False

    @classmethod
    def after(cls, observation: CloudObservation) -> HistoryRoom:
        """An empty one. The nodes that an episode starts with are its task's, and take no room."""
        state = observation.current_pipeline_state
        nodes = list(state.nodes) if state else []
        return cls(BYTES_IN_MEMORY, nodes, nodes)

    def keep(self, action: Json, observation: CloudObservation) -> tuple[Step, HistoryRoom]:
        """The step as history holds it, and the room that is left."""
        room, nodes, held, has_moved_a_node = self

        def hold(value: Any, bulk: Any) -> Any:
            nonlocal room
            size = len(pickle.dumps(bulk))
            if size > room and size > _TOO_SMALL_TO_MOVE:
                return _moved(value)
            room -= size
            return value

        result, state = observation.operation_result, observation.current_pipeline_state
        held_action = hold(action, action)
        held_result = result and hold(result, (result.result, result.error))
        if state and not (len(nodes) == len(state.nodes) and all(map(is_, nodes, state.nodes))):
            known = dict(zip(map(attrgetter("id"), nodes), zip(nodes, held, strict=True), strict=True))
            nodes = list(state.nodes)
            held = [
                was[1] if (was := known.get(node.id)) and was[0] is node else hold(node, node.config)
                for node in nodes
            ]
            has_moved_a_node = not all(map(is_, nodes, held))
        left = HistoryRoom(room, nodes, held, has_moved_a_node)
        if held_action is action and held_result is result and not has_moved_a_node:
            return Step(action, observation), left
        outline = _with_parts(observation, held_result, held)
        return _StepOnDisk(held_action, outline), left


class _Moved:
    """A value on disk. While it is in use elsewhere, as a resource's present node is, that one is given."""

    def __init__(self, stored: OnDisk, value: Any = None) -> None:
        self._stored = stored
        self._in_use = None if value is None or isinstance(value, dict) else ref(value)

    def load(self) -> Any:
        return (self._in_use and self._in_use()) or pickle.loads(self._stored.read())

    def __reduce__(self) -> tuple[Any, ...]:
        return _Moved, (self._stored,)


def _moved(value: Any) -> Any:
    try:
        return _Moved(put_aside(pickle.dumps(value)), value)
    except OSError as error:
        _warn_once(error.strerror)
        return value


@cache
def _warn_once(cause: str | None) -> None:
    logging.getLogger(__name__).warning(
        "History stays in memory, past its limit, since the temporary folder (TMPDIR) cannot take it: %s",
        cause,
    )


def _loaded(held: Any) -> Any:
    return held.load() if type(held) is _Moved else held


def _with_parts(observation: CloudObservation, result: Any, nodes: list[Any]) -> CloudObservation:
    state = observation.current_pipeline_state
    state = state and state.model_copy(update={"nodes": nodes})
    return observation.model_copy(update={"operation_result": result, "current_pipeline_state": state})


class _StepOnDisk(Step):
    """Acts as the pair that it stands for. Its own items have a `_Moved` in place of each large part."""

    def _held(self) -> tuple[Any, CloudObservation]:
        held: Any = tuple(super().__iter__())
        return held[0], held[1]

    @property
    def action(self) -> Json:
        action: Json = _loaded(self._held()[0])
        return action

    @property
    def observation(self) -> CloudObservation:
        outline = self._held()[1]
        state = outline.current_pipeline_state
        nodes = [_loaded(each) for each in state.nodes] if state else []
        return _with_parts(outline, _loaded(outline.operation_result), nodes)

    @classmethod
    def _make(cls, iterable: Iterable[Any]) -> Step:  # type: ignore[override]
        return Step(*iterable)

    def __iter__(self) -> Iterator[Any]:
        yield self.action
        yield self.observation

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __contains__(self, item: object) -> bool:
        return item in tuple(self)

    def __add__(self, other: Any) -> Any:
        return tuple(self) + other

    def __radd__(self, other: Any) -> Any:
        return other + tuple(self)

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(Step(*self))

    def __reduce__(self) -> tuple[Any, ...]:
        return _StepOnDisk, self._held(), vars(self)
