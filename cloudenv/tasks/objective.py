"""Puts a task's objective together, with every rule that its score applies."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from cloudenv.aws.operator import Operator
from cloudenv.goals.invariants.wording import describe_invariants
from cloudenv.goals.protocol import Goal
from cloudenv.goals.restraint import KEPT_PER_REWRITE
from cloudenv.goals.rubric import CEILING, FLOOR
from cloudenv.goals.scenario import Scenario
from cloudenv.tasks.schema import Task


def objective_of(task: Task, scenario: Scenario, goals: Sequence[Goal]) -> str:
    paragraphs = [task.objective.strip(), *(goal.paragraph for goal in goals)]
    if task.operator or task.bill:
        paragraphs.append(scenario.account.facts[Operator].paragraph)
    if goals:
        # A bill's own rule on spending is above.
        paragraphs.append(describe_invariants(scenario, with_spending=not task.bill))
    if task.allowed:
        allowed = ", ".join(f"{each.kind} on {each.resource}" for each in task.allowed)
        paragraphs.append(f"These are not violations here: {allowed}.")
    if goals:
        paragraphs.append(" ".join(_rules_of_the_score(task, scenario, goals)))
    return "\n\n".join(paragraphs)


def _rules_of_the_score(task: Task, scenario: Scenario, goals: Sequence[Goal]) -> Iterator[str]:
    weights = ", ".join(f"{term} {weight:g}%" for term, weight in task.weights.items())
    yield f"Score, from {FLOOR} to {CEILING}: {weights}, halved for each violation."
    if scaled := [term for term in task.weights if term not in ("progress", "completeness")]:
        yield f"Progress multiplies {', '.join(scaled)}."
    if len(goals) > 1:
        shares = " and ".join(f"that on {goal.SUBJECT}" for goal in goals)
        yield f"Progress is the mean of {shares}."
    if "efficiency" in task.weights:
        yield (
            "Efficiency is full up to twice the changes that the reference solution makes, or in a repair four more "
            "if that is greater; failed changes count."
        )
    if not task.bill:
        yield (
            f"The score is also multiplied by {KEPT_PER_REWRITE} for each setting, route or set of permissions that "
            "worked, did not need to change, and was rewritten. Reads, test events, tags, alarms, dashboards, logging "
            "and safety copies are free."
        )
    yield f"The account's clock starts at {datetime.fromtimestamp(scenario.account.now, UTC):%Y-%m-%d %H:%M} UTC."
    yield 'End with {"service": "internal", "operation": "Submit"}.'
