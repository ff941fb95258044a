"""The subnets and security groups that a function runs in."""

from cloudenv.aws import access
from cloudenv.aws.account import Call
from cloudenv.aws.names import arn
from cloudenv.aws.services.awslambda.refusals import invalid
from cloudenv.iam import Principal
from cloudenv.models import Json

_KINDS = {"SubnetIds": "subnet", "SecurityGroupIds": "security-group"}


def check(call: Call, role: str) -> None:
    given = call.params.get("VpcConfig", {})
    if not any(map(given.get, _KINDS)):
        return
    if not all(map(given.get, _KINDS)):
        raise invalid("SubnetIds and SecurityGroupIds must both be given, or both be empty.")
    vpcs = set()
    for field, kind in _KINDS.items():
        for id in given[field]:
            if (found := call.resource(kind, id)) is None:
                raise invalid(f"The {kind} {id} does not exist.")
            vpcs.add(found.config["vpc"])
    if len(vpcs) > 1:
        raise invalid("The subnets and security groups must all be in one VPC.")
    inventory, interface = call.account.inventory, arn("ec2", "network-interface/*", call.region)
    context = access.ordinary_context(call.region, call.account.now)
    holder = inventory.at(role)
    if not (
        holder
        and access.decide(
            inventory, Principal.of_arn(holder.arn), "ec2:CreateNetworkInterface", interface, context
        ).allowed
    ):
        raise invalid(
            "The provided execution role does not have permissions to call CreateNetworkInterface on EC2"
        )


def described(call: Call) -> Json:
    given = {"Ipv6AllowedForDualStack": False, **call.params["VpcConfig"]}
    subnet = call.resource("subnet", given["SubnetIds"][0]) if given["SubnetIds"] else None
    return {**given, "VpcId": subnet.config["vpc"] if subnet else ""}
