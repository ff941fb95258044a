"""Who an agent can be: its operator, and whoever that lets it become."""

from cloudenv.aws import access
from cloudenv.aws.account import Account
from cloudenv.aws.catalog import find_operation
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.operator import Operator, agents_session, in_the_agents_hands
from cloudenv.iam import Principal
from cloudenv.models import Json

_WHY_NOT = {
    "root": "that is the root",
    "user": "you have no active access key of this user's",
    "session": "you are not authorized to perform sts:AssumeRole on that role",
}


class _Keys:
    """The access keys that calls have returned to the agent, by whom they stand for."""

    def __init__(self, region: str, account_id: str) -> None:
        self.by_arn: dict[str, list[str]] = {}


def caller_for(account: Account, principal_arn: str | None) -> Principal:
    """Who makes the agent's call. Raises AwsError if the agent could not be that."""
    role = account.facts[Operator].role
    if role is None:
        return access.caller(account.inventory, principal_arn) if principal_arn else access.ROOT
    own = agents_session(role.name)
    if not principal_arn or principal_arn in (role.arn, own.arn):
        if _holds(account, own):
            return own
        if not principal_arn:
            message = f"The role {role.name} has been deleted, and your session with it."
            raise AwsError("InvalidClientTokenId", message, 403)
    wanted = access.caller(account.inventory, principal_arn)
    wanted = agents_session(wanted.name) if wanted.kind == "role" else in_the_agents_hands(wanted.arn)
    if _holds(account, wanted):
        return wanted
    if wanted.kind == "session":
        known = [own, *map(in_the_agents_hands, _keys(account))]
        if any(_holds(account, each) and _may_assume(account, each, wanted) for each in known):
            return wanted
    raise AwsError("AccessDenied", f"{own.arn} cannot act as {principal_arn}: {_WHY_NOT[wanted.kind]}.", 403)


def keep_keys(account: Account, result: Json) -> None:
    """Notes the access key in the result of one of the agent's calls, if there is one."""
    issued = result.get("Credentials") or result.get("AccessKey")
    if not issued or account.facts[Operator].role is None:
        return
    key = issued.get("AccessKeyId", "")
    if principal := _principal_of(account, key):
        arn = principal.arn
        account.atomically(lambda: account.backend(_Keys).by_arn.setdefault(arn, []).append(key))


def _holds(account: Account, principal: Principal) -> bool:
    """Whether the agent has working credentials for it."""
    was = account.facts[Operator].role
    if was and principal == agents_session(was.name):
        now = account.inventory.get(was.id)
        # A role that is made anew does not get its old sessions back.
        if now and now.config["unique_id"] == was.config["unique_id"]:
            return True
    return any(_principal_of(account, key) for key in reversed(_keys(account).get(principal.arn, ())))


def _keys(account: Account) -> dict[str, list[str]]:
    return account.inspect(lambda: account.backend(_Keys).by_arn if account.has_backend(_Keys) else {})


def _principal_of(account: Account, key: str) -> Principal | None:
    from cloudenv.aws.services import sts  # Services load on first use.

    return sts.principal_of(account, key)


def _may_assume(account: Account, caller: Principal, session: Principal) -> bool:
    role = access.holder_of(account.inventory, session)
    assert role is not None
    params = {"RoleArn": role.arn, "RoleSessionName": session.arn.rpartition("/")[2]}
    try:
        access.authorize(
            account.inventory,
            caller,
            find_operation("sts", "AssumeRole"),
            params,
            DEFAULT_REGION,
            account.now,
        )
    except AwsError:
        return False
    return True
