"""The code of functions and of layers, as it is uploaded and as something stored."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from moto.awslambda.models import LambdaBackend
from moto.s3.exceptions import S3ClientError
from moto.s3.models import FakeKey, S3Backend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.services.awslambda.refusals import invalid
from cloudenv.aws.stores import Store, StoredItem, as_bytes, store_of
from cloudenv.models import Json

hooks = Hooks()

RUNTIME = r"(nodejs|python|java|dotnet|dotnetcore|ruby|go|provided)[\w.-]*"


def checked(call: Call, code: Json, is_zip: bool) -> Json:
    """The parameters that name the code, as moto is to get them: it reads only an object's latest version."""
    is_strict = not call.account.is_being_built
    sources = [name for name in ("ZipFile", "S3Key", "ImageUri") if name in code]
    if not sources or (is_strict and len(sources) > 1):
        raise invalid("Please provide one source for the code.")
    if is_strict and is_zip == ("ImageUri" in code):
        raise invalid("An ImageUri is for a function whose PackageType is Image, which takes nothing else.")
    archive = code.get("ZipFile")
    if is_strict and "S3Key" in code:
        archive = _download(call, code)
    if is_strict and archive is not None and not zipfile.is_zipfile(io.BytesIO(archive)):
        raise invalid("Could not unzip uploaded file. Please check your file, then try to upload again.")
    return code | {"ZipFile": archive} if archive and "S3ObjectVersion" in code else code


def _download(call: Call, code: Json) -> bytes:
    backend, failed = call.account.backend(S3Backend, "aws"), "Error occurred while GetObject. S3 Error Code"
    if (bucket := backend.buckets.get(code.get("S3Bucket", ""))) is None:
        raise invalid(f"{failed}: NoSuchBucket.")
    if bucket.region_name != call.region:
        raise invalid(f"{failed}: PermanentRedirect. The bucket is in {bucket.region_name}.")
    try:
        found = backend.get_object(bucket.name, code["S3Key"], code.get("S3ObjectVersion"))
    except S3ClientError:
        found = None
    if not isinstance(found, FakeKey):
        raise invalid(f"{failed}: {'NoSuchVersion' if 'S3ObjectVersion' in code else 'NoSuchKey'}.")
    return bytes(found.value)


@hooks.stores(LambdaBackend)
def _packages(account: Account, backend: Any) -> Iterator[Store]:
    """A package's hash stands for it."""
    for name, stored in backend._lambdas._functions.items():
        versions = (*stored["versions"], stored["latest"])
        yield store_of(node_id("lambda", name, backend.region_name), *map(_code, versions))
    for name, layer in backend._layers._layers.items():
        yield store_of(
            node_id("lambda-layer", name, backend.region_name), *map(_code, layer.layer_versions.values())
        )


def _code(version: Any) -> StoredItem:
    return StoredItem(as_bytes(getattr(version, "code_sha_256", "")))
