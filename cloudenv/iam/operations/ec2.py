"""EC2, where an id's prefix tells the type of its resource."""

import re
from collections.abc import Iterator

from cloudenv.iam.operations.templates import Params, values_at

_TYPES = {
    "acl": "network-acl",
    "ami": "image",
    "cgw": "customer-gateway",
    "cr": "capacity-reservation",
    "dopt": "dhcp-options",
    "eigw": "egress-only-internet-gateway",
    "eipalloc": "elastic-ip",
    "eni": "network-interface",
    "fl": "vpc-flow-log",
    "fleet": "fleet",
    "h": "dedicated-host",
    "i": "instance",
    "igw": "internet-gateway",
    "key": "key-pair",
    "lt": "launch-template",
    "nat": "natgateway",
    "pcx": "vpc-peering-connection",
    "pl": "prefix-list",
    "rtb": "route-table",
    "sfr": "spot-fleet-request",
    "sg": "security-group",
    "sir": "spot-instances-request",
    "snap": "snapshot",
    "subnet": "subnet",
    "tgw": "transit-gateway",
    "tgw-attach": "transit-gateway-attachment",
    "tgw-rtb": "transit-gateway-route-table",
    "vgw": "vpn-gateway",
    "vol": "volume",
    "vpc": "vpc",
    "vpce": "vpc-endpoint",
    "vpn": "vpn-connection",
}
_WITHOUT_ACCOUNT = ("image", "snapshot")
# What an operation makes, where that is not Create<Type>.
_MAKES = {
    "RunInstances": ("instance", "volume", "network-interface"),
    "AllocateAddress": ("elastic-ip",),
    "CopyImage": ("image",),
    "CopySnapshot": ("snapshot",),
    "CreateFlowLogs": ("vpc-flow-log",),
    "CreateImage": ("image", "snapshot"),
    "CreateKeyPair": (),
    "CreateManagedPrefixList": ("prefix-list",),
    "CreateSnapshots": ("snapshot",),
    "RegisterImage": ("image",),
    "RequestSpotFleet": ("spot-fleet-request",),
    "RequestSpotInstances": ("spot-instances-request",),
}
_ID_PARAMETER = re.compile(r"(?!Source|Destination).*Ids?|Resources")
_NESTED_IDS = ("LaunchTemplate.LaunchTemplateId", "NetworkInterfaces.SubnetId", "NetworkInterfaces.Groups")
_NAMED = {"KeyName": "key-pair", "LaunchTemplateName": "launch-template"}
_ONLY_ITS_TABLE = ("CreateRoute", "ReplaceRoute", "DeleteRoute")


def requirements(operation: str, params: Params, region: str, account: str) -> Iterator[tuple[str, str]]:
    def arn(kind: str, name: str) -> str:
        return f"arn:aws:ec2:{region}:{'' if kind in _WITHOUT_ACCOUNT else account}:{kind}/{name}"

    is_listing = operation.startswith("Describe") and not operation.endswith("Attribute")
    arns = [] if is_listing else [arn(kind, name) for kind, name in _resources(operation, params)]
    yield from ((operation, resource) for resource in arns or ["*"])
    for kind in values_at(params, "TagSpecifications.ResourceType"):
        yield "CreateTags", arn(kind, "*")


def _resources(operation: str, params: Params) -> Iterator[tuple[str, str]]:
    made = _made_by(operation)
    yield from ((kind, "*") for kind in made)
    paths = [*filter(_ID_PARAMETER.fullmatch, params), *_NESTED_IDS]
    for path in ["RouteTableId"] if operation in _ONLY_ITS_TABLE else paths:
        for value in map(str, values_at(params, path)):
            if kind := _TYPES.get(value.rpartition("-")[0]):
                yield kind, value
    for name, kind in _NAMED.items():
        if name in params and kind not in made:
            yield kind, params[name]


def _made_by(operation: str) -> tuple[str, ...]:
    by_name = (kind for kind in _TYPES.values() if f"create{kind.replace('-', '')}" == operation.lower())
    return _MAKES[operation] if operation in _MAKES else tuple(by_name)
