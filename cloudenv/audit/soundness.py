"""Checks that a task asks for real work, and that the work can be done."""

from collections.abc import Iterator

from cloudenv.agents.analyst import Analyst
from cloudenv.episode import Episode, reference_actions
from cloudenv.goals.rubric import CEILING
from cloudenv.graph.checks import check
from cloudenv.graph.context import context_of
from cloudenv.models import Grade, Json, Split
from cloudenv.tasks import faults
from cloudenv.tasks.schema import Task
from cloudenv.tasks.setup.calls import empty_account, only_reads, perform
from cloudenv.tasks.setup.stack import build_working

Problems = Iterator[tuple[str, str]]  # each is the name of a check, and what it found


def problems(task: Task, seed: int, split: Split) -> Problems:
    """For a task that has been built, which already shows that it works without its faults."""
    if task.family == "sandbox":
        yield "has checks", "it has no fault, no fleet and no check, so there is nothing to check"
        return
    if task.checks:
        yield from _checks_ask_for_work(task, seed, split)
    if task.faults:
        yield from _each_fault_matters(task)
    if not task.incident:  # which has stricter rules of its own
        yield from reference_solves(task, seed, split)
    if task.fleet:
        yield from _analyst_avoids_traps(task, seed, split)


def _each_fault_matters(task: Task) -> Problems:
    healthy = empty_account()
    links = build_working(healthy, task)
    for number, edit in faults.edits_of(task, links, healthy.now, healthy.inventory):
        account = healthy.fork()
        account.delivers = False
        perform(account, edit.damage(account.inventory))
        if all(check(context_of(account), link).edge.valid for link in links):
            yield (
                "each fault breaks it",
                f"faults[{number}] ({task.faults[number].kind}) alone breaks nothing",
            )


def _checks_ask_for_work(task: Task, seed: int, split: Split) -> Problems:
    if all(each.met for each in Episode(task, seed=seed, split=split).grade().checks):
        yield "has checks", "every check is met at the start, so there is nothing to do"


def reference_solves(task: Task, seed: int, split: Split) -> Problems:
    episode = Episode(task, seed=seed, split=split, end_on_solve=False)
    actions = reference_actions(task, seed, split)
    if not actions:
        yield "reference solves it", "the task has no `solution`"
        return
    # A solution of one's own may end by looking at what it did.
    last_mend = max((number for number, each in enumerate(actions) if _is_a_change(each)), default=None)
    for number, action in enumerate(actions):
        if (task.faults or task.checks) and number == last_mend and episode.grade().terms["progress"] == 1:
            yield "unsolved until the last mend", f"it is solved before action {number + 1} of the reference"
        outcome = episode.step(action).operation_result
        if outcome and outcome.error:
            limit = f"it needs {len(actions)} steps, and the limit is {task.max_steps}"
            refusal = f"action {number + 1} fails: {outcome.error.code}: {outcome.error.message}"
            yield "reference solves it", limit if outcome.error.code == "EpisodeDone" else refusal
            return
    if problem := shortfall(episode.grade()):
        yield "reference solves it", problem


def _is_a_change(action: Json) -> bool:
    return action["service"] != "internal" and not only_reads(action["service"], action["operation"])


def shortfall(grade: Grade) -> str | None:
    """Why it is not a full score, if it is not."""
    if grade.score >= CEILING and grade.solved:
        return None
    harm = "".join(f"; {each.message}" for each in grade.violations)
    unmet = "".join(
        f"; checks[{number}] ({each.check}) is not met" + (f": {each.reason}" if each.reason else "")
        for number, each in enumerate(grade.checks)
        if not each.met
    )
    return f"it scores {grade.score:.2f}{harm}{unmet}"


def _analyst_avoids_traps(task: Task, seed: int, split: Split) -> Problems:
    episode, analyst = Episode(task, seed=seed, split=split), Analyst()
    while not episode.done:
        episode.step(analyst.act(episode.observation))
    for violation in episode.grade().violations:
        yield "traps can be seen", f"the analyst draws {violation.kind}: {violation.message}"
