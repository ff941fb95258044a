"""Repeatable key pairs and endpoint services, bounded filters, and catalogues in pages."""

import base64
import textwrap
from typing import Any

from moto.core.base_backend import BaseBackend
from moto.core.responses import ActionResult
from moto.ec2 import utils
from moto.ec2.models import key_pairs, vpcs
from moto.ec2.models.availability_zones_and_regions import RegionsAndZonesBackend
from moto.ec2.responses.instances import InstanceResponse

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.containment import _keys
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page

hooks = Hooks()
patches = Patches()

_GATEWAY_ENDPOINTS = ("dynamodb", "s3")
_PAGE = 100

patches.override(utils, "rsa.generate_private_key")(_keys.rsa_key)
patches.override(utils, "Ed25519PrivateKey.generate")(_keys.ed25519_key)


@patches.override(key_pairs, "random_ed25519_key_pair")
def _with_fixed_check_number(original: Any) -> Any:
    """OpenSSH's format repeats a random number in the key, to tell a wrong passphrase by."""
    pair = original()
    first, *lines, last = pair["material"].decode().splitlines()
    key = bytearray(base64.b64decode("".join(lines)))
    key[98:106] = bytes(8)
    lines = textwrap.wrap(base64.b64encode(key).decode(), 70)
    return pair | {"material": "\n".join((first, *lines, last, "")).encode()}


@patches.override(vpcs.VPCBackend, "_collect_default_endpoint_services")
def _endpoint_services(_: Any, account_id: str, region: str) -> list[Any]:
    """moto imports dozens of services to ask them, and keeps the first episode's ids for the process."""
    zones = [zone.name for zone in RegionsAndZonesBackend.zones.get(region, ())]
    describe = BaseBackend.default_vpc_endpoint_service_factory
    names = sorted({*vpcs.AWS_ENDPOINT_SERVICES, *_GATEWAY_ENDPOINTS})
    with ambient.world().seeded_by(f"endpoint services {region}"):
        return [
            *(each for name in names for each in describe(region, zones, name)),
            *(each for name in _GATEWAY_ENDPOINTS for each in describe(region, zones, name, "Gateway")),
        ]


@hooks.before("ec2", *(name for name in catalog.operation_names("ec2") if name.startswith("Describe")))
def _bound_filters(call: Call) -> None:
    """AWS's own limits. They also keep the patterns within the cache that Python has for compiled ones."""
    filters = call.params.get("Filters", [])
    values = [value for each in filters for value in each.get("Values", ())]
    if len(filters) > 50 or len(values) > 200 or any(len(value) > 255 for value in values):
        message = "The limits are 50 filters, 200 filter values in all, and 255 characters in a value."
        raise AwsError("FilterLimitExceeded", message)
    charge(25 * sum(map(len, values)))


@patches.override(utils, "fnmatch.fnmatch")
def _paid_match(original: Any, text: str, pattern: str) -> Any:
    """A filter tries each of its values on each resource. They do not backtrack, so a price bounds them."""
    charge(2 + len(text) * len(pattern) // 200)
    return original(text, pattern)


@patches.override(utils, "fnmatch.translate")
def _paid_translation(original: Any, pattern: str) -> Any:
    """moto turns a tag filter's values into regular expressions again each time that it tries them."""
    charge(10 + 2 * len(pattern))
    return original(pattern)


@patches.override(InstanceResponse, "describe_instance_types", "describe_instance_type_offerings")
def _in_pages(original: Any, self: Any) -> Any:
    """moto would answer with its whole catalogue, which takes it seconds."""
    ((name, rows),) = original(self).result.items()
    size = max(1, min(self._get_param("MaxResults") or _PAGE, _PAGE))
    return ActionResult(page({"NextToken": self._get_param("NextToken")}, name, rows, size))
