"""Faults in a pool, or in the network of a pool or of a function in a VPC. Any connection of theirs can have them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from cloudenv.aws.names import registry
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.kind import Calls, Edit
from cloudenv.graph.web import deploying
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.resources.resource import Resource
from cloudenv.tasks.faults.fault import Fault, FaultSite, switching
from cloudenv.tasks.schema import ResourceSpec
from cloudenv.tasks.setup.networks import ANYWHERE, group_for_endpoints, interface_endpoint
from cloudenv.tasks.setup.web import IMAGE_TAG, PULLING, is_in_a_vpc, memory_for

_LEAST_MEMORY = 1024
_ADDRESSES_TO_FILL = 30, 29  # a /26 has 59, and an interface at most 50


def possible(site: FaultSite) -> dict[str, Fault]:
    for spec in (site.task.nodes[id] for id in (site.link.source, site.link.target) if id in site.task.nodes):
        if spec.kind in POOL_KINDS or is_in_a_vpc(spec, site.links):
            edits = _in_its_network(site, spec) | _OF_KIND.get(spec.kind, lambda _: {})(spec)
            return {name: Fault((spec.id, name), edit) for name, edit in edits.items()}
    return {}


def _on(spec: ResourceSpec, calls: Callable[[Any], list[ApiCall]]) -> Calls:
    """Gives `calls` the pool as it is when the edit is made."""
    return lambda inventory: calls(inventory.get(spec.id))


def _setting(
    spec: ResourceSpec, calls: Callable[..., list[ApiCall]], field: str, wrong: object, right: object
) -> Edit:
    return Edit(*(_on(spec, partial(calls, **{field: each})) for each in (wrong, right)))


def _relaunching(spec: ResourceSpec, field: str, wrong: object, right: object) -> Edit:
    return _setting(spec, deploying.relaunched, field, wrong, right)


def _resizing(spec: ResourceSpec, field: str) -> Edit:
    return _setting(spec, lambda pool, **size: [deploying.updated(pool, **size)], field, 0, spec.copies)


def _of_a_service(spec: ResourceSpec) -> dict[str, Edit]:
    image = f"{registry()}/{spec.name}"
    pulling = {"RoleName": f"{spec.name}-execution-role", "PolicyArn": PULLING}
    edits = {
        "missing_image": _relaunching(spec, "image", f"{image}:v{IMAGE_TAG}", f"{image}:{IMAGE_TAG}"),
        "missing_pull_grant": switching("iam", "DetachRolePolicy", "AttachRolePolicy", pulling),
        "scaled_to_zero": _resizing(spec, "desiredCount"),
        "full_subnet": Edit(_on(spec, _crowding), partial(_spreading, spec)),
    }
    if spec.megabytes > _LEAST_MEMORY:
        edits["too_little_memory"] = _relaunching(spec, "memory", _LEAST_MEMORY, memory_for(spec))
    return edits


def _placed_in(service: Resource, subnets: list[str]) -> ApiCall:
    network = {"subnets": subnets, "securityGroups": list(service.config["security_groups"])}
    return deploying.updated(service, networkConfiguration={"awsvpcConfiguration": network})


def _crowding(service: Resource) -> list[ApiCall]:
    """It is held to one subnet, and a batch job takes all of that one's addresses."""
    subnet = service.config["subnets"][0]
    stops = (ApiCall("ecs", "StopTask", {"task": each["id"]}) for each in service.config["running"])
    job = {"SubnetId": subnet, "Description": "batch workers"}
    taken = (job | {"SecondaryPrivateIpAddressCount": each - 1} for each in _ADDRESSES_TO_FILL)
    return [
        _placed_in(service, [subnet]),
        *stops,
        *(ApiCall("ec2", "CreateNetworkInterface", each) for each in taken),
    ]


def _spreading(spec: ResourceSpec, inventory: Inventory) -> list[ApiCall]:
    service = inventory.get(spec.id)
    assert service
    return [_placed_in(service, [each.name for each in _subnets(spec, inventory)])]


def _of_a_group(spec: ResourceSpec) -> dict[str, Edit]:
    def with_its_image(inventory: Inventory) -> list[ApiCall]:
        own = next(
            each for each in inventory.of_kind("image") if each.config["name"] == f"{spec.name}-{IMAGE_TAG}"
        )
        return _on(spec, partial(deploying.relaunched, image=own.name))(inventory)

    launching = {"AutoScalingGroupName": spec.name, "ScalingProcesses": ["Launch"]}
    return {
        "missing_image": Edit(
            _on(spec, partial(deploying.relaunched, image="ami-0c7217cdde317cfec")), with_its_image
        ),
        "scaled_to_zero": _resizing(spec, "DesiredCapacity"),
        "suspended_launch": switching("autoscaling", "SuspendProcesses", "ResumeProcesses", launching),
    }


_OF_KIND = {"ecs": _of_a_service, "autoscaling": _of_a_group}


def _subnets(spec: ResourceSpec, inventory: Inventory) -> list[Resource]:
    return [
        each
        for each in inventory.of_kind("subnet")
        if each.config["tags"].get("Name") == f"{spec.name}-private"
    ]


def _in_its_network(site: FaultSite, spec: ResourceSpec) -> dict[str, Edit]:
    def route(verb: str, inventory: Inventory) -> list[ApiCall]:
        way = {
            "RouteTableId": _subnets(spec, inventory)[0].config["route_table"],
            "DestinationCidrBlock": ANYWHERE,
        }
        gateway = {"NatGatewayId": inventory.of_kind("nat-gateway")[0].name} if verb == "Create" else {}
        return [ApiCall("ec2", f"{verb}Route", way | gateway)]

    def replies(verb: str, inventory: Inventory) -> list[ApiCall]:
        """Blocks the pool's replies to its load balancer, or the replies to its own calls, by their high ports."""
        outward = site.link.target == spec.id
        entry = {
            "NetworkAclId": _subnets(spec, inventory)[0].config["acl"],
            "RuleNumber": 90,
            "Egress": outward,
        }
        ports = {"From": 10_000, "To": 65_535}
        deny = {"Protocol": "6", "RuleAction": "deny", "CidrBlock": ANYWHERE, "PortRange": ports}
        return [ApiCall("ec2", f"{verb}NetworkAclEntry", entry | (deny if verb == "Create" else {}))]

    def without_endpoint(inventory: Inventory) -> list[ApiCall]:
        endpoints = inventory.of_kind("vpc-endpoint")
        ids = [each.name for each in endpoints if each.config["service"].endswith(".ecr.dkr")]
        return [ApiCall("ec2", "DeleteVpcEndpoints", {"VpcEndpointIds": ids})]

    def with_endpoint(inventory: Inventory) -> list[ApiCall]:
        subnets, group = _subnets(spec, inventory), group_for_endpoints(inventory)
        return [
            interface_endpoint(subnets[0].config["vpc"], "ecr.dkr", [each.name for each in subnets], group)
        ]

    edits = {"blocked_return_path": Edit(partial(replies, "Create"), partial(replies, "Delete"))}
    calls_aws = spec.kind == "ecs" or any(each.source == spec.id and each.kind.acts_as for each in site.links)
    if spec.way_out == "nat" and calls_aws:
        edits["missing_route"] = Edit(partial(route, "Delete"), partial(route, "Create"))
    elif spec.kind == "ecs":
        edits["missing_endpoint"] = Edit(without_endpoint, with_endpoint)
    return edits
