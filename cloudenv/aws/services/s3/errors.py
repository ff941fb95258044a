"""The errors that many of S3's calls share."""

from functools import partial

from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without_none

invalid_request = partial(AwsError, "InvalidRequest")
malformed = partial(AwsError, "MalformedXML")


def invalid(message: str, name: str | None = None, value: object = None) -> AwsError:
    details = {"ArgumentName": name, "ArgumentValue": value[:300] if isinstance(value, str) else value}
    return AwsError("InvalidArgument", message, **without_none(details))


def unsupported_header(header: str, **details: str) -> AwsError:
    """For what S3 itself answers with NotImplemented."""
    return AwsError("NotImplemented", f"{header} is not supported like this.", 501, Header=header, **details)


def no_such_key(key: str, **details: str) -> AwsError:
    return AwsError("NoSuchKey", "The specified key does not exist.", 404, Key=key, **details)


def no_such_version(key: str, id: str) -> AwsError:
    return AwsError("NoSuchVersion", "The specified version does not exist.", 404, Key=key, VersionId=id)
