"""What a query or a scan must be given, and the older parameters that moto passes over."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import invalid, unsupported
from cloudenv.aws.fields import picked
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.dynamodb.tables import find_table
from cloudenv.models import Json

hooks = Hooks()

_OPERANDS = {"NULL": 0, "NOT_NULL": 0, "BETWEEN": 2}


@hooks.before("dynamodb", "Query", "Scan")
def _check(call: Call) -> None:
    params = call.params
    if call.operation.name == "Query" and not (
        params.get("KeyConditionExpression") or params.get("KeyConditions")
    ):
        raise invalid("Either the KeyConditions or KeyConditionExpression parameter must be specified.")
    filters = params.get("QueryFilter") or params.get("ScanFilter") or {}
    for condition in (*filters.values(), *params.get("KeyConditions", {}).values()):
        operator, values = condition["ComparisonOperator"], condition.get("AttributeValueList", ())
        expected = max(1, len(values)) if operator == "IN" else _OPERANDS.get(operator, 1)
        if len(values) != expected or any(len(each) != 1 for each in values):
            raise invalid(f"Invalid arguments for the {operator} ComparisonOperator.")
    if len(filters) > 1 and params.get("ConditionalOperator") == "OR":
        raise unsupported("A ConditionalOperator of OR, in place of a FilterExpression,")
    if "ExclusiveStartKey" in params and (table := find_table(call, params["TableName"])):
        start = params["ExclusiveStartKey"]
        types = {each["AttributeName"]: each["AttributeType"] for each in table.attr}
        is_typed = all(list(value) == [types.get(name)] for name, value in start.items())
        if not (is_typed and start.keys() >= set(table.table_key_attrs)):
            raise invalid("The provided starting key is invalid: it does not match the schema.")


@hooks.after("dynamodb", "Query", "Scan")
def _keep_wanted_attributes(call: Call, result: Json) -> None:
    if (names := call.params.get("AttributesToGet")) and "Items" in result:
        result["Items"] = [picked(item, names) for item in result["Items"]]
