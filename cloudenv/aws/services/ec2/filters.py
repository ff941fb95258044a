"""EC2's `Filters`, for the answers that rules give in moto's place."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from cloudenv.aws.account import Call
from cloudenv.aws.errors import invalid_value
from cloudenv.aws.treatments import values_at
from cloudenv.models import Json


def filtered(call: Call, rows: Iterable[Json], fields: Mapping[str, str]) -> list[Json]:
    """`fields` gives the path in a row, such as `Status.Code`, for each name that a filter may have."""
    filters, kept = call.params.get("Filters", ()), list(rows)
    for each in filters:
        name = each.get("Name", "")
        if name not in fields and name != "tag-key" and not name.startswith("tag:"):
            raise invalid_value(f"The filter '{name[:100]}' is invalid")
        patterns = [value.replace("[", "[[]") for value in each.get("Values", ())]
        kept = [
            row
            for row in kept
            if any(fnmatchcase(text, pattern) for text in _texts(row, name, fields) for pattern in patterns)
        ]
    return kept


def _texts(row: Json, name: str, fields: Mapping[str, str]) -> list[str]:
    if name == "tag-key":
        return [tag["Key"] for tag in row.get("Tags", ())]
    if name not in fields:
        return [tag["Value"] for tag in row.get("Tags", ()) if tag["Key"] == name.removeprefix("tag:")]
    return [
        str(each).lower() if isinstance(each, bool) else str(each) for each in values_at(row, fields[name])
    ]
