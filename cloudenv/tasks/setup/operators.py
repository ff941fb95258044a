"""Hands a task over to its operator, who must be able to solve it."""

from collections.abc import Sequence

from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.json_calls import make_agents_call
from cloudenv.errors import TaskError
from cloudenv.models import Json


def within_reach(account: Account, mends: Sequence[Json], *, has_a_solution: bool) -> list[Json]:
    """The mends, each made as the operator or else as a role that it may assume. They are tried in `account`.

    If neither may make a mend, it is left out, and the task's own solution must do without it.
    """
    account.delivers = False
    actions = []
    for mend in mends:
        try:
            actions.append(_made(account, mend))
        except AwsError as error:
            if not has_a_solution:
                raise TaskError(f"operator: it cannot undo the task's faults. {error.message}") from None
    return actions


def _made(account: Account, mend: Json) -> Json:
    refusals = []
    for arn in (None, *(role.arn for role in account.inventory.of_kind("iam"))):
        try:
            make_agents_call(account, **mend, principal_arn=arn)
        except AwsError as error:
            refusals.append(error)
        else:
            return {**mend, "principal_arn": arn} if arn else mend
    raise refusals[0]
