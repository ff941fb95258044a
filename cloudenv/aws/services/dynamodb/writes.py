"""Writing rows. A write is whole or not made at all, and is then streamed and counted."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

from cloudenv.aws.account import Call
from cloudenv.aws.errors import invalid
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.dynamodb.metrics import count_writes
from cloudenv.aws.services.dynamodb.streaming import image_of, send_change, streams_of
from cloudenv.aws.services.dynamodb.tables import rows_named
from cloudenv.aws.services.dynamodb.transactions import once_for_its_token
from cloudenv.models import Json

hooks = Hooks()


@hooks.before("dynamodb", "BatchWriteItem")
def _check_keys(call: Call) -> None:
    for table, request in (each for each in rows_named(call) if "Key" in each.request):
        schema = {table.hash_key_attr: [table.hash_key_type], table.range_key_attr: [table.range_key_type]}
        schema.pop(None, None)
        if {name: list(value) for name, value in request["Key"].items()} != schema:
            raise invalid("The provided key element does not match the schema")


@contextmanager
def _all_or_nothing(call: Call) -> Iterator[None]:
    """moto can fail with a part of an update written, and a transaction does not undo a refused UpdateItem."""
    rows = rows_named(call) if call.operation.name == "UpdateItem" else []
    before = [(row, deepcopy(row.held())) for row in rows]
    streams = [(shard.items, len(shard.items)) for row in rows if (shard := row.table.stream_shard)]
    try:
        yield
    except Exception:
        for row, old in before:
            row.restore(old)
        for records, length in streams:
            del records[length:]
        raise


@hooks.instead("dynamodb", "PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem")
def _write(call: Call) -> Json:
    before = [(row, row.size()) for row in rows_named(call)]
    streamed = [(row, image_of(row.held())) for row, _ in before if streams_of(row.table)]
    with _all_or_nothing(call):
        result = ask_moto(call)
    for row, old in streamed:
        send_change(call.account, row.table, old, image_of(row.held()))
    for row, _ in before:
        row.table.written_at = call.account.now
    count_writes(call, result, before)
    return result


@hooks.instead("dynamodb", "TransactWriteItems")
def _write_transaction(call: Call) -> Json:
    return once_for_its_token(call, _write)
