"""What SNS's operations check alike: ARNs, page tokens, tags and attributes."""

import re
from typing import Any

from moto.sns.models import SNSBackend

from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.models import Json
from cloudenv.resources.resource import document

hooks = Hooks()

BOOLEAN = "(?i:true|false)"
_ARNS = {
    name: re.compile(f"arn:[^:]+:sns:([^:]*):[^:]*:{resource}")
    for name, resource in {
        "TopicArn": ".+",
        "TargetArn": ".+",
        "SubscriptionArn": "[^:]+:.+",
        "PlatformApplicationArn": "app/[^/]+/[^/]+",
        "EndpointArn": "endpoint/[^/]+/[^/]+/[^/]+",
    }.items()
}


def invalid(reason: str) -> AwsError:
    return AwsError("InvalidParameter", f"Invalid parameter: {reason}")


@hooks.before_every("sns")
def _check_names(call: Call) -> None:
    params = call.params
    for name in (each for each in _ARNS if each in params):
        if not (found := _ARNS[name].fullmatch(params[name])):
            raise invalid(f"{name} Reason: {params[name][:100]!r} is not such an ARN")
        if found[1] != call.region:
            raise invalid(f"{name} Reason: it is not in {call.region}")
    require_pattern("NextToken", params.get("NextToken"), r"\d{0,9}", "InvalidParameter")
    if len({each["Key"] for each in params.get("Tags", ())}) < len(params.get("Tags", ())):
        raise invalid("Tags Reason: a key is given twice")


def backend_of(call: Call) -> Any:
    return call.backend(SNSBackend)


def topic_at(call: Call, arn: str) -> Any:
    if topic := backend_of(call).topics.get(arn):
        return topic
    raise AwsError("NotFound", "Topic does not exist", 404)


def given(call: Call, patterns: dict[str, str]) -> Json:
    """The attributes that the call sets, once those with a pattern fit it and the policies are JSON."""
    params = call.params
    single = {params["AttributeName"]: params.get("AttributeValue", "")} if "AttributeName" in params else {}
    attributes: Json = params.get("Attributes") or single
    for name, value in attributes.items():
        if name in patterns and not re.fullmatch(patterns[name], value):
            raise invalid(f"{name} must match {patterns[name]}")
        if name.endswith("Policy") and value and not isinstance(document(value), dict):
            raise invalid(f"{name}: failed to parse JSON. It must be an object.")
    return attributes


def differ(wanted: Json, current: Json) -> bool:
    def meaning(value: Any) -> Any:
        text = str(value).lower() if str(value) in ("True", "False") else str(value)
        return document(text) or text

    return any(meaning(value) != meaning(current.get(name, "")) for name, value in wanted.items())
