"""The keys and the capacity that a table's indexes must have."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.dynamodb.tables import NOT_FOUND, ON_DEMAND, table_of
from cloudenv.models import Json

hooks = Hooks()

_MOST_GLOBAL, _MOST_LOCAL = 20, 5


@hooks.before("dynamodb", "CreateTable")
def _check_new_table(call: Call) -> None:
    params, keys = call.params, call.params.get("KeySchema", ())
    wide, local = (params.get(f"{kind}SecondaryIndexes", ()) for kind in ("Global", "Local"))
    if not keys or "AttributeDefinitions" not in params:
        raise invalid("A table needs a KeySchema and AttributeDefinitions.")
    if len(keys) <= 2 and [each["KeyType"] for each in keys] != ["HASH", "RANGE"][: len(keys)]:
        raise invalid("Invalid KeySchema: the first key must be HASH, and any second RANGE.")
    if len(wide) > _MOST_GLOBAL or len(local) > _MOST_LOCAL:
        raise invalid(f"A table has {_MOST_GLOBAL} global and {_MOST_LOCAL} local indexes at most.")
    if len({each["IndexName"] for each in (*wide, *local)}) < len(wide) + len(local):
        raise invalid("Two indexes have the same name.")
    for index in local:
        if len(keys) < 2 or len(index["KeySchema"]) != 2 or index["KeySchema"][0] != keys[0]:
            raise invalid(f"{index['IndexName']} and its table need the same hash key, and each a range key.")
    for index in (*wide, *local):
        _check_projection(index)
    for index in wide:
        _check_capacity(index, params.get("BillingMode") == ON_DEMAND)


def _check_projection(index: Json) -> None:
    projection = index["Projection"]
    if "NonKeyAttributes" in projection and projection.get("ProjectionType") != "INCLUDE":
        raise invalid(f"{index['IndexName']} has NonKeyAttributes, so its ProjectionType must be INCLUDE.")


def _check_capacity(index: Json, on_demand: bool) -> None:
    if on_demand == ("ProvisionedThroughput" in index):
        must = "cannot be specified for" if on_demand else "must be specified for"
        raise invalid(f"With this BillingMode, ProvisionedThroughput {must} index {index['IndexName']}.")


@hooks.before("dynamodb", "UpdateTable")
def _check_updates(call: Call) -> None:
    params, table = call.params, table_of(call)
    on_demand = params.get("BillingMode", table.billing_mode) == ON_DEMAND
    changes = [change for each in params.get("GlobalSecondaryIndexUpdates", ()) for change in each.items()]
    named = {index["IndexName"] for _, index in changes}
    held = {each.name: each for each in table.global_indexes}
    if len(named) < len(changes):
        raise invalid("One request may change an index only once.")
    if sum(verb != "Update" for verb, _ in changes) > 1:
        raise AwsError("LimitExceededException", "One request may create or delete only one index.")
    for verb, index in changes:
        if verb == "Create":
            _check_new_index(table, index, params.get("AttributeDefinitions", []), on_demand)
        elif index["IndexName"] not in held:
            raise AwsError(NOT_FOUND, f"Requested resource not found: Index: {index['IndexName']} not found")
        elif units := index.get("ProvisionedThroughput"):
            _check_capacity(index, on_demand)
            if units.items() <= held[index["IndexName"]].throughput.items():
                raise invalid(
                    f"The provisioned throughput for the index {index['IndexName']} will not change."
                )
    if table.billing_mode == ON_DEMAND and not on_demand and (left := held.keys() - named):
        raise invalid(f"ProvisionedThroughput must be specified for index {min(left)}.")
    # moto would put the definitions that are given in place of all the others.
    known = {each["AttributeName"]: each for each in (*params.get("AttributeDefinitions", ()), *table.attr)}
    gone = {index["IndexName"] for verb, index in changes if verb == "Delete"}
    schemas = [table.schema, *(each.schema for each in table.all_indexes() if each.name not in gone)]
    schemas += [index["KeySchema"] for verb, index in changes if verb == "Create"]
    if changes or "AttributeDefinitions" in params:
        used = {key["AttributeName"] for schema in schemas for key in schema}
        params["AttributeDefinitions"] = [known[name] for name in sorted(used)]


def _check_new_index(table: Any, index: Json, definitions: list[Json], on_demand: bool) -> None:
    if any(each.name == index["IndexName"] for each in table.all_indexes()):
        raise invalid(f"The table already has an index named {index['IndexName']}.")
    if len(table.global_indexes) >= _MOST_GLOBAL:
        raise AwsError("LimitExceededException", f"A table has {_MOST_GLOBAL} global indexes at most.")
    if {key["AttributeName"] for key in index["KeySchema"]} - {each["AttributeName"] for each in definitions}:
        raise invalid(f"AttributeDefinitions must have each key of the index {index['IndexName']}.")
    _check_projection(index)
    _check_capacity(index, on_demand)
