"""Logs Insights queries that are kept under a name."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.services.logs.groups import INVALID, NOT_FOUND, backend_of
from cloudenv.models import Json

hooks = Hooks()

_MOST_SAVED = 1000
_USUAL_LANGUAGE = "CWLI"


def _saved(call: Call) -> dict[str, Json]:
    saved: dict[str, Json] = vars(backend_of(call)).get("saved_queries", {})
    if (id := call.params.get("queryDefinitionId")) and id not in saved:
        raise AwsError(NOT_FOUND, "The specified query definition does not exist.")
    return saved


@hooks.instead("logs", "PutQueryDefinition")
def _put(call: Call) -> Json:
    saved, id = _saved(call), call.params.get("queryDefinitionId") or call.account.new_id()
    if id not in saved and len(saved) >= _MOST_SAVED:
        raise AwsError("LimitExceededException", f"A region has {_MOST_SAVED} query definitions at most.")
    query = without(call.params, "clientToken")
    query |= {"queryDefinitionId": id, "lastModified": int(call.account.now * 1000)}
    backend_of(call).saved_queries = saved | {id: {"queryLanguage": _USUAL_LANGUAGE, **query}}
    return {"queryDefinitionId": id}


@hooks.instead("logs", "DescribeQueryDefinitions")
def _describe(call: Call) -> Json:
    params = call.params
    found = [
        dict(each)
        for each in _saved(call).values()
        if each["name"].startswith(params.get("queryDefinitionNamePrefix", ""))
        and params.get("queryLanguage") in (None, each["queryLanguage"])
    ]
    size = params.get("maxResults", _MOST_SAVED)
    return page(params, "queryDefinitions", found, size, "nextToken", code=INVALID)


@hooks.instead("logs", "DeleteQueryDefinition")
def _delete(call: Call) -> Json:
    del _saved(call)[call.params["queryDefinitionId"]]
    return {"success": True}
