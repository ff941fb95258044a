"""Parameters."""

from collections.abc import Iterator
from typing import Any

from moto.ssm.models import SimpleSystemManagerBackend

from cloudenv.aws.account import Account
from cloudenv.aws.inventory import Resource
from cloudenv.aws.names import arn, node_id
from cloudenv.aws.services import reads


@reads(SimpleSystemManagerBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for name, versions in dict.items(backend._parameters):
        if versions and not name.startswith("/aws/"):
            latest = versions[-1]
            config = {
                "type": latest.parameter_type,
                "key": latest.keyid if latest.parameter_type == "SecureString" else None,
                "version": latest.version,
            }
            own_arn = arn("ssm", f"parameter/{name.removeprefix('/')}", region)
            yield Resource(node_id("ssm", name, region), "ssm", name, own_arn, region, config)
