"""Server access logging."""

from copy import deepcopy
from typing import Any

from cloudenv.aws import access
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION
from cloudenv.aws.services.s3.acls import LOG_DELIVERY, grants_in
from cloudenv.aws.services.s3.documents import documents_of
from cloudenv.aws.services.s3.errors import invalid
from cloudenv.aws.services.s3.objects import backend_of, bucket_in
from cloudenv.iam import Principal
from cloudenv.models import Json

hooks = Hooks()


@hooks.instead("s3", "PutBucketLogging")
def _put(call: Call) -> None:
    """S3 takes a target that will not let it write, and then delivers nothing."""
    bucket, status = bucket_in(call), deepcopy(call.params["BucketLoggingStatus"])
    documents_of(bucket)["Logging"], bucket.logging = status, {}
    given = status.get("LoggingEnabled")
    if given and _takes_logs(call, _target(call, given), given["TargetPrefix"]):
        bucket.logging = given


@hooks.instead("s3", "GetBucketLogging")
def _get(call: Call) -> Json:
    status: Json = deepcopy(documents_of(bucket_in(call)).get("Logging", {}))
    return status


def _target(call: Call, given: Json) -> Any:
    name, region = given["TargetBucket"], bucket_in(call).region_name
    target: Any = backend_of(call.account).buckets.get(name)
    if target is None:
        message = "The target bucket for logging does not exist"
        raise AwsError("InvalidTargetBucketForLogging", message, TargetBucket=name[:255])
    if target.region_name != region:
        places = {"TargetBucketLocation": target.region_name}
        places |= {} if region == DEFAULT_REGION else {"SourceBucketLocation": region}
        raise AwsError("CrossLocationLoggingProhibitted", "The buckets must be in one region.", 403, **places)
    if given.get("TargetGrants") and target.ownership_rule == "BucketOwnerEnforced":
        raise invalid("The target bucket does not allow ACLs, and so no TargetGrants.")
    return target


def _takes_logs(call: Call, target: Any, prefix: str) -> bool:
    writer = Principal.service("logging.s3.amazonaws.com", bucket_in(call).arn, ACCOUNT_ID)
    decision = access.decide(call.account.inventory, writer, "s3:PutObject", f"{target.arn}/{prefix}log")
    return decision.allowed or (LOG_DELIVERY, "WRITE") in grants_in(target.acl)
