"""Tables and their streams."""

from collections.abc import Iterator
from typing import Any

from moto.dynamodb.models import DynamoDBBackend
from moto.dynamodb.models.dynamo_type import DynamoType
from moto.dynamodb.models.table import StreamShard

from cloudenv.aws import outbox, policies
from cloudenv.aws.account import Account
from cloudenv.aws.emulator.world import override
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import node_id
from cloudenv.aws.rules import Call, before
from cloudenv.aws.services import reads
from cloudenv.models import Json


@reads(DynamoDBBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for name, table in backend.tables.items():
        policy = backend.resource_policies.get(table.table_arn)
        encryption = table.sse_specification or {}
        streaming = table.stream_specification.get("StreamEnabled")
        provisioned = table.billing_mode != "PAY_PER_REQUEST"
        throughputs = [table.throughput, *(index.throughput or {} for index in table.global_indexes)]
        reads, writes = (
            sum(each.get(f"{kind}CapacityUnits", 0) for each in throughputs) * provisioned
            for kind in ("Read", "Write")
        )
        config = {
            "policy": document(policy and policy.policy_doc),
            "key": encryption.get("KMSMasterKeyId") if encryption.get("Enabled") else None,
            "key_attributes": table.table_key_attrs,
            "stream": f"{table.table_arn}/stream/{table.latest_stream_label}" if streaming else None,
            "billing_mode": table.billing_mode,
            "read_capacity": reads,
            "write_capacity": writes,
            "deletion_protection": table.deletion_protection_enabled,
            "tags": {tag["Key"]: tag["Value"] for tag in table.tags},
        }
        cost = account.prices.table(region, reads, writes)
        yield Resource(
            node_id("dynamodb", name, region), "dynamodb", name, table.table_arn, region, config, cost
        )


def holds(account: Account, table_name: str, row: Json) -> bool:
    """Whether the table still has the row, with at least the attributes that it had."""
    table = account.backend(DynamoDBBackend).tables.get(table_name)
    if table is None or table.range_key_attr or table.hash_key_attr not in row:
        return False
    stored = table.items.get(DynamoType(row[table.hash_key_attr]))
    return bool(stored) and row.items() <= stored.to_json()["Attributes"].items()


def stream_records(account: Account, table: Resource) -> dict[str, list[Any]]:
    """The stream's records by shard. `as_event` turns one into what a function receives."""
    shard = account.backend(DynamoDBBackend, table.region).tables[table.name].stream_shard
    return {shard.id: shard.items} if shard else {}


def as_event(record: Any) -> Json:
    event: Json = record.to_json()
    return event


@before("dynamodb", "PutResourcePolicy")
def _check_policy(call: Call) -> None:
    policies.for_resource(call, call.params["Policy"], "ValidationException", 20_480)


@override(StreamShard, "add")
def _emit(original: Any, self: Any, old: Any, new: Any) -> None:
    original(self, old, new)
    outbox.emit(self.table.table_arn, {})
