"""A table's rows as stored data, and their time to live."""

import json
from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Any

from moto.dynamodb.models import DynamoDBBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.services.dynamodb.streaming import image_of, send_change, streams_of
from cloudenv.aws.services.dynamodb.tables import key_of, table_of
from cloudenv.aws.stores import Store, StoredItem
from cloudenv.aws.timers import DAY, set_timer, sweep_after
from cloudenv.models import Json

hooks = Hooks()

_SWEEP = "dynamodb expiry"
_LONGEST_EXPIRED = 5 * 365 * DAY  # the guide's "Time to live" leaves older rows alone
_MOST_SWEPT = 1000  # in one event
_SWEEPER = {"type": "Service", "principalId": "dynamodb.amazonaws.com"}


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
    return [StoredItem(json.dumps([table.name, rows], sort_keys=True).encode(), key=key_of(table))]


def _row(account: Account, table: Any, keys: tuple[Any, ...]) -> list[StoredItem]:
    row = _Rows(table).get(keys)
    content = json.dumps(_plain_row(row.attrs), sort_keys=True).encode()
    return [StoredItem(content, sweep_after(account, _expiry(account, table, row)), key_of(table))]


def _plain_row(attributes: Json) -> Json:
    return {name: _plain(value) for name, value in attributes.items()}


def _plain(value: Any) -> Any:
    if value.is_map():
        return _plain_row(value.value)
    if value.is_list():
        return list(map(_plain, value.value))
    return sorted(map(str, value.value)) if value.is_set() else str(value.value)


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


hooks.before("dynamodb", "DescribeTimeToLive")(table_of)


@hooks.before("dynamodb", "UpdateTimeToLive")
def _require_a_switch(call: Call) -> None:
    ttl, asked = table_of(call).ttl, call.params["TimeToLiveSpecification"]
    is_on = ttl["TimeToLiveStatus"] == "ENABLED"
    if is_on and asked["AttributeName"] != ttl["AttributeName"]:
        raise invalid(f"TimeToLive is active on a different AttributeName: {ttl['AttributeName']}.")
    if is_on == asked["Enabled"] and call.account.delivers:
        raise invalid(f"TimeToLive is already {'enabled' if is_on else 'disabled'}.")
