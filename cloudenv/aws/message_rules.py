"""The rules that SQS and SNS share for messages and batches, each under its own error codes."""

import re

from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.errors import AwsError
from cloudenv.aws.stores import as_bytes
from cloudenv.models import Json

MOST_IN_A_BATCH = 10
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NAME = re.compile(r"(?=.{1,256}\Z)[\w-]+(\.[\w-]+)*")
_TYPE = re.compile(r"(?=.{1,256}\Z)(String|Number|Binary)(\..+)?")
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def message_size(body: str, request: Json) -> int:
    """The body, and each attribute's name, type and value."""
    attributes = request.get("MessageAttributes", {})
    parts = (body, *attributes, *(part for each in attributes.values() for part in each.values()))
    return sum(len(as_bytes(each)) for each in parts if isinstance(each, str | bytes))


def check_batch(operation: str, entries: list[Json], prefix: str = "") -> None:
    """`prefix` goes before each code."""
    ids = [entry["Id"] for entry in entries]
    if not ids:
        message = f"There should be at least one {operation}RequestEntry in the request."
        raise AwsError(f"{prefix}EmptyBatchRequest", message)
    if len(ids) > MOST_IN_A_BATCH:
        message = f"Maximum number of entries per request are {MOST_IN_A_BATCH}. You have sent {len(ids)}."
        raise AwsError(f"{prefix}TooManyEntriesInBatchRequest", message)
    for number, id in enumerate(ids):
        if not re.fullmatch(r"[\w-]{1,80}", id, re.ASCII):
            raise AwsError(
                f"{prefix}InvalidBatchEntryId",
                "A batch entry id can only contain alphanumeric characters, hyphens and underscores. "
                "It can be at most 80 letters long.",
            )
        if id in ids[:number]:
            raise AwsError(f"{prefix}BatchEntryIdsNotDistinct", f"Id {id} repeated.")


def check_ordering_ids(message: Json, code: str) -> None:
    for name in ("MessageGroupId", "MessageDeduplicationId"):
        require_pattern(name, message.get(name), "[!-~]{1,128}", code)


def check_attributes(attributes: Json, code: str) -> None:
    for name, attribute in attributes.items():
        if problem := _problem(name, attribute):
            raise AwsError(code, f"The message attribute {name[:100]!r} {problem}.")


def _problem(name: str, attribute: Json) -> str | None:
    if not _NAME.fullmatch(name):
        return (
            "needs a name of at most 256 letters, digits, hyphens and underscores, with single dots between"
        )
    if not (kind := _TYPE.fullmatch(attribute["DataType"])):
        return "must be a String, a Number or a Binary, with any label after a dot"
    field, other = ("BinaryValue", "StringValue") if kind[1] == "Binary" else ("StringValue", "BinaryValue")
    if not attribute.get(field) or attribute.get(other):
        return f"must have a {field} that is not empty, and no {other}"
    if kind[1] == "Number" and not _NUMBER.fullmatch(attribute[field]):
        return "is not a number"
    if kind[1] == "String" and FORBIDDEN.search(attribute[field]):
        return "has a character that is not allowed"
    return None
