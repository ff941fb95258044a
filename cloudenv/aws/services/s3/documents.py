"""What the modules for a bucket's settings share. moto drops parts of most, so each is kept as it was given."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable
from typing import Any

from cloudenv.aws.services.s3.errors import invalid, invalid_request, malformed
from cloudenv.aws.settings import checksum
from cloudenv.models import Json


def documents_of(bucket: Any) -> Json:
    """By the setting's name in its operations, such as "Cors"."""
    documents: Json = vars(bucket).setdefault("documents", {})
    return documents


def with_ids(rules: list[Json]) -> list[Json]:
    """S3 names a rule that has no name."""
    return [
        {"ID": urlsafe_b64encode(f"{number:06}{checksum(rule)[-8:] * 3}".encode()).decode(), **rule}
        for number, rule in enumerate(rules)
    ]


def page_after(params: Json, names: Iterable[str], size: int) -> tuple[list[str], str | None]:
    """In order of name, with the token for the rest. It holds a name, so deleting between pages skips nothing."""
    try:
        last = urlsafe_b64decode(params.get("ContinuationToken", "")).decode()
    except ValueError:
        raise invalid("The continuation token provided is incorrect", "continuation-token") from None
    left = sorted(name for name in names if name > last)
    return left[:size], urlsafe_b64encode(left[size - 1].encode()).decode() if len(left) > size else None


def require_distinct_ids(ids: Iterable[str | None]) -> None:
    seen = set()
    for id in filter(None, ids):
        if id in seen:
            raise invalid("Each rule or configuration must have an ID of its own.", "ID", id)
        seen.add(id)


def check_filter(given: Json) -> None:
    if len(given) > 1:
        raise malformed("A Filter takes one condition. Put several inside And.")
    keys = [tag["Key"] for tag in given.get("And", {}).get("Tags", ())]
    if len(set(keys)) < len(keys):
        raise invalid_request("Duplicate Tag Keys are not allowed.")


def conditions_of(rule: Json) -> Json:
    """Wherever a lifecycle or replication rule has them: at its top, in its Filter, or in that one's And."""
    given = {**rule, **rule.get("Filter", {}), **rule.get("Filter", {}).get("And", {})}
    tags = [given["Tag"]] if "Tag" in given else given.get("Tags", ())
    return {"Prefix": "", **given, "Tags": frozenset((each["Key"], each["Value"]) for each in tags)}


def has_tags(rule: Json) -> bool:
    given = rule.get("Filter", {})
    return "Tag" in given or bool(given.get("And", {}).get("Tags"))
