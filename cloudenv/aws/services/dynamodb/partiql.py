"""Runs PartiQL statements as the operations that they stand for."""

import base64
import json
import re
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.fields import picked, without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.payloads import plain
from cloudenv.aws.services.dynamodb.statements import ParsedStatement
from cloudenv.aws.services.dynamodb.tables import NOT_FOUND, find_table
from cloudenv.iam.operations.dynamodb import parts
from cloudenv.models import Json

hooks = Hooks()

_PLACEHOLDER = re.compile(r"#n\d+|:v\d+")
_ON_A_KEY = r"{0} (=|<|<=|>|>=) :v\d+|{0} BETWEEN :v\d+ AND :v\d+|begins_with\({0}, :v\d+\)"
_WRITES = {"INSERT": "Put", "UPDATE": "Update", "DELETE": "Delete", "EXISTS": "ConditionCheck"}
_FAILED, _ON_FAILURE = "ConditionalCheckFailed", "ReturnValuesOnConditionCheckFailure"
_COST = "ReturnConsumedCapacity"
_DUPLICATE = "Duplicate primary key exists in table"


def _read(asked: Json) -> ParsedStatement:
    statement = ParsedStatement(asked["Statement"], asked.get("Parameters", []))
    [(action, subject)] = parts("ExecuteStatement", {"Statement": asked["Statement"]})
    verb = statement.verb.replace("EXISTS", "SELECT").title()
    if (action, *subject.values()) != (f"PartiQL{verb}", statement.table, statement.index):
        raise invalid("Statement wasn't well formed: put the names in it between double quotes.")
    return statement


def _table(call: Call, statement: ParsedStatement) -> Any:
    if (table := find_table(call, statement.table)) is None:
        raise AwsError(NOT_FOUND, "Requested resource not found")
    return table


def _make(call: Call, operation: str, request: Json) -> Json:
    request = request | picked(call.params, [_COST])
    return call.account.call(
        "dynamodb", operation, request, region=call.region, caller=call.caller, authorized=True
    )


def _request(statement: ParsedStatement, **expressions: str) -> Json:
    """With only the names and values that these expressions use."""
    used = set(_PLACEHOLDER.findall(" ".join(expressions.values())))
    request = {
        "TableName": statement.table,
        "IndexName": statement.index,
        **expressions,
        "ExpressionAttributeNames": {each: name for name, each in statement.names.items() if each in used},
        "ExpressionAttributeValues": {name: each for name, each in statement.values.items() if name in used},
    }
    return without_empty(request)


def _term(statement: ParsedStatement, attribute: str, form: str = r"{0} = :v\d+") -> str:
    pattern = form.format(statement.placeholder(attribute))
    return next((each for each in statement.where.terms if re.fullmatch(pattern, each)), "")


def _key(statement: ParsedStatement, table: Any) -> Json:
    terms = {name: _term(statement, name) for name in table.table_key_attrs}
    if statement.index or not all(terms.values()):
        raise invalid("Where clause does not contain a mandatory equality on all key attributes")
    return {name: statement.values[term.rpartition(" ")[2]] for name, term in terms.items()}


def _write_request(call: Call, statement: ParsedStatement, asked: Json) -> Json:
    table = _table(call, statement)
    absent = f"attribute_not_exists({statement.placeholder(table.hash_key_attr)})"
    condition = statement.where.text
    if statement.verb == "INSERT":
        return _request(statement, ConditionExpression=absent) | {"Item": statement.item}
    if statement.verb == "DELETE":  # of an item that is not there, it succeeds
        condition = f"{absent} OR {condition}"
    request = _request(statement, ConditionExpression=condition, UpdateExpression=statement.update)
    return request | {"Key": _key(statement, table)} | picked(asked, [_ON_FAILURE])


def _write(call: Call, statement: ParsedStatement, asked: Json) -> Json:
    if statement.verb == "EXISTS":
        raise invalid("EXISTS can only be used in a transaction that writes.")
    request = _write_request(call, statement, asked) | {"ReturnValues": statement.returning}
    try:
        result = _make(call, f"{_WRITES[statement.verb]}Item", request)
    except AwsError as error:
        if statement.verb == "INSERT" and error.code.startswith(_FAILED):
            raise AwsError("DuplicateItemException", _DUPLICATE) from None
        raise
    items = [result["Attributes"]] if result.get("Attributes") else []
    return {"Items": items} | picked(result, ["ConsumedCapacity"])


def _select(call: Call, statement: ParsedStatement, asked: Json) -> Json:
    """It is a query if it can be, and otherwise a scan."""
    table = _table(call, statement)
    schemas = {"": table.schema} | {index.name: index.schema for index in table.all_indexes()}
    if statement.index not in schemas:
        raise invalid("The table does not have the specified index")
    first, *others = keys = [each["AttributeName"] for each in schemas[statement.index]]
    on_keys = [_term(statement, first), *(_term(statement, name, _ON_A_KEY) for name in others)]
    rest = " AND ".join(each for each in statement.where.terms if each not in on_keys)
    is_query = on_keys[0] and set(map(statement.placeholder, keys)).isdisjoint(_PLACEHOLDER.findall(rest))
    if statement.order and not (is_query and dict(statement.order).keys() <= set(keys)):
        raise invalid("ORDER BY takes key attributes, and needs an equality on the partition key.")
    if is_query:
        condition = " AND ".join(filter(None, on_keys))
        request = _request(statement, KeyConditionExpression=condition, FilterExpression=rest)
        request["ScanIndexForward"] = dict(statement.order).get(keys[-1], True)
    else:
        request = _request(statement, FilterExpression=statement.where.text)
    if "NextToken" in asked:
        request["ExclusiveStartKey"] = _place(asked["NextToken"])
    result = _make(
        call, "Query" if is_query else "Scan", request | picked(asked, ["Limit", "ConsistentRead"])
    )
    answer = picked(result, ["LastEvaluatedKey", "ConsumedCapacity"])
    if last := result.get("LastEvaluatedKey"):
        answer["NextToken"] = base64.b64encode(json.dumps(plain(last)).encode()).decode()
    return {"Items": [_projected(item, statement.paths) for item in result["Items"]], **answer}


def _place(token: str) -> Any:
    try:
        return json.loads(base64.b64decode(token))
    except (ValueError, RecursionError):
        raise invalid("The NextToken is not valid.") from None


def _projected(item: Json, paths: list[list[str | int]]) -> Json:
    """What a path leads to goes by the last name in it."""
    found = {}
    for path in paths:
        value: Json = {"M": item}
        label = ""
        for step in path:
            if isinstance(step, int):
                value, label = next(iter(value.get("L", [])[step:]), {}), f"{label}[{step}]"
            else:
                value, label = value.get("M", {}).get(step, {}), step
        if value:
            found[label] = value
    return found if paths else item


def _one_item(call: Call, statement: ParsedStatement, asked: Json) -> Json:
    if statement.verb == "SELECT":
        _key(statement, _table(call, statement))
    result = (_select if statement.verb == "SELECT" else _write)(call, statement, asked)
    return {"Item": result["Items"][0]} if result["Items"] else {}


def _are_reads(statements: list[ParsedStatement]) -> bool:
    if len(kinds := {each.verb == "SELECT" for each in statements}) > 1:
        raise invalid("The statements must all be reads, or all be writes.")
    return True in kinds


@hooks.instead("dynamodb", "ExecuteStatement")
def _execute(call: Call) -> Json:
    statement = _read(call.params)
    return (_select if statement.verb == "SELECT" else _write)(call, statement, call.params)


@hooks.instead("dynamodb", "BatchExecuteStatement")
def _execute_batch(call: Call) -> Json:
    responses, statements = [], []
    for asked in call.params["Statements"]:
        response: Json = {}
        try:
            statements.append(statement := _read(asked))
            response["TableName"] = _table(call, statement).name
            response |= _one_item(call, statement, asked)
        except AwsError as error:
            if not error.code.endswith("Exception"):  # a limit of the emulator's
                raise
            code = error.code.replace("ValidationException", "ValidationError").removesuffix("Exception")
            response["Error"] = {"Code": code, "Message": error.message, **error.details}
        responses.append(response)
    _are_reads(statements)
    return {"Responses": responses}


@hooks.instead("dynamodb", "ExecuteTransaction")
def _execute_transaction(call: Call) -> Json:
    statements = list(map(_read, call.params["TransactStatements"]))
    pairs = list(zip(statements, call.params["TransactStatements"], strict=True))
    if _are_reads(statements):
        return {"Responses": [_one_item(call, *each) for each in pairs]}
    if any(each.returning != "NONE" for each in statements):
        raise invalid("RETURNING cannot be used in a transaction.")
    items = [{_WRITES[each.verb]: _write_request(call, each, asked)} for each, asked in pairs]
    try:
        result = _make(
            call, "TransactWriteItems", {"TransactItems": items} | picked(call.params, ["ClientRequestToken"])
        )
    except AwsError as error:
        for statement, reason in zip(statements, error.details.get("CancellationReasons", ()), strict=False):
            if statement.verb == "INSERT" and reason["Code"] == _FAILED:
                reason |= {"Code": "DuplicateItem", "Message": _DUPLICATE}
        raise
    return {"Responses": []} | (picked(result, ["ConsumedCapacity"]) if _COST in call.params else {})
