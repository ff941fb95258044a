"""Turns the calls that built a stack into a task."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cloudenv.capture import recording, secrets, vetting
from cloudenv.capture.connections import Wiring, wiring_of
from cloudenv.capture.images import pushes_for
from cloudenv.capture.pruning import pruned
from cloudenv.capture.replaying import replayed
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json, Step
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.files import revalidated, rubric_fields
from cloudenv.tasks.schema import MAX_CALLS, MAX_NODES, Task
from cloudenv.tasks.setup.stack import make

_RUBRIC = "medium"


class Capture(NamedTuple):
    task: Task  # with no `draw` if no fault could be found for it
    inventory: Inventory
    wiring: Wiring
    secrets: Sequence[str]  # where each replaced secret was found
    notes: Sequence[str]  # on how the task differs from what the command built


def capture(id: str, steps: Sequence[Step], progress: Callable[[], None] = lambda: None) -> Capture:
    """`steps` are those of an episode on an empty account. `progress` is called for each fault that is tried."""
    calls, notes = recording.calls_in(steps)
    calls, replaced = secrets.without_secrets(calls)
    built = pruned(replayed(calls))
    if not any(each.listed for each in built.account.inventory) and not built.specs:
        raise CloudEnvError(
            "The command built nothing: none of its calls made a resource that is still there."
        )
    notes += [
        f"{each.operation} is left out, since it fails when made again: {why}" for each, why in built.failed
    ]
    pushes = list(pushes_for(built.account.inventory))
    for each in pushes:
        make(built.account, each, {})
        notes.append(
            "{repositoryName}:{imageTag} was not pushed, so it is a stand-in.".format(**each.payload)
        )
    _require_room(len(stack := [*built.specs, *pushes]), MAX_CALLS, "calls")
    bare = Task.model_validate(_heading(id) | {"stack": stack})
    wiring = wiring_of(built.account, bare)
    _require_room(len(wiring.connections), MAX_NODES, "connections")
    # About as many steps as a generated repair has.
    content = {"connections": wiring.connections, "max_steps": 40 + 4 * len(wiring.connections)}
    task = revalidated(bare, content | {"stack": [*bare.stack, *wiring.more_calls]})
    draw = vetting.draw_for(task, progress) if wiring.connections else None
    return Capture(revalidated(task, {"draw": draw}), built.account.inventory, wiring, replaced, notes)


def _heading(id: str) -> Json:
    return {
        "format": 2,
        "id": id,
        "difficulty": "medium",
        "rubric": _RUBRIC,
        **rubric_fields(_RUBRIC),
        "objective": f"Events are not getting all the way through {id}. Find out why, and repair it.",
    }


def _require_room(number: int, most: int, what: str) -> None:
    if number > most:
        raise CloudEnvError(
            f"The stack takes {number:,} {what}, and a task has {most:,} at most. Capture a part of it."
        )
