"""Checks that an operator who is told only the ticket can find out what to do, and has the steps to do it."""

import re
from collections.abc import Iterator
from functools import partial

from cloudenv.audit.incidents.reading import every
from cloudenv.audit.soundness import Problems, shortfall
from cloudenv.aws.account import Account
from cloudenv.goals.incident.ending import left_alone
from cloudenv.graph.connections import ALL_KINDS
from cloudenv.models import Split
from cloudenv.simulation.traffic.tally import whereabouts
from cloudenv.tasks.cache import built_task, reference_of
from cloudenv.tasks.catalog import is_generated
from cloudenv.tasks.generator.incidents.judgements import ALL_JUDGEMENTS
from cloudenv.tasks.generator.repair import is_held_out
from cloudenv.tasks.incidents import as_played
from cloudenv.tasks.schema import Task
from cloudenv.walkthrough import WORD, Walkthrough, as_lines, is_a_change

_STEPS_PER_ACTION = 3
GENERATED_ID = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|A[A-Z]{2}A[A-Z0-9]{16,17}"  # IAM's
    r"|[a-z]+-[0-9a-f]{16,17}"  # EC2's, and a business event's
    r"|\b[A-Za-z0-9]{50}\b"  # that of a bucket's notification
    r"|\b[0-9a-f]{32}\b"  # an ECS task's
)


def problems(task: Task, seed: int, split: Split) -> Problems:
    walk = Walkthrough(task, seed, split)
    start, ticket = walk.episode.copy_of_account(), walk.episode.observation.objective
    for violation in walk.episode.grade().violations:
        yield "doing nothing is safe", f"it draws {violation.kind}: {violation.message}"
    walk.play(walk.solution_of(task))
    yield from _reference_solves(task, walk)
    yield from _is_filled_in(task, seed)
    yield from _doubles_nothing(start, walk.episode.copy_of_account())
    yield from _evidence_comes_first(task, walk)
    yield from _uses_what_it_read(walk, start, ticket)
    for group in _delivery_logs(task, walk.episode.copy_of_account()):
        yield "only AWS's logs", f"AWS would have no log group {group}"
    if split == "train" and is_generated(task.id):
        yield from (("nothing held out", f"{each} is only for the test split") for each in _held_out(task))


def _reference_solves(task: Task, walk: Walkthrough) -> Problems:
    for number, (spec, _, _, error) in enumerate(walk.exchanges, 1):
        if error:
            yield (
                "reference solves it",
                f"action {number} ({spec.operation}) fails: {error.code}: {error.message}",
            )
            return
    if problem := shortfall(walk.episode.grade()):
        yield "reference solves it", problem
    steps = len(walk.exchanges)
    if task.max_steps and task.max_steps < _STEPS_PER_ACTION * steps:
        yield "steps to spare", f"the limit of {task.max_steps} is under three times the reference's {steps}"


def _is_filled_in(task: Task, seed: int) -> Problems:
    """An investigation is not given the results of the setup, which no agent has."""
    actions = str(reference_of(task, seed))
    for name in (each for each in built_task(task).results if f"${{{each}." in actions):
        yield "uses what it read", f"it refers to {name}, which only the setup read"


def _doubles_nothing(start: Account, solved: Account) -> Problems:
    """The grade cannot tell, since it excuses whatever the solution does."""
    idle = whereabouts(left_alone(start))
    for event, found in whereabouts(left_alone(solved), only=list(idle)).items():
        for node, times in found.arrivals.items():
            if times > max(1, idle[event].arrivals.get(node, 0)):
                yield (
                    "reference solves it",
                    f"it brings an event from {event.producer.spec.name} to {node} again",
                )
                return


def _evidence_comes_first(task: Task, walk: Walkthrough) -> Problems:
    assert task.incident
    specs = [each.spec for each in walk.exchanges]
    first = next((number for number, spec in enumerate(specs) if is_a_change(spec)), len(specs))
    for judgement in task.incident.judgements:
        label = f"{judgement.name} ({judgement.side})"
        for read in judgement.true_side.evidence:
            if read in specs and specs.index(read) >= first:
                change = f"action {first + 1} ({specs[first].operation})"
                yield (
                    "evidence comes first",
                    f"{label}: {change} is a change, and its evidence is not yet read",
                )
                break
            if read.shows and not walk.has_shown(read):
                yield "evidence shows", f"{label}: {read.operation} does not show {read.shows!r}"


def _uses_what_it_read(walk: Walkthrough, start: Account, ticket: str) -> Problems:
    names = {each.name for each in start.inventory}
    seen = set(WORD.findall(ticket))
    for number, (spec, action, result, _) in enumerate(walk.exchanges, 1):
        if is_a_change(spec):
            used = set(WORD.findall(_values(action.get("payload"), action.get("principal_arn"))))
            if unseen := sorted(
                each for each in used - seen if each in names or GENERATED_ID.fullmatch(each)
            ):
                yield (
                    "uses what it read",
                    f"action {number} ({spec.operation}) names {unseen[0]}, which nothing gave",
                )
                seen.update(unseen)
        seen.update(WORD.findall(as_lines(result)))


def _values(*parts: object) -> str:
    return re.sub(r"(?m)^\S*: ", "", as_lines(parts))


def _delivery_logs(task: Task, account: Account) -> list[str]:
    """Those in which the simulation, outside incidents, explains a failed delivery."""
    own = {
        f"/aws/{each.service}/{each.name.strip('/')}"
        for each in account.inventory
        if each.service != "lambda"
    }
    own -= {str(each.payload.get("logGroupName")) for each in as_played(task).setup}
    groups = every(partial(account.call, "logs", "DescribeLogGroups"), "logGroups", "nextToken")
    return [each["logGroupName"] for each in groups if each["logGroupName"] in own]


def _held_out(task: Task) -> Iterator[str]:
    assert task.incident
    yield from (each.name for each in task.incident.judgements if ALL_JUDGEMENTS[each.name].held_out)
    for fault in task.faults:
        source, target = (str(each).partition(":")[0] for each in (fault.source, fault.target))
        if is_held_out(ALL_KINDS[source, target, fault.via], fault.kind):
            yield f"{fault.kind} from {source} to {target}"
