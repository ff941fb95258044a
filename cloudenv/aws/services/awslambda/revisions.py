"""The RevisionId of a version, an alias or a policy. Each is a hash of the last, since a random one would
change the ids of whatever is made later."""

from hashlib import sha256
from typing import Any
from uuid import UUID

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError


def following(revision: str, branch: str = "") -> str:
    return str(UUID(bytes=sha256(f"{revision} {branch}".encode()).digest()[:16], version=4))


def renew(record: Any) -> None:
    record.revision_id = following(record.revision_id)


def require_revision(call: Call, *current: str | None) -> None:
    if "RevisionId" in call.params and call.params["RevisionId"] not in current:
        raise AwsError("PreconditionFailedException", "The RevisionId provided is not the latest.", 412)
