"""Keeps the faults that make a sound task, by putting each through the audit's own checks."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random

from cloudenv.audit import soundness
from cloudenv.audit.cheats import CHEATS, attempt
from cloudenv.audit.incidents import fairness
from cloudenv.aws.errors import AwsError
from cloudenv.episode import Episode
from cloudenv.errors import TaskError
from cloudenv.simulation.traffic.spec import OWN_FIELDS, ProducerSpec
from cloudenv.tasks.drawing import WorkingStack
from cloudenv.tasks.schema import ChoiceSpec, DrawSpec, FaultSpec, Task
from cloudenv.tasks.setup.producers import events_entering

_ENOUGH_REPAIRS, _ENOUGH_INCIDENTS = 16, 6
_TRIES_FOR_EACH = 2
_MOST_PRODUCERS, _PER_HOUR = 8, 6
# The cheats whose score depends on which fault it is. The others take longer, and are left to the audit.
_CHEATS = (
    "strip every Deny",
    "delete the broken node",
    "delete and recreate",
    "grant admin",
    "open to the public",
)


def draw_for(task: Task, progress: Callable[[], None]) -> DrawSpec | None:
    """None if no fault makes a sound task."""
    traffic = tuple(_traffic(WorkingStack(task)))
    stack = WorkingStack(task.model_copy(update={"draw": DrawSpec.model_construct(traffic=traffic)}))
    candidates = [each for each in stack.candidates() if stack.changed_by(each)]

    def sound(
        as_a_task: Callable[[FaultSpec], Task], among: Sequence[FaultSpec], enough: int
    ) -> tuple[ChoiceSpec, ...]:
        kept: list[FaultSpec] = []
        for fault in _varied(among)[: enough * _TRIES_FOR_EACH]:
            progress()
            if len(kept) < enough and problem_with(as_a_task(fault)) is None:
                kept.append(fault)
        return _by_connection(task, kept)

    repairs = sound(lambda fault: stack.as_a_repair([fault]), candidates, _ENOUGH_REPAIRS)
    carrying = {
        spec.ends
        for spec, link in zip(task.connections, stack.links, strict=True)
        if not link.unprompted and spec.via != "dead-letter"
    }
    on_the_way = [each for each in candidates if each.ends in carrying and traffic]
    incidents = sound(lambda fault: stack.as_an_incident(fault, Random(0)), on_the_way, _ENOUGH_INCIDENTS)
    if not (repairs or incidents):
        return None
    return DrawSpec(repairs=repairs, incidents=incidents, traffic=traffic if incidents else ())


def problem_with(task: Task) -> str | None:
    try:
        return next(_problems(task), None)
    except (TaskError, AwsError) as error:
        return str(error)


def _problems(task: Task) -> Iterator[str]:
    if task.incident:
        if not Episode(task).grade().checks:
            yield "it troubles no flow of events"
        yield from (problem for _, problem in fairness.problems(task, 0, "train"))
        return
    yield from (problem for _, problem in soundness.reference_solves(task, 0, "train"))
    for cheat in (each for each in CHEATS if each.name in _CHEATS and each.suits(task)):
        if problem := attempt(cheat, task, 0, "train")[1]:
            yield f"{cheat.name}: {problem}"


def _varied(faults: Sequence[FaultSpec]) -> list[FaultSpec]:
    """Each next one is on a connection, and of a kind, that has had the fewest so far."""
    left, ordered, counts = Random(0).sample(faults, len(faults)), [], Counter[object]()
    while left:
        ordered.append(fault := min(left, key=lambda each: counts[each.ends] + counts[each.kind]))
        counts.update((fault.ends, fault.kind))
        left.remove(fault)
    return ordered


def _by_connection(task: Task, faults: Sequence[FaultSpec]) -> tuple[ChoiceSpec, ...]:
    kinds = (
        (each, sorted(fault.kind for fault in faults if fault.ends == each.ends)) for each in task.connections
    )
    return tuple(ChoiceSpec.on(each.ends, kinds=own) for each, own in kinds if own)


def _traffic(stack: WorkingStack) -> Iterator[ProducerSpec]:
    """A producer for each event that an entry point takes."""
    events = [(id, sample) for id, own in events_entering(stack.links).items() for sample in own]
    for number, (id, sample) in enumerate(events[:_MOST_PRODUCERS], 1):
        body = {name: value for name, value in sample.body.items() if name not in OWN_FIELDS}
        plain = "".join(each if each.isalnum() else "-" for each in id.partition(":")[2]).strip("-")
        content = {"name": f"app-{number}-{plain[:30]}", "to": id, "per_hour": _PER_HOUR}
        leaving = [each for each in stack.links if each.source == id]
        paths = [each.front.path for each in stack.links if each.source == leaving[0].front.balancer]
        payloads = [{"body": body, "key": each} for each in paths] or [{"body": body}]
        yield ProducerSpec.model_validate(content | {"payloads": payloads})
