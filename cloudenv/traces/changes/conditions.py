"""Which steps a change can have touched."""

import json
import re
from collections import Counter
from collections.abc import Callable

from cloudenv.aws.catalog import squash
from cloudenv.aws.change_limits import PER_DAY
from cloudenv.goals.rubric import CEILING
from cloudenv.models import Json
from cloudenv.traces.changes.change import ComparedStep, error_of, outcome_of

_LIMITED = {
    "ModifyVolume": "VolumeId",
    "ModifyDBInstance": "DBInstanceIdentifier",
    "UpdateTable": "TableName",
}
# The harm that every release has noticed.
_ALWAYS_FOUND = re.compile(r"^Data that (s3|sqs|dynamodb):.* was destroyed|was changed or deleted")


def a_matter_of_time(step: ComparedStep) -> bool:
    """Something in the account retries, and on each side the call succeeded or found nothing there."""
    return not step.services.isdisjoint({"lambda", "stepfunctions", "firehose", "sns", "events"}) and all(
        re.search("NoSuchKey|NotFound|404|ReceiptHandle|NotInflight", error_of(side, "code"))
        if outcome_of(side, "status") == "error"
        else not error_of(side, "code")
        for side in (step.recorded, step.ours)
    )


def refuses_a_search(step: ComparedStep) -> bool:
    """A pattern, query or token that used to be let through, or a query that was then never started."""
    return error_of(step.ours, "code").startswith(("InvalidParameter", "MalformedQuery", "ResourceNotFound"))


def has_a_metric_filter(step: ComparedStep) -> bool:
    return any("metricTransformations" in json.dumps(each) for each in step.changes_made)


def averages_or_lists_the_active(step: ComparedStep) -> bool:
    return bool(re.search(r"\bAVG\b|RecentlyActive", json.dumps(step.action)))


def uses(*services: str) -> Callable[[ComparedStep], bool]:
    return lambda step: not step.services.isdisjoint(services)


def has_improvised(step: ComparedStep) -> bool:
    return step.has_improvised()


def lacks_a_forwarded_permission(step: ComparedStep) -> bool:
    """Our call was denied for an action of another service than its own."""
    denied = re.search(
        r"not authorized to perform: (iam|lambda|s3|secretsmanager):", error_of(step.ours, "message")
    )
    return bool(denied and denied[1] != outcome_of(step.ours, "service"))


def is_part_way_through_a_repair(step: ComparedStep) -> bool:
    repairs = (
        each
        for state in (step.before, step.after)
        for each in state.assessments
        if not (each.fleet or each.checks)
    )
    is_partial = any(0 < each.progress < 1 for each in repairs)
    moved = (
        step.before.terms["progress"] != step.after.terms["progress"] or step.before.score != step.after.score
    )
    is_delta = step.ours["reward"] == step.after.score - step.before.score
    return is_partial and adds_up(step) and _overpaid(step) <= moved * (0.5 if is_delta else 0.15)


def was_judged_by_older_rules(step: ComparedStep) -> bool:
    """Only if the agent left the reference solution. The recording may pay more only where we now find fault."""
    recorded = step.recorded.get("violations")
    found_then = [each for each in step.after.violations if _ALWAYS_FOUND.search(each.message)]
    if not adds_up(step) or (isinstance(recorded, list) and len(recorded) < len(found_then)):
        return False
    states = (step.before, step.after)
    finds_fault = any(
        each.violations or each.terms["restraint"] < 1 or each.terms["progress"] < 1 for each in states
    )
    return (finds_fault or _overpaid(step) <= 0) and step.has_improvised()


def fails_as(reason: str) -> Callable[[ComparedStep], bool]:
    def when(step: ComparedStep) -> bool:
        return adds_up(step) and any(re.search(reason, each["reason"] or "") for each in step.connections())

    return when


def connects(source: str, target: str) -> Callable[[ComparedStep], bool]:
    return lambda step: any(
        each["source"].startswith(f"{source}:") and each["target"].startswith(f"{target}:")
        for each in step.connections()
    )


def left_a_speed_to_gp3(step: ComparedStep) -> bool:
    asked = (json.dumps(each) for each in step.changes_made)
    return any(
        re.search(r'"gp3(/\d+)?"', text) and not ("Iops" in text and "Throughput" in text) for text in asked
    )


def credits_a_reason_anew(step: ComparedStep) -> bool:
    """Only a `delta` reward shows the credit for a reason, which is worth a tenth of the score at most."""
    if not adds_up(step) or step.ours["reward"] != step.after.score - step.before.score:
        return False
    terms = step.after.terms
    is_short = terms.get("explanation", 1) < 1 and terms["progress"] > 0
    is_raised = terms.get("explanation", 0) > 0 > _overpaid(step)
    return (is_short or is_raised) and abs(_overpaid(step)) <= 0.1


def adds_up(step: ComparedStep) -> bool:
    """Whether the recorded verdict agrees with itself, as one with a single field edited seldom does."""
    reward, terms, solved = (step.recorded.get(name) for name in ("reward", "reward_terms", "solved"))
    if not isinstance(reward, int | float) or (solved and step.recorded.get("violations")):
        return False
    if step.recorded.get("violations") == [] and "grants too much" in str(
        step.recorded.get("current_pipeline_state")
    ):
        return False
    if reward >= CEILING and not (solved and step.recorded.get("done")):
        return False
    if isinstance(terms, dict):
        total = terms.get("total")
        if isinstance(total, int | float) and "valid_ratio" in terms:
            total = CEILING if solved and step.recorded.get("done") else min(CEILING, max(0.0, total))
        return reward == total
    # Blind, a step that is called solved or unsolved in error was paid otherwise too.
    is_paid_otherwise = reward != step.ours["reward"] or reward == 0
    return solved == step.ours["solved"] or is_paid_otherwise or _stayed_solved_through_unseen_harm(step)


def _stayed_solved_through_unseen_harm(step: ComparedStep) -> bool:
    """Solving is paid once, so after it a blind reward does not tell whether the step is still called solved."""
    harm = step.after.violations
    is_newly_found = bool(harm) and not any(_ALWAYS_FOUND.search(each.message) for each in harm)
    return step.was_solved and step.recorded.get("solved") is True and is_newly_found


def _overpaid(step: ComparedStep) -> float:
    return float(step.recorded["reward"] - step.ours["reward"])


def _calls_of(step: ComparedStep, *operations: str) -> list[Json]:
    """The episode's changes so far with one of those operations, in any spelling."""
    wanted = set(map(squash, operations))
    return [each for each in step.changes_made if squash(str(each.get("operation"))) in wanted]


def after(*operations: str) -> Callable[[ComparedStep], bool]:
    return lambda step: bool(_calls_of(step, *operations))


def has_used_up_a_day_of_changes(step: ComparedStep) -> bool:
    """Whether some volume, database or table has been modified so often that the next may be refused."""
    targets = Counter(
        (operation, str(payload.get(key)))
        for operation, key in _LIMITED.items()
        for each in _calls_of(step, operation)
        if isinstance(payload := each.get("payload"), dict)
    )
    return max(targets.values(), default=0) >= PER_DAY


def has_asked_for_impossible_speeds(step: ComparedStep) -> bool:
    return error_of(step.ours, "message").startswith("You can't specify")


def once_refused(pattern: str) -> Callable[[ComparedStep], bool]:
    """From the refused call on, since what it would have made is missing."""
    return lambda step: any(re.match(pattern, each) for each in step.errors)
