"""A recorded call, as the event that CloudTrail shows for it."""

import json
import re
from functools import cache, cached_property
from hashlib import sha256
from uuid import UUID

from cloudenv.aws import access, catalog
from cloudenv.aws.account import Account
from cloudenv.aws.call_history import LoggedCall, stand_in_key, unpack
from cloudenv.aws.catalog import Effect, Operation
from cloudenv.aws.dates import as_date, as_iso
from cloudenv.aws.names import ACCOUNT_ID, ROOT_ARN
from cloudenv.aws.services import sts
from cloudenv.aws.services.cloudtrail import elements
from cloudenv.aws.services.cloudtrail.resources import NamedResource, resources_in
from cloudenv.models import Json

_LAMBDA_V2 = re.compile(
    r"(Add|Remove)Permission|GetPolicy|(Get|Update)Function(Code|Configuration)?|(Unt|T)agResource"
)
_LAMBDA_UNDATED_FROM = "2019"
_S3_NAMES = (
    (r"(Lifecycle|Notification)Configuration$", r"\1"),
    (r"(PublicAccessBlock|ObjectLockConfiguration)$", r"Bucket\1"),
    (r"Bucket(AccelerateConfiguration)$", r"\1"),
)
# They change nothing, though their names do not say so.
_ALSO_READ_ONLY = {
    "kms": r"(Re)?Encrypt|Decrypt|Sign|Verify(Mac)?|Generate\w+|DeriveSharedSecret",
    "sts": r"AssumeRole\w*",
    "events": "TestEventPattern",
    "logs": "StartQuery|StopQuery|TestMetricFilter",
}
# Only these services' events have a `resources` field, and only their reads are found by resource.
_LIST_RESOURCES = ("s3", "s3control", "kms", "sts", "ssm", "dynamodb", "secretsmanager")
_DENIALS = ("AccessDeniedException", "AuthorizationError")


class TrailEvent:
    """Each part is worked out when it is asked for, so that a lookup pays only for what it compares."""

    source: str
    name: str
    read_only: bool

    def __init__(self, account: Account, call: LoggedCall, history: float) -> None:
        self._account, self._call, self._history = account, call, history
        self._operation, self.source, self.name, self.read_only = _about(call.service, call.operation)

    @property
    def id(self) -> str:
        return self._uuid("event")

    def _uuid(self, purpose: str) -> str:
        call = self._call
        digest = sha256(f"{purpose} {call.time} {self._history} {call.number} {call.operation}".encode())
        return str(UUID(bytes=digest.digest()[:16], version=4))

    @property
    def _arn(self) -> str:
        """A role acts only through a session."""
        call = self._call
        if ":role/" in call.caller:
            name = call.caller.rpartition("/")[2]
            return f"arn:aws:sts::{ACCOUNT_ID}:assumed-role/{name}/{name}"
        return call.caller if call.caller.startswith("arn:") else ""

    @property
    def username(self) -> str:
        return "root" if self._arn == ROOT_ARN else self._arn.rpartition("/")[2]

    @cached_property
    def _session(self) -> tuple[str, float] | None:
        return sts.latest_key(self._account, self._call.caller, self._call.time)

    @property
    def key(self) -> str:
        """A call names its caller and no key. So this is the caller's latest, or one that stands in for it."""
        if self._call.key or not self._arn:
            return self._call.key
        session = self._session if ":assumed-role/" in self._arn else None
        return session[0] if session else stand_in_key(self._arn)

    @cached_property
    def resources(self) -> list[NamedResource]:
        if self.read_only and self._call.service not in _LIST_RESOURCES:
            return []
        return resources_in(self._operation, self._call)

    def as_looked_up(self) -> Json:
        event = {
            "EventId": self.id,
            "EventName": self.name,
            "ReadOnly": str(self.read_only).lower(),
            "AccessKeyId": self.key,
            "EventTime": as_date(self._call.time),
            "EventSource": self.source,
            "Username": self.username,
            "Resources": [
                {"ResourceType": each.type, "ResourceName": name}
                for each in self.resources
                for name in each.names
            ],
            "CloudTrailEvent": json.dumps(self._record(), separators=(",", ":")),
        }
        return {name: value for name, value in event.items() if value != ""}

    def _record(self) -> Json:
        call, operation = self._call, self._operation
        by_a_service = call.invoked_by or ("" if self._arn else call.caller)
        shows_response = not self.read_only or call.service == "sts"
        listed = self.resources if call.service in _LIST_RESOURCES else ()
        resources = [{"accountId": ACCOUNT_ID, "type": each.type, "ARN": each.arn} for each in listed]
        return {
            "eventVersion": "1.11",
            "userIdentity": self._identity() | ({"invokedBy": by_a_service} if by_a_service else {}),
            "eventTime": as_iso(call.time),
            "eventSource": self.source,
            "eventName": self.name,
            "awsRegion": call.region,
            "sourceIPAddress": by_a_service or access.ordinary_context(call.region, 0)["aws:SourceIp"],
            "userAgent": by_a_service or "cloudenv",
            **self._error(),
            "requestParameters": elements.request(operation, unpack(call.request), call.region),
            "responseElements": elements.response(operation, unpack(call.response))
            if shows_response
            else None,
            "requestID": self._uuid("request"),
            "eventID": self.id,
            "readOnly": self.read_only,
            **({"resources": resources} if resources else {}),
            "eventType": "AwsApiCall",
            "managementEvent": True,
            "recipientAccountId": ACCOUNT_ID,
            "eventCategory": "Management",
        }

    def _error(self) -> Json:
        if self._call.error is None:
            return {}
        code, message = self._call.error
        return {
            "errorCode": _error_code(self._call.service, code),
            "errorMessage": elements.error_message(self._operation, unpack(self._call.request), message),
        }

    def _identity(self) -> Json:
        call = self._call
        if not self._arn:
            return {"type": "AWSService"}
        common = {"arn": self._arn, "accountId": ACCOUNT_ID, "accessKeyId": self.key}
        if self._arn == ROOT_ARN:
            return {"type": "Root", "principalId": ACCOUNT_ID, **common}
        if ":assumed-role/" not in self._arn:
            return {"type": "IAMUser", "principalId": call.holder_id, **common, "userName": self.username}
        issuer = {
            "type": "Role",
            "principalId": call.holder_id,
            "arn": call.holder_arn,
            "accountId": ACCOUNT_ID,
            "userName": self._arn.split("/")[1],
        }
        created = as_iso(self._session[1] if self._session else call.time)
        return {
            "type": "AssumedRole",
            "principalId": f"{call.holder_id}:{self.username}",
            **common,
            "sessionContext": {
                "sessionIssuer": issuer,
                "attributes": {"creationDate": created, "mfaAuthenticated": "false"},
            },
        }


@cache
def _about(service: str, name: str) -> tuple[Operation, str, str, bool]:
    """The operation, its event's source and name, and whether it only reads."""
    operation = catalog.find_operation(service, name)
    reads = operation.effect is Effect.READ or bool(re.fullmatch(_ALSO_READ_ONLY.get(service, ""), name))
    if service == "lambda":  # its older operations carry the date in their path
        date = operation.model.http["requestUri"].split("/")[1].replace("-", "")
        name += (date + "v2" * bool(_LAMBDA_V2.fullmatch(name))) * (date < _LAMBDA_UNDATED_FROM)
    for pattern, replacement in _S3_NAMES if service == "s3" else ():
        name = re.sub(pattern, replacement, name)
    return operation, f"{catalog.service_model(service).signing_name}.amazonaws.com", name, reads


def _error_code(service: str, code: str) -> str:
    """CloudTrail has the service's own name for an error, which is not always the one that a client sees."""
    if service == "ec2":
        return f"Client.{code}"
    if code in _DENIALS:
        return "AccessDenied"
    shape = catalog.service_model(service).shape_for_error_code(code)
    return str(shape.name) if shape else code
