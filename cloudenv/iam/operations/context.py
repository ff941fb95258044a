"""The condition keys that come from a call's own parameters."""

import json
from collections.abc import Mapping

from cloudenv.iam.operations.roles import passed_roles, receiver
from cloudenv.iam.operations.templates import Params, values_at

# service: {condition key: the path of its parameter}
_KEYS = {
    "cloudwatch": {"cloudwatch:namespace": "Namespace", "cloudwatch:AlarmActions": "AlarmActions"},
    "dynamodb": {"dynamodb:Select": "Select", "dynamodb:ReturnValues": "ReturnValues"},
    "ec2": {
        "ec2:InstanceType": "InstanceType.Value|InstanceType|LaunchSpecification.InstanceType",
        "ec2:InstanceMarketType": "InstanceMarketOptions.MarketType",
        "ec2:AvailabilityZone": "AvailabilityZone|Placement.AvailabilityZone",
        "ec2:Tenancy": "Placement.Tenancy",
        "ec2:MetadataHttpTokens": "MetadataOptions.HttpTokens",
        "ec2:VolumeType": "VolumeType",
        "ec2:VolumeSize": "Size",
        "ec2:VolumeIops": "Iops",
        "ec2:Encrypted": "Encrypted",
    },
    "elasticache": {"elasticache:CacheNodeType": "CacheNodeType", "elasticache:EngineType": "Engine"},
    "events": {
        "events:source": "Entries.Source",
        "events:detail-type": "Entries.DetailType",
        "events:TargetArn": "Targets.Arn",
    },
    "iam": {
        "iam:PolicyARN": "PolicyArn",
        "iam:PermissionsBoundary": "PermissionsBoundary",
        "iam:AWSServiceName": "AWSServiceName",
    },
    "kms": {
        "kms:EncryptionAlgorithm": "EncryptionAlgorithm",
        "kms:KeySpec": "KeySpec",
        "kms:GrantOperations": "Operations",
        "kms:GranteePrincipal": "GranteePrincipal",
        "kms:RetiringPrincipal": "RetiringPrincipal",
    },
    "lambda": {
        "lambda:Principal": "Principal",
        "lambda:FunctionUrlAuthType": "AuthType|FunctionUrlAuthType",
        "lambda:Layer": "Layers",
        "lambda:SubnetIds": "VpcConfig.SubnetIds",
        "lambda:SecurityGroupIds": "VpcConfig.SecurityGroupIds",
    },
    "rds": {
        "rds:DatabaseClass": "DBInstanceClass",
        "rds:DatabaseEngine": "Engine",
        "rds:MultiAz": "MultiAZ",
        "rds:StorageEncrypted": "StorageEncrypted",
        "rds:StorageSize": "AllocatedStorage",
    },
    "s3": {
        "s3:prefix": "Prefix",
        "s3:delimiter": "Delimiter",
        "s3:max-keys": "MaxKeys",
        "s3:VersionId": "VersionId",
        "s3:LocationConstraint": "CreateBucketConfiguration.LocationConstraint",
        "s3:x-amz-acl": "ACL",
        "s3:x-amz-grant-read": "GrantRead",
        "s3:x-amz-grant-write": "GrantWrite",
        "s3:x-amz-grant-full-control": "GrantFullControl",
        "s3:x-amz-metadata-directive": "MetadataDirective",
        "s3:x-amz-server-side-encryption": "ServerSideEncryption",
        "s3:x-amz-server-side-encryption-aws-kms-key-id": "SSEKMSKeyId",
        "s3:x-amz-server-side-encryption-customer-algorithm": "SSECustomerAlgorithm",
        "s3:x-amz-storage-class": "StorageClass",
    },
    "secretsmanager": {
        "secretsmanager:Name": "Name",
        "secretsmanager:SecretId": "SecretId",
        "secretsmanager:VersionStage": "VersionStage",
        "secretsmanager:ForceDeleteWithoutRecovery": "ForceDeleteWithoutRecovery",
        "secretsmanager:RecoveryWindowInDays": "RecoveryWindowInDays",
    },
    "ses": {"ses:FromAddress": "Source", "ses:Recipients": "Destination.*|Destinations"},
    "sesv2": {"ses:FromAddress": "FromEmailAddress", "ses:Recipients": "Destination.*"},
    "sns": {"sns:Protocol": "Protocol", "sns:Endpoint": "Endpoint"},
    "ssm": {"ssm:Overwrite": "Overwrite", "ssm:Recursive": "Recursive"},
    "sts": {
        "sts:ExternalId": "ExternalId",
        "sts:RoleSessionName": "RoleSessionName",
        "sts:SourceIdentity": "SourceIdentity",
    },
}
_TAG_MAPS = ("Tags", "tags", "TagsToAdd", "UserPoolTags", "IdentityPoolTags")
_TAG_LISTS = "Tags|tags|TagSpecifications.Tags|AddTags|ResourceTags"
_REMOVED_TAGS = "TagKeys|tagKeys|RemoveTagKeys|TagsToRemove|ResourceTagKeys"
_TAG_SHAPES = (("Key", "Value"), ("key", "value"), ("TagKey", "TagValue"))


def request_context(service: str, operation: str, params: Params) -> dict[str, str | list[str]]:
    """A key with one value is a string, and one with several a list. aws:TagKeys is always a list."""
    context: dict[str, str | list[str]] = {}
    for key, path in _KEYS.get(service, {}).items():
        found = values_at(params, path)
        if values := [value if isinstance(value, str) else json.dumps(value, default=str) for value in found]:
            context[key] = values[0] if len(values) == 1 else values
    # Policies for listing a bucket's top level test for an empty prefix.
    if service == "s3" and params.get("Prefix") == "":
        context["s3:prefix"] = ""
    tags = _tags(params)
    if not operation.startswith(("Delete", "Remove", "Untag")):
        context.update({f"aws:RequestTag/{key}": value for key, value in tags.items()})
    if keys := [*tags, *values_at(params, _REMOVED_TAGS)]:
        context["aws:TagKeys"] = keys
    if "TagSpecifications" in params:
        context["ec2:CreateAction"] = operation
    if service == "kms":
        context.update(encryption_context(params.get("EncryptionContext", {})))
        if "alias/" in (key_name := params.get("KeyId", "")):
            context["kms:RequestAlias"] = key_name.rpartition(":")[2]
    if passed_roles(service, operation, params, account=""):
        context["iam:PassedToService"] = receiver(service)
    return context


def encryption_context(pairs: Mapping[str, str]) -> dict[str, str | list[str]]:
    keys: dict[str, str | list[str]] = {f"kms:EncryptionContext:{key}": value for key, value in pairs.items()}
    return keys | {"kms:EncryptionContextKeys": list(pairs)} if pairs else keys


def _tags(params: Params) -> dict[str, str]:
    """Services write tags as a map, or as a list of pairs under one of three pairs of names."""
    for name in _TAG_MAPS:
        if isinstance(params.get(name), Mapping):
            return dict(params[name])
    tags = {}
    for tag in values_at(params, _TAG_LISTS):
        if isinstance(tag, str):
            tags[tag] = ""
        else:
            tags.update({tag[key]: tag.get(value, "") for key, value in _TAG_SHAPES if key in tag})
    return tags
