"""Which lines of the bill a request is about, and how it groups them."""

from collections.abc import Callable, Iterator
from operator import attrgetter

from cloudenv.aws.account import Call
from cloudenv.aws.costs.history import BilledSpan, spans
from cloudenv.aws.costs.lines import COMPUTE, BillLine
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.models import Json

_MAX_FILTERS = 100
_DIMENSIONS: dict[str, Callable[[BillLine], str]] = {
    "SERVICE": attrgetter("service"),
    "USAGE_TYPE": attrgetter("usage_type"),
    "REGION": attrgetter("region"),
    "LINKED_ACCOUNT": lambda _: ACCOUNT_ID,
    "RESOURCE_ID": attrgetter("resource"),
    "RECORD_TYPE": attrgetter("record_type"),
    "INSTANCE_TYPE": attrgetter("instance_type"),
    "INSTANCE_TYPE_FAMILY": lambda each: each.instance_type.rpartition(".")[0] or "NoInstanceTypeFamily",
    "PURCHASE_TYPE": attrgetter("purchase_type"),
    "PLATFORM": lambda each: "Linux/UNIX" if each.service == COMPUTE else "NoPlatform",
    "TENANCY": lambda each: "Shared" if each.service == COMPUTE else "NoTenancy",
    "BILLING_ENTITY": lambda _: "AWS",
    **dict.fromkeys(("LEGAL_ENTITY_NAME", "INVOICING_ENTITY"), lambda _: "Amazon Web Services, Inc."),
}


def selected(call: Call) -> list[BilledSpan]:
    keep = _filter(call.params["Filter"], iter(range(_MAX_FILTERS))) if call.params.get("Filter") else None
    return [each for each in spans(call.account) if not keep or keep(each.line)]


def _filter(expression: Json, allowance: Iterator[int]) -> Callable[[BillLine], bool]:
    if len(expression) != 1 or "CostCategories" in expression or next(allowance, None) is None:
        raise invalid(
            f"A filter has up to {_MAX_FILTERS} parts, each one of And, Or, Not, Dimensions and Tags."
        )
    [(kind, given)] = expression.items()
    if kind in ("And", "Or"):
        parts, combine = [_filter(each, allowance) for each in given], all if kind == "And" else any
        return lambda each: combine(part(each) for part in parts)
    if kind == "Not":
        part = _filter(given, allowance)
        return lambda each: not part(each)
    key = given.get("Key", "")
    values = set(given.get("Values", ()))
    options = set(given.get("MatchOptions", ()))
    if not options <= {"EQUALS", "CASE_SENSITIVE", "ABSENT"}:
        raise invalid("MatchOptions may be EQUALS, CASE_SENSITIVE and ABSENT.")
    if kind == "Dimensions":
        value_of = dimension(key)
        return lambda each: value_of(each) in values
    return lambda each: key not in each.tags if "ABSENT" in options else each.tags.get(key, "") in values


def group_key(kind: str, key: str) -> Callable[[BillLine], str]:
    if kind not in ("DIMENSION", "TAG"):
        raise invalid("A group's Type must be DIMENSION or TAG.")
    return dimension(key) if kind == "DIMENSION" else lambda each: f"{key[:128]}${each.tags.get(key, '')}"


def dimension(name: str) -> Callable[[BillLine], str]:
    if name in ("AZ", "OPERATION"):
        raise AwsError("NotImplemented", f"cloudenv's bill has no {name}. Use USAGE_TYPE or REGION.", 501)
    if name not in _DIMENSIONS:
        raise invalid(f"The dimension must be one of {', '.join(_DIMENSIONS)}.")
    return _DIMENSIONS[name]
