"""The tags of functions, mappings and capacity providers."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import retagged
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.awslambda import revisions
from cloudenv.aws.services.awslambda.capacity import required_provider
from cloudenv.aws.services.awslambda.names import (
    backend_of,
    function_named,
    require_here,
    required_function,
    stored_function,
)
from cloudenv.aws.services.awslambda.refusals import invalid, not_found
from cloudenv.models import Json

hooks = Hooks()

_MOST_TAGS = 50


@hooks.before("lambda", "TagResource", "UntagResource", "ListTags")
def _check_resource(call: Call) -> None:
    if call.account.is_being_built:
        return
    resource = call.params["Resource"]
    _, _, _, region, account, kind, name, *qualifier = resource.split(":")
    require_here(call, region, account)
    if qualifier:
        raise invalid("Versions and aliases have no tags. Give the function's own ARN.")
    if kind == "function":
        tags = required_function(call, resource).config["tags"]
    elif kind == "event-source-mapping" and (mapping := backend_of(call).get_event_source_mapping(name)):
        tags = mapping.tags
    elif kind == "capacity-provider":
        tags = required_provider(call, resource)["Tags"]
    else:
        raise not_found(f"Not found: {resource}")
    if call.params.get("TagKeys") == []:
        raise AwsError("ValidationException", "TagKeys must name at least one key.")
    if call.params.get("Tags") == {}:
        raise invalid("Tags must hold at least one tag.")
    if "Tags" in call.params:
        _check(call.params["Tags"], tags)


@hooks.instead("lambda", "TagResource", "UntagResource", "ListTags")
def _tags(call: Call) -> Json:
    """moto has no capacity providers."""
    if ":capacity-provider:" not in call.params["Resource"]:
        return ask_moto(call)
    provider = required_provider(call, call.params["Resource"])
    provider["Tags"] = retagged(provider["Tags"], call.params)
    return {"Tags": dict(provider["Tags"])} if call.operation.name == "ListTags" else {}


@hooks.after("lambda", "TagResource", "UntagResource")
def _revise(call: Call, result: Json) -> None:
    if function := function_named(call.account.inventory, call.params["Resource"], call.region):
        revisions.renew(stored_function(call, function))


@hooks.before("lambda", "CreateFunction", "CreateEventSourceMapping", "CreateCapacityProvider")
def _check_first_tags(call: Call) -> None:
    if not call.account.is_being_built:
        _check(call.params.get("Tags", {}), {})


def _check(new: dict[str, str], old: dict[str, str]) -> None:
    if len(old | new) > _MOST_TAGS:
        raise invalid(f"A resource can have at most {_MOST_TAGS} tags.")
    if any(key.lower().startswith("aws:") for key in new):
        raise invalid("Tag keys that start with aws: are reserved.")
