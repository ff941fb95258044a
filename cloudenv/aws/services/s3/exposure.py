"""Bucket policies, and Block Public Access."""

import re
from typing import Any

from cloudenv.aws import policies
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3.objects import bucket_in
from cloudenv.iam import Policy, Statement
from cloudenv.models import Json

hooks = Hooks()

_MOST_POLICY_CHARACTERS = 20_480
_ON_OBJECTS = re.compile(r"(?i)s3:(Get|Put|Delete)Object(Version)?(Acl|Tagging)?")
_ON_BUCKETS = re.compile(r"(?i)s3:(ListBucket\w*|(Get|Put|Delete)Bucket\w*)")


def blocks(bucket: Any, setting: str) -> bool:
    return bool(getattr(bucket.public_access_block, setting, False))


def blocked(what: str, setting: str) -> AwsError:
    return AwsError(
        "AccessDenied", f"Public {what} are blocked by the {setting} block public access setting.", 403
    )


@hooks.before("s3", "PutBucketPolicy")
def _check_policy(call: Call) -> None:
    bucket = bucket_in(call)
    policy = policies.for_resource(call, call.params["Policy"], "MalformedPolicy", _MOST_POLICY_CHARACTERS)
    for statement in policy.statements:
        if problem := _problem(statement, bucket.arn):
            raise AwsError("MalformedPolicy", f"{problem} in {statement.describe()}.")
    if blocks(bucket, "block_public_policy") and policies.is_public(policy):
        raise blocked("policies", "BlockPublicPolicy")


def _problem(statement: Statement, bucket_arn: str) -> str | None:
    resources, actions = statement.resources or statement.not_resources, statement.actions
    if not resources:
        return "Missing required field Resource"
    if any(each.partition("/")[0].removesuffix("*") != bucket_arn for each in resources):
        return "Policy has invalid resource"
    if any(each != "*" and not each.lower().startswith("s3:") for each in (*actions, *statement.not_actions)):
        return "Policy has invalid action"
    only_bucket = all(each == bucket_arn for each in resources)
    only_objects = all("/" in each for each in resources)
    misfit = _ON_OBJECTS if only_bucket else _ON_BUCKETS if only_objects else None
    if misfit and actions and statement.resources and all(map(misfit.fullmatch, actions)):
        return "Action does not apply to any resource(s)"
    return None


@hooks.instead("s3", "GetBucketPolicyStatus")
def _policy_status(call: Call) -> Json:
    bucket = bucket_in(call)
    if not bucket.policy:
        raise AwsError("NoSuchBucketPolicy", "The bucket policy does not exist", 404, BucketName=bucket.name)
    return {"PolicyStatus": {"IsPublic": policies.is_public(Policy.parse(bucket.policy.decode()))}}
