"""S3, whose actions are named differently from most of its operations."""

import re
from collections.abc import Iterator

from cloudenv.iam.operations.templates import Params, values_at

# (a pattern of operations, the action). A bucket's setting is deleted with the permission to put it.
_RENAMES = (
    ("ListBuckets", "ListAllMyBuckets"),
    ("ListDirectoryBuckets", "ListAllMyDirectoryBuckets"),
    ("ListObjects(V2)?|HeadBucket", "ListBucket"),
    ("ListObjectVersions", "ListBucketVersions"),
    ("ListMultipartUploads", "ListBucketMultipartUploads"),
    ("ListParts", "ListMultipartUploadParts"),
    ("HeadObject|SelectObjectContent|GetObject(Attributes|Torrent)|GetPart", "GetObject"),
    ("(Create|Complete)MultipartUpload|UploadPart(Copy)?|CopyObject|RenameObject", "PutObject"),
    ("DeleteObjects", "DeleteObject"),
    ("(Create|Get|Delete)BucketMetadataConfiguration", r"\1BucketMetadataTableConfiguration"),
    ("DeleteBucket(?!Policy|Website|Metadata)(.+)", r"PutBucket\1"),
    ("DeletePublicAccessBlock", "PutPublicAccessBlock"),
    ("ListBucket(.+Configuration)s", r"GetBucket\1"),
    ("(Get|Put)(PublicAccessBlock|ObjectLockConfiguration)", r"\1Bucket\2"),
    ("(Get|Put)BucketCors", r"\1BucketCORS"),
    ("(Get|Put)BucketNotificationConfiguration", r"\1BucketNotification"),
    (
        "(Get|Put)Bucket(Accelerate|Analytics|Encryption|IntelligentTiering|Inventory|Lifecycle|Metrics"
        "|Replication)(Configuration)?",
        r"\1\2Configuration",
    ),
)
_VERSIONED = re.compile("(Get|Put|Delete)Object(|Acl|Tagging)")
# action: the further action that each of its parameters needs
_EXTRAS = {
    "CreateBucket": {
        "GrantRead|GrantReadACP|GrantWrite|GrantWriteACP|GrantFullControl": "PutBucketAcl",
        "CreateBucketConfiguration.Tags": "TagResource",
        "ObjectOwnership": "PutBucketOwnershipControls",
        "ObjectLockEnabledForBucket": "PutBucketObjectLockConfiguration",
    },
    "PutObject": {
        "ACL|GrantRead|GrantReadACP|GrantWriteACP|GrantFullControl": "PutObjectAcl",
        "Tagging": "PutObjectTagging",
        "ObjectLockMode": "PutObjectRetention",
        "ObjectLockLegalHoldStatus": "PutObjectLegalHold",
    },
    "DeleteObject": {"BypassGovernanceRetention": "BypassGovernanceRetention"},
    "PutObjectRetention": {"BypassGovernanceRetention": "BypassGovernanceRetention"},
}


def parts(operation: str, params: Params) -> Iterator[tuple[str, Params]]:
    action = operation
    for pattern, replacement in _RENAMES:  # In order: a later rename may apply to an earlier one's result.
        if found := re.fullmatch(pattern, action):
            action = found.expand(replacement)
    extras = [extra for path, extra in _EXTRAS.get(action, {}).items() if any(values_at(params, path))]
    objects: list[Params] = [{**params, **each} for each in values_at(params, "Delete.Objects")]
    for target in objects or [params]:
        yield _for_version(action, target), target
        yield from ((extra, target) for extra in extras)
    if "CopySource" in params:
        source = _copy_source(params["CopySource"])
        yield _for_version("GetObject", source), source


def _for_version(action: str, target: Params) -> str:
    found = _VERSIONED.fullmatch(action) if target.get("VersionId") else None
    return found.expand(r"\1ObjectVersion\2") if found else action


def _copy_source(source: str | Params) -> Params:
    if not isinstance(source, str):
        return source
    path, _, version = source.partition("?versionId=")
    bucket, _, key = path.lstrip("/").partition("/")
    return {"Bucket": bucket, "Key": key, "VersionId": version}
