"""Changes a resource's tags by its service's own calls, which are authorised, checked and scored as any other."""

from typing import Any

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID, queue_url
from cloudenv.aws.recording import recorded_call
from cloudenv.aws.services.resourcegroupstaggingapi.arns import INVALID, ResourceArn
from cloudenv.aws.services.resourcegroupstaggingapi.listing import Tags
from cloudenv.aws.services.s3 import bucket_tags
from cloudenv.models import Json

_SERVICES = {"ses": "sesv2", "states": "stepfunctions"}
# The operations that add and remove, where they are not TagResource and UntagResource.
_OPERATIONS = {
    "acm": ("AddTagsToCertificate", "RemoveTagsFromCertificate"),
    "ec2": ("CreateTags", "DeleteTags"),
    "firehose": ("TagDeliveryStream", "UntagDeliveryStream"),
    "kinesis": ("AddTagsToStream", "RemoveTagsFromStream"),
    "route53": ("ChangeTagsForResource", "ChangeTagsForResource"),
    "sqs": ("TagQueue", "UntagQueue"),
    **dict.fromkeys(("elasticache", "rds", "ssm"), ("AddTagsToResource", "RemoveTagsFromResource")),
}
_IN_IAM = {
    "instance-profile": "InstanceProfile",
    "oidc-provider": "OpenIDConnectProvider",
    "policy": "Policy",
    "role": "Role",
    "user": "User",
}
_IN_SSM = {"document": "Document", "maintenancewindow": "MaintenanceWindow", "parameter": "Parameter"}
# These services' calls take a name, which would reach a namesake of another kind.
_ONLY_KINDS = {"firehose": ("deliverystream",), "iam": _IN_IAM, "kinesis": ("stream",), "ssm": _IN_SSM}


def change_tags(call: Call, arn: ResourceArn, added: Tags, removed: list[str]) -> None:
    service = _service_of(arn)
    if arn.account not in ("", ACCOUNT_ID):
        raise AwsError("AccessDeniedException", f"{arn.text} belongs to another account.", 403)
    if service == "s3":
        _change_a_bucket(call, arn, added, removed)
        return
    noun = _IN_IAM[arn.kind] if service == "iam" else "Resource"
    name = _OPERATIONS.get(service, (f"Tag{noun}", f"Untag{noun}"))[not added]
    members = catalog.find_operation(service, name).model.input_shape.members
    # An operation has one parameter for the tags. Route 53's has two: the first adds, and the second removes.
    for_tags = [each for each in members if "tag" in each.lower()]
    parameter = for_tags[0 if added else -1]
    payload = _naming(service, arn, next(each for each in members if each not in for_tags))
    _make(call, service, name, {**payload, parameter: _as_shaped(members[parameter], added, removed)})


def _service_of(arn: ResourceArn) -> str:
    is_v2 = arn.service == "apigateway" and arn.kind != "restapis"
    service = "apigatewayv2" if is_v2 else _SERVICES.get(arn.service, arn.service)
    if (
        service not in catalog.SERVICES
        or service in ("cloudtrail", "resourcegroupstaggingapi", "sts")
        or arn.kind not in _ONLY_KINDS.get(service, (arn.kind,))
        or (service == "s3" and "/" in arn.name)  # an object
        or (is_v2 and arn.kind not in ("apis", "vpclinks"))
    ):
        raise AwsError(INVALID, f"Resources of the type {arn.types[1][:100]} cannot be tagged.")
    return service


def _naming(service: str, arn: ResourceArn, first_parameter: str) -> Json:
    match service:
        case "ec2":
            return {"Resources": [arn.name]}
        case "firehose" | "kinesis":
            return {first_parameter: arn.name}
        case "iam" if first_parameter.endswith("Name"):
            return {first_parameter: arn.name.rpartition("/")[2]}
        case "route53":
            return {"ResourceType": arn.kind, "ResourceId": arn.name}
        case "sqs":
            return {"QueueUrl": queue_url(arn.name, arn.region)}
        case "ssm":
            is_a_path = arn.kind == "parameter" and "/" in arn.name
            return {"ResourceType": _IN_SSM[arn.kind], "ResourceId": "/" * is_a_path + arn.name}
    return {first_parameter: arn.text}


def _as_shaped(shape: Any, added: Tags, removed: list[str]) -> Any:
    if shape.type_name == "map":
        return dict(added)
    if shape.member.type_name == "string":
        return list(removed)
    key, value = shape.member.members
    return [{key: k, value: v} for k, v in added.items()] + [{key: each} for each in removed]


def _change_a_bucket(call: Call, arn: ResourceArn, added: Tags, removed: list[str]) -> None:
    found, bucket = call.account.inventory.at(arn.text), {"Bucket": arn.name}
    if found and found.region != call.region:
        raise AwsError(INVALID, f"The bucket is in {found.region}, and the call was made in {call.region}.")
    tags = [{"Key": key, "Value": value} for key, value in added.items()]
    bucket_tags.change(lambda operation, more: _make(call, "s3", operation, bucket | more), tags, removed)


def _make(call: Call, service: str, operation: str, payload: Json) -> Json:
    return recorded_call(
        call.account,
        service,
        operation,
        payload,
        region=call.region,
        caller=call.caller,
        invoked_by="tagging.amazonaws.com",
    )
