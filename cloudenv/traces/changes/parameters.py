"""What changed when settings that were accepted and ignored began to work, or to be refused."""

from contextlib import suppress

from cloudenv.aws import listings, treatments
from cloudenv.aws.catalog import find_operation
from cloudenv.aws.errors import AwsError
from cloudenv.traces.changes.change import OUTCOME, RESULT, Change, ComparedStep, in_result, outcome_of
from cloudenv.traces.changes.conditions import after


def _asks_for(step: ComparedStep, *kinds: str) -> bool:
    action = step.action or {}
    with suppress(AwsError):
        operation = find_operation(action.get("service", ""), action.get("operation", ""))
        return any(
            each.is_asked_for(action.get("payload") or {}) for each in treatments.entries(operation, *kinds)
        )
    return False


def _is_cut_short(step: ComparedStep) -> bool:
    """Only then does the replay have a token for the next page."""
    result = outcome_of(step.ours, "result") or {}
    return any(listings.is_our_token(each) for each in result.values())


PARAMETER_CHANGES = (
    Change(
        5,
        "A listing now obeys its limit and its filters.",
        (RESULT,),
        when=lambda step: _is_cut_short(step) or _asks_for(step, "selects"),
    ),
    Change(
        5,
        "A parameter that was ignored is now refused.",
        OUTCOME,
        when=lambda step: _asks_for(step, "refused"),
    ),
    Change(
        5,
        "A bucket's objects are now replicated.",
        (RESULT,),
        "s3 (List|Head|Get)Object.*",
        after("PutBucketReplication"),
    ),
    Change(
        5,
        "A query that is not run now fails.",
        in_result("QueryExecution.Status"),
        "athena GetQueryExecution",
    ),
)
