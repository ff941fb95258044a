"""Puts a call in the account's history, where CloudTrail finds it."""

from cloudenv.aws import access, payloads
from cloudenv.aws.account import Account
from cloudenv.aws.call_history import CallHistory, is_management, kept_message, pack
from cloudenv.aws.catalog import Effect, Operation, find_operation
from cloudenv.aws.emulator.world import current
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.iam import Principal
from cloudenv.models import Json

# A client would have refused these, so AWS would never have seen the call.
_NEVER_SENT = ("ParamValidationError", "InvalidRegion")
_GLOBAL = ("iam", "route53", "ce")
_NOTHING = pack(None)


class _InTransactions:
    """Calls that are part of a transaction are kept in a backend, to be undone and made again with it."""

    def __init__(self, region: str, account_id: str) -> None:
        self.history = CallHistory()


def recorded_call(
    account: Account,
    service: str,
    operation: str,
    payload: Json | None = None,
    *,
    region: str = DEFAULT_REGION,
    caller: Principal = access.ROOT,
    invoked_by: str = "",
) -> Json:
    """`Account.call`, on the record and with JSON for a result. `invoked_by` is a service that acts for the caller."""
    found = find_operation(service, operation)
    try:
        result: Json = payloads.plain(account.call(service, operation, payload, region=region, caller=caller))
    except AwsError as error:
        record(account, found, payload, region, caller, error, invoked_by)
        raise
    record(account, found, payload, region, caller, result, invoked_by)
    return result


def record(
    account: Account,
    operation: Operation,
    payload: Json | None,
    region: str,
    caller: Principal,
    outcome: Json | AwsError,
    invoked_by: str = "",
) -> None:
    error = (outcome.code, outcome.message) if isinstance(outcome, AwsError) else None
    if not is_management(operation) or (error and error[0] in _NEVER_SENT):
        return
    holder_arn = holder_id = key = ""
    if holder := access.holder_of(account.inventory, caller):
        holder_arn, holder_id = holder.arn, holder.config["unique_id"]
        for each, status in holder.config.get("access_keys", {}).items():  # type: ignore[attr-defined]
            key = each if status == "Active" else key
    fields = (
        account.now,
        operation.service,
        operation.name,
        DEFAULT_REGION if operation.service in _GLOBAL else region,
        caller.arn or caller.name,
        holder_arn,
        holder_id,
        key,
        invoked_by,
        error and (str(error[0]), kept_message(str(error[1]))),
        pack(payload),
        _NOTHING if error or operation.effect is Effect.READ else pack(outcome),
    )
    if current.get():
        kept = account.backend(_InTransactions)
        kept.history = kept.history.plus(*fields)
    else:
        account.call_history = account.call_history.plus(*fields)


def histories(account: Account) -> tuple[CallHistory, CallHistory]:
    """The calls made within transactions, and the others. For use inside a transaction.

    Of two calls in the same second, the one in the first history came first, as timed events do.
    """
    has_any = account.has_backend(_InTransactions)
    return account.backend(_InTransactions).history if has_any else CallHistory(), account.call_history
