"""Repositories. An image is its manifest: no layer is stored."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from moto.ecr.models import ECRBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import regional
from cloudenv.aws.settings import compact
from cloudenv.resources.pools import Repository, RepositoryConfig
from cloudenv.resources.resource import document

hooks = Hooks()


@hooks.reads(ECRBackend)
def _read(account: Account, backend: Any) -> Iterator[Repository]:
    region = backend.region_name
    for name, each in backend.repositories.items():
        config: RepositoryConfig = {
            "digests": [image.get_image_digest() for image in each.images],
            "tagged": {tag: image.get_image_digest() for image in each.images for tag in image.image_tags},
            "tags": backend.tagger.get_tag_dict_for_resource(each.arn),
            "settings": compact(
                repository_policy=each.policy,
                lifecycle=each.lifecycle_policy,
                mutability=each.image_tag_mutability,
            ),
        }
        yield regional("ecr", name, each.arn, region, config)


@hooks.before("ecr", "PutImage")
def _check_image(call: Call) -> None:
    """moto takes a digest on trust, and makes its own from the layers alone."""
    name, manifest = call.params["repositoryName"], call.params["imageManifest"]
    if not call.resource("ecr", name):
        raise AwsError("RepositoryNotFoundException", f"The repository with name '{name}' does not exist.")
    if not isinstance(document(manifest), dict):
        raise invalid_parameter("Invalid parameter at 'ImageManifest': it is no JSON object.")
    digest = f"sha256:{sha256(manifest.encode(errors='replace')).hexdigest()}"
    if call.params.setdefault("imageDigest", digest) != digest:
        raise AwsError("ImageDigestDoesNotMatchException", f"The manifest's digest is {digest}.")
