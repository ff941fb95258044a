"""Tables and their streams."""

import json
from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Any

from moto.dynamodb.models import DynamoDBBackend
from moto.dynamodb.models.table import StreamShard

from cloudenv.aws import outbox, policies, references
from cloudenv.aws.account import Account, Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.services.dynamodb.streaming import image_of, send_change, streams_of
from cloudenv.aws.services.dynamodb.tables import invalid, table_of, unsupported
from cloudenv.aws.settings import compact
from cloudenv.aws.stores import Store, StoredItem
from cloudenv.aws.timers import DAY, set_timer, sweep_after
from cloudenv.models import Json
from cloudenv.resources.resource import Resource, document
from cloudenv.resources.stores import DynamoTable, DynamoTableConfig

hooks = Hooks()
patches = Patches()

_SWEEP = "dynamodb expiry"
_LONGEST_EXPIRED = 5 * 365 * DAY  # the guide's "Time to live" leaves older rows alone
_MOST_SWEPT = 1000  # in one event
_OF_GLOBAL_TABLES = "ReplicaUpdates", "GlobalTableWitnessUpdates", "GlobalTableSourceArn"
_SWEEPER = {"type": "Service", "principalId": "dynamodb.amazonaws.com"}

_TABLES = BackendEntries(hooks, DynamoDBBackend, "tables", "dynamodb")
_TABLES.changed_by(
    "dynamodb",
    "CreateTable DeleteTable UpdateTable TagResource UntagResource PutResourcePolicy DeleteResourcePolicy "
    "UpdateTimeToLive UpdateContinuousBackups",
    field("TableName", "ResourceArn"),
)


@_TABLES.reads
def _read(account: Account, backend: Any, tables: Any) -> Iterator[DynamoTable]:
    region = backend.region_name
    for name, table in tables.items():
        policy = backend.resource_policies.get(table.table_arn)
        streaming = table.stream_specification.get("StreamEnabled")
        provisioned = table.billing_mode != "PAY_PER_REQUEST"
        throughputs = [table.throughput, *(index.throughput or {} for index in table.global_indexes)]
        reads, writes = (
            sum(each.get(f"{kind}CapacityUnits", 0) for each in throughputs) * provisioned
            for kind in ("Read", "Write")
        )
        config: DynamoTableConfig = {
            "policy": document(policy and policy.policy_doc),
            "key": _key_of(table),
            "key_attributes": table.table_key_attrs,
            "stream": f"{table.table_arn}/stream/{table.latest_stream_label}" if streaming else None,
            "billing_mode": table.billing_mode,
            "read_capacity": reads,
            "write_capacity": writes,
            "deletion_protection": table.deletion_protection_enabled,
            "tags": {tag["Key"]: tag["Value"] for tag in table.tags},
            "settings": compact(
                expires_by=table.ttl["TimeToLiveStatus"] == "ENABLED" and table.ttl["AttributeName"],
                recovery=table.continuous_backups["PointInTimeRecoveryDescription"][
                    "PointInTimeRecoveryStatus"
                ]
                == "ENABLED",
                indexes=" ".join(index.name for index in table.global_indexes),
                table_class=getattr(table, "table_class", None),
                stream_view=table.stream_specification.get("StreamViewType"),
            ),
        }
        if streams := streams_of(table):
            config["settings"]["streams_to"] = " ".join(streams)
        cost = account.prices.table(region, reads, writes)
        yield Resource(
            node_id("dynamodb", name, region), "dynamodb", name, table.table_arn, region, config, cost
        )


class _Rows:
    """A table's rows by their keys, which costs nothing for those that are not asked for."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for first, held in self._table.items.items():
            yield from ((first, second) for second in held) if self._table.range_key_attr else [(first,)]

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, keys: Any) -> bool:
        return self.get(keys) is not None

    def get(self, keys: tuple[Any, ...]) -> Any:
        held = self._table.items.get(keys[0])
        if len(keys) != 1 + bool(self._table.range_key_attr):
            return None
        return held.get(keys[1]) if held and keys[1:] else held or None


@hooks.stores(DynamoDBBackend)
def _tables(account: Account, backend: Any) -> Iterator[Store]:
    region = backend.region_name
    for name, table in backend.tables.items():
        yield Store(node_id("dynamodb", name, region), _Rows(table), partial(_row, account, table))
    for arn, backup in backend.backups.items():
        id = node_id("dynamodb-backup", backup.name, region)
        yield Store(f"{id}/{arn.rpartition('/')[2]}", ("",), partial(_backup, backup.table))


def _backup(table: Any, place: str) -> list[StoredItem]:
    rows = [_plain_row(each.attrs) for each in table.all_items()]
    return [StoredItem(json.dumps([table.name, rows], sort_keys=True).encode(), key=_key_of(table))]


def _row(account: Account, table: Any, keys: tuple[Any, ...]) -> list[StoredItem]:
    row = _Rows(table).get(keys)
    content = json.dumps(_plain_row(row.attrs), sort_keys=True).encode()
    return [StoredItem(content, sweep_after(account, _expiry(account, table, row)), _key_of(table))]


def _plain_row(attributes: Json) -> Json:
    return {name: _plain(value) for name, value in attributes.items()}


def _plain(value: Any) -> Any:
    if value.is_map():
        return _plain_row(value.value)
    if value.is_list():
        return list(map(_plain, value.value))
    return sorted(map(str, value.value)) if value.is_set() else str(value.value)


def _key_of(table: Any) -> str | None:
    encryption = table.sse_specification or {}
    return encryption.get("KMSMasterKeyId") if encryption.get("Enabled") else None


def _expiry(account: Account, table: Any, row: Any) -> float:
    value = table.ttl["TimeToLiveStatus"] == "ENABLED" and row.attrs.get(table.ttl["AttributeName"])
    time = float(value.value) if value and value.is_number() else inf
    return time if time > account.now - _LONGEST_EXPIRED else inf


@hooks.after("dynamodb", "UpdateTimeToLive")
def _start_expiring(call: Call, result: Json) -> None:
    table, account = table_of(call), call.account
    set_timer(account, table, _SWEEP, sweep_after(account), region=call.region, name=table.name)


@hooks.handles(_SWEEP)
def _sweep(account: Account, region: str, name: str) -> None:
    table = account.backend(DynamoDBBackend, region).tables.get(name)
    if table is None or table.ttl["TimeToLiveStatus"] != "ENABLED":
        return
    rows = _Rows(table)
    charge(2 * len(table.items))
    expired = [keys for keys in rows if _expiry(account, table, rows.get(keys)) <= account.now]
    for keys in expired[:_MOST_SWEPT]:
        row, table.written_at = table.delete_item(keys[0], keys[1] if keys[1:] else None), account.now
        if streams_of(table):
            send_change(account, table, image_of(row), None, by=dict(_SWEEPER))
        if table.stream_shard:
            table.stream_shard.items[-1].record["userIdentity"] = dict(_SWEEPER)
    due = account.now if expired[_MOST_SWEPT:] else sweep_after(account)
    set_timer(account, table, _SWEEP, due, region=region, name=name)


def stream_records(account: Account, table: DynamoTable) -> dict[str, list[Any]]:
    """The stream's records by shard. `as_event` turns one into what a function receives."""
    shard = account.backend(DynamoDBBackend, table.region).tables[table.name].stream_shard
    return {shard.id: shard.items} if shard else {}


def arrival_of(record: Any) -> outbox.Arrival:
    arrival: outbox.Arrival = record.arrival
    return arrival


def as_event(record: Any) -> Json:
    event: Json = record.to_json()
    return event


@hooks.before("dynamodb", "PutResourcePolicy")
def _check_policy(call: Call) -> None:
    policies.for_resource(call, call.params["Policy"], "ValidationException", 20_480)


@hooks.before("dynamodb", "DescribeTimeToLive")
def _require_table(call: Call) -> None:
    table_of(call)


@hooks.before("dynamodb", "UpdateTimeToLive")
def _require_a_switch(call: Call) -> None:
    ttl, asked = table_of(call).ttl, call.params["TimeToLiveSpecification"]
    is_on = ttl["TimeToLiveStatus"] == "ENABLED"
    if is_on and asked["AttributeName"] != ttl["AttributeName"]:
        raise invalid(f"TimeToLive is active on a different AttributeName: {ttl['AttributeName']}.")
    if is_on == asked["Enabled"] and call.account.delivers:
        raise invalid(f"TimeToLive is already {'enabled' if is_on else 'disabled'}.")


@hooks.before("dynamodb", "UpdateItem")
def _default_to_no_updates(call: Call) -> None:
    """With nothing to update, AWS creates the item from its key, and moto fails."""
    if not {"UpdateExpression", "ConditionExpression"} & call.params.keys():
        call.params.setdefault("AttributeUpdates", {})


@hooks.before("dynamodb", "CreateTable", "UpdateTable")
def _check_settings(call: Call) -> None:
    name = call.params.get("TableName", "").rpartition(":table/")[2]
    require_pattern("TableName", name, r"[\w.-]{3,255}", "ValidationException")
    references.require_key(
        call, call.params.get("SSESpecification", {}).get("KMSMasterKeyId"), "ValidationException"
    )
    for setting in filter(call.params.get, _OF_GLOBAL_TABLES):
        raise unsupported(setting)
    stream = call.params.get("StreamSpecification")
    if stream and stream["StreamEnabled"] != ("StreamViewType" in stream):
        raise invalid("StreamViewType must be given exactly when StreamEnabled is true.")


@hooks.before("dynamodb", "UpdateTable")
def _check_update(call: Call) -> None:
    params, table = call.params, table_of(call)
    if params.keys() == {"TableName"}:
        raise invalid("At least one setting of the table must be given.")
    was_on_demand = table.billing_mode == "PAY_PER_REQUEST"
    on_demand = params.get("BillingMode", table.billing_mode) == "PAY_PER_REQUEST"
    if on_demand and "ProvisionedThroughput" in params:
        raise invalid("ProvisionedThroughput cannot be specified when BillingMode is PAY_PER_REQUEST.")
    if was_on_demand and not on_demand and "ProvisionedThroughput" not in params:
        raise invalid("ProvisionedThroughput must be specified when BillingMode is PROVISIONED.")
    if stream := params.get("StreamSpecification"):
        if stream["StreamEnabled"] == table.stream_specification["StreamEnabled"]:
            raise invalid(f"Table already has {'an' if stream['StreamEnabled'] else 'no'} enabled stream.")
        table.latest_stream_label = table.stream_shard = None  # or moto would never switch one on again
    if encryption := params.get("SSESpecification"):  # moto ignores it on update
        default = {"SSEType": "KMS", "KMSMasterKeyId": "alias/aws/dynamodb"}
        table.sse_specification = default | encryption if encryption.get("Enabled") else None


@hooks.after("dynamodb", "CreateTable", "UpdateTable", "DescribeTable")
def _keep_table_class(call: Call, result: Json) -> None:
    """moto has no place for it."""
    table = table_of(call)
    table.table_class = call.params.get("TableClass") or getattr(table, "table_class", None)
    if table.table_class:
        description = result.get("Table") or result["TableDescription"]
        description["TableClassSummary"] = {"TableClass": table.table_class}


@hooks.after("dynamodb", "CreateTable")
def _attach_policy(call: Call, result: Json) -> None:
    if "ResourcePolicy" in call.params:
        request = {"ResourceArn": table_of(call).table_arn, "Policy": call.params["ResourcePolicy"]}
        call.account.call("dynamodb", "PutResourcePolicy", request, region=call.region, caller=call.caller)


@hooks.after("dynamodb", "DeleteTable")
def _drop_policy(call: Call, result: Json) -> None:
    """moto would hand it on to the next table of that name."""
    backend = call.account.backend(DynamoDBBackend, call.region)
    backend.resource_policies.pop(result["TableDescription"]["TableArn"], None)


def _inserts_the_same_row(earlier: Any, later: Any) -> bool:
    keys = [each.record["dynamodb"]["Keys"] for each in (earlier, later)]
    return earlier.record["eventName"] == "INSERT" and bool(keys[0] == keys[1])


@patches.override(StreamShard, "add")
def _emit(original: Any, self: Any, old: Any, new: Any) -> None:
    """We own the delivery of a stream's records, and its pollers must hear of each. moto would also record a
    write that changes nothing, and an UpdateItem that makes a row twice."""
    if old and new and old.attrs == new.attrs:
        return
    original(self, old, new)
    if old is None and len(self.items) > 1 and _inserts_the_same_row(*self.items[-2:]):
        del self.items[-2:]
        original(self, old, new)
    self.items[-1].record["awsRegion"] = self.table.region_name
    self.items[-1].arrival = outbox.arrival_in(self.table.table_arn)
