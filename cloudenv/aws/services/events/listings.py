"""The filters, pages and fields that moto leaves out of its lists."""

from datetime import UTC

from cloudenv.aws.account import Call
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
_LARGEST_PAGE = 100


def paged(params: Json, name: str, items: list[Json]) -> Json:
    wanted = [
        each
        for each in items
        if ("Name" not in each or each["Name"].startswith(params.get("NamePrefix", "")))
        and all(
            each[field] == params[field] for field in ("ConnectionArn", "ConnectionState") if field in params
        )
    ]
    return page(params, name, wanted, params.get("Limit", _LARGEST_PAGE))


@hooks.instead("events", *_LISTS)
def _list(call: Call) -> Json:
    name = _LISTS[call.operation.name]
    whole = {field: value for field, value in call.params.items() if field not in ("Limit", "NextToken")}
    return paged(call.params, name, ask_moto(call._replace(params=whole)).get(name, []))


@hooks.after("events", "ListEventBuses")
def _describe_buses(call: Call, result: Json) -> None:
    for shown in result["EventBuses"]:
        bus = backend_of(call).event_buses[shown["Name"]]
        shown["CreationTime"] = bus.creation_time.replace(tzinfo=UTC)
        shown["LastModifiedTime"] = bus.last_modified_time.replace(tzinfo=UTC)
        if bus.description:
            shown["Description"] = bus.description
