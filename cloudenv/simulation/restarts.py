"""A stopped database starts again by itself after seven days, as botocore's model of StopDBInstance says."""

from contextlib import suppress

from cloudenv.aws.account import Account, Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.models import Json

hooks = Hooks()

_LONGEST_STOP = 7 * 86_400


class _Stops:
    def __init__(self, region: str, account_id: str) -> None:
        self.latest: dict[tuple[str, str], float] = {}  # by kind and name


@hooks.after("rds", "StopDBInstance", "StopDBCluster")
def _schedule(call: Call, result: Json) -> None:
    """A database that a fault stops stays stopped, or waiting would mend it."""
    account, kind = call.account, call.operation.name.removeprefix("Stop")
    if account.delivers:
        name = result[kind][f"{kind}Identifier"]
        account.backend(_Stops, call.region).latest[kind, name] = account.now
        which = {"kind": kind, "name": name, "region": call.region, "stopped": account.now}
        account.clock.schedule("restart database", which, _LONGEST_STOP)


@hooks.handles("restart database")
def _restart(account: Account, kind: str, name: str, region: str, stopped: float) -> None:
    if account.backend(_Stops, region).latest[kind, name] == stopped:
        with suppress(AwsError):  # it has been started or deleted
            account.call("rds", f"Start{kind}", {f"{kind}Identifier": name}, region=region)
