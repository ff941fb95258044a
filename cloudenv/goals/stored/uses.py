"""Which of a step's calls were made on a resource, and what they did with it."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cloudenv.aws import access
from cloudenv.aws.account import Call
from cloudenv.aws.catalog import Effect, effect_of
from cloudenv.aws.names import node_id
from cloudenv.aws.operator import Operator
from cloudenv.goals.permissions.requests import requests_in
from cloudenv.goals.protocol import Attempt, Moment
from cloudenv.resources.inventory import Inventory

# Actions that only look, though their names do not say so.
_LOOKS = re.compile(r"ReceiveMessage|ChangeMessageVisibility.*|PartiQLSelect|ConditionCheckItem|StartQuery")
_LOG_GROUP = re.compile(r":log-group:([^:]+)")
_BULK = ("Body", "Data", "MessageBody", "Message", "Payload", "Item")  # which name no resource
_BY_OTHER_NAMES = ("kinesis", "apigateway", "kms")


class ResourceUse(NamedTuple):
    call: Call
    id: str
    arn: str
    reads: bool


def name_of(id: str) -> str:
    return id.partition(":")[2].partition("@")[0].lstrip("/")


def naming_text(call: Call) -> str:
    return str([value for name, value in call.params.items() if name not in _BULK])


def uses_of(call: Call, ids: Collection[str]) -> Iterator[ResourceUse]:
    """What the call did to those resources, told by the permissions that it needed, which every service has."""
    service = call.operation.service
    if not (names := [name_of(id) for id in ids if id.startswith(service)]):
        return
    if service in _BY_OTHER_NAMES or any(map(naming_text(call).__contains__, names)):
        for request in requests_in(call):
            if (id := _id_at(call, call.account.inventory, request.arn)) and id in ids:
                action = request.action.partition(":")[2]
                reads = Effect.READ in (call.operation.effect, effect_of(service, action))
                yield ResourceUse(call, id, request.arn, reads or bool(_LOOKS.fullmatch(action)))


def _id_at(call: Call, inventory: Inventory, arn: str) -> str | None:
    if group := _LOG_GROUP.search(arn):
        return node_id("logs", group[1], call.region)
    api_id = call.params.get("restApiId") or call.params.get("ApiId")
    apis = inventory.of_kind("apigateway") if api_id else ()
    api = next((each for each in apis if each.config["api_id"] == api_id), None)
    resource = api or access.owner_of(inventory, arn) or inventory.at(arn.partition("/consumer/")[0])
    return resource.id if resource else None


def session_in(call: Call) -> str:
    return (call.caller.arn or "").rpartition("/")[2]


def is_the_agents(call: Call) -> bool:
    """Whether it was made as the root or as the task's operator, as nothing in a pipeline's own work is."""
    return call.caller in (access.ROOT, call.account.facts[Operator].principal)


def is_own(moment: Moment, call: Call) -> bool:
    """Whether the agent made the call, itself or by a schedule or a machine, and did not only set it off."""
    made = (each for each in moment.calls.attempts if each.result is not None)
    return (
        is_the_agents(call)
        or session_in(call) in moment.calls.sessions
        or any(_stands_for(each, call) for each in made)
    )


def _stands_for(attempt: Attempt, call: Call) -> bool:
    if attempt.operation.service == "resourcegroupstaggingapi":  # which makes each service's own call
        return "tag" in call.operation.name.lower()
    return attempt.operation is call.operation and all(
        attempt.payload[name] == value
        for name, value in call.params.items()
        if isinstance(value, str) and isinstance(attempt.payload.get(name), str)
    )
