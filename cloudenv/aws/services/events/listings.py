"""The filters, pages and fields that moto leaves out of its lists."""

import re
from datetime import UTC

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.pages import page
from cloudenv.aws.services.events.buses import backend_of
from cloudenv.models import Json

hooks = Hooks()

_LISTS = {
    "ListApiDestinations": "ApiDestinations",
    "ListArchives": "Archives",
    "ListReplays": "Replays",
    "ListTargetsByRule": "Targets",
}
_LARGEST_PAGE, _TOKEN = 100, "from-"


def paged(params: Json, name: str, items: list[Json]) -> Json:
    wanted = [
        each
        for each in items
        if ("Name" not in each or each["Name"].startswith(params.get("NamePrefix", "")))
        and all(
            each[field] == params[field] for field in ("ConnectionArn", "ConnectionState") if field in params
        )
    ]
    token = params.get("NextToken", _TOKEN + "0")
    if not re.fullmatch(_TOKEN + "[0-9]{1,9}", token):
        raise AwsError("InvalidToken", "The NextToken is not valid.")
    found = page({"NextToken": token.removeprefix(_TOKEN)}, name, wanted, params.get("Limit", _LARGEST_PAGE))
    return found | ({"NextToken": _TOKEN + found["NextToken"]} if "NextToken" in found else {})


@hooks.instead("events", *_LISTS)
def _list(call: Call) -> Json:
    name = _LISTS[call.operation.name]
    whole = without(call.params, "Limit", "NextToken")
    return paged(call.params, name, ask_moto(call._replace(params=whole)).get(name, []))


@hooks.after("events", "ListEventBuses")
def _describe_buses(call: Call, result: Json) -> None:
    for shown in result["EventBuses"]:
        bus = backend_of(call).event_buses[shown["Name"]]
        shown["CreationTime"] = bus.creation_time.replace(tzinfo=UTC)
        shown["LastModifiedTime"] = bus.last_modified_time.replace(tzinfo=UTC)
        if bus.description:
            shown["Description"] = bus.description
