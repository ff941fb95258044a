"""How often a table's capacity may be lowered, or switched to on-demand."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.change_limits import count_change, try_again_at
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.dynamodb.tables import ON_DEMAND, drop_capacity, find_table, table_of
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_FREE_DECREASES, _HOUR = 4, 3600
_REFUSAL = "LimitExceededException"


def _decreases_today(table: Any, now: float) -> list[float]:
    return [time for time in vars(table).get("decreased_at", ()) if time // DAY == now // DAY]


@hooks.before("dynamodb", "UpdateTable")
def _limit_changes(call: Call) -> None:
    """Four decreases in a UTC day, and after those one whenever an hour has passed without any."""
    table, now, asked = table_of(call), call.account.now, call.params.get("ProvisionedThroughput", {})
    if table.billing_mode == ON_DEMAND:
        return
    if call.params.get("BillingMode") == ON_DEMAND:
        count_change(table, now, _REFUSAL, "Subscriber limit exceeded: a table can be switched to on-demand")
    elif asked and asked.items() <= table.throughput.items() and call.account.delivers:
        raise invalid("The provisioned throughput for the table will not change: it is what was asked for.")
    elif any(units < table.throughput.get(name, 0) for name, units in asked.items()):
        today = _decreases_today(table, now)
        if len(today) >= _FREE_DECREASES and now < today[-1] + _HOUR:
            cause = (
                f"Subscriber limit exceeded: provisioned throughput was decreased {len(today)} times today."
            )
            raise AwsError(_REFUSAL, f"{cause} {try_again_at(min(today[-1] + _HOUR, now - now % DAY + DAY))}")
        table.decreased_at = [*today, now]


@hooks.instead("dynamodb", "CreateTable", "UpdateTable")
def _keep_on_demand_settings(call: Call) -> Json:
    params, table = call.params, find_table(call, call.params["TableName"])
    was_on_demand = table and table.billing_mode == ON_DEMAND
    if table and params.get("BillingMode") == ON_DEMAND:
        drop_capacity(table)
    result, table = ask_moto(call), table_of(call)
    if table.billing_mode == ON_DEMAND and not was_on_demand:
        table.on_demand_since = call.account.now
    changes = (change for each in params.get("GlobalSecondaryIndexUpdates", ()) for change in each.values())
    of_indexes = {each["IndexName"]: each for each in (*params.get("GlobalSecondaryIndexes", ()), *changes)}
    _keep_maximum(table, table, params)
    for index in table.global_indexes:
        _keep_maximum(table, index, of_indexes.get(index.name, {}))
    return result


def _keep_maximum(table: Any, holder: Any, given: Json) -> None:
    """`holder` is the table or one of its indexes."""
    most = given.get("OnDemandThroughput")
    if table.billing_mode != ON_DEMAND:
        if most is not None:
            raise invalid("OnDemandThroughput cannot be specified when BillingMode is PROVISIONED.")
        vars(holder).pop("on_demand_throughput", None)
    elif most:
        holder.on_demand_throughput = vars(holder).get("on_demand_throughput", {}) | most


@hooks.after("dynamodb", "UpdateTable", "DescribeTable")
def _show_decreases(call: Call, result: Json) -> None:
    table = table_of(call)
    if times := vars(table).get("decreased_at"):
        (result.get("Table") or result["TableDescription"]).setdefault("ProvisionedThroughput", {}).update(
            NumberOfDecreasesToday=len(_decreases_today(table, call.account.now)),
            LastDecreaseDateTime=as_date(times[-1]),
        )
