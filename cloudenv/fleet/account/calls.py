"""The real calls that each move is made of."""

from base64 import b64decode
from collections.abc import Callable

from cloudenv.aws.errors import AwsError
from cloudenv.fleet.kinds.capacity import BILLED_BY_USE
from cloudenv.fleet.moves import shard_steps
from cloudenv.fleet.verdict.reading import Reading
from cloudenv.models import Json

# Makes a call, by service, operation and payload, in the target's region.
MakeCall = Callable[[str, str, Json], Json]

_ONE_YEAR = 365 * 86_400
_REMOVALS: dict[str, tuple[str, str, str]] = {
    "volume": ("ec2", "DeleteVolume", "VolumeId"),
    "root_volume": ("ec2", "DeleteVolume", "VolumeId"),
    "snapshot": ("ec2", "DeleteSnapshot", "SnapshotId"),
    "address": ("ec2", "ReleaseAddress", "AllocationId"),
    "nat_gateway": ("ec2", "DeleteNatGateway", "NatGatewayId"),
    "cache": ("elasticache", "DeleteCacheCluster", "CacheClusterId"),
    "stream": ("kinesis", "DeleteStream", "StreamName"),
    "table": ("dynamodb", "DeleteTable", "TableName"),
}


def remove(call: MakeCall, target: Reading, _size: str | None = None) -> None:
    if target.kind == "instance":
        call("ec2", "TerminateInstances", {"InstanceIds": [target.aws_id]})
    elif target.kind == "database":
        call("rds", "DeleteDBInstance", {"DBInstanceIdentifier": target.aws_id, "SkipFinalSnapshot": True})
    elif target.kind in _REMOVALS:
        service, operation, identifier = _REMOVALS[target.kind]
        call(service, operation, {identifier: target.aws_id})
    else:
        raise AwsError("InvalidTarget", f"{target.aws_id} cannot be removed by a shorthand.")


def resize(call: MakeCall, target: Reading, size: str | None) -> None:
    if not size:
        raise AwsError("MissingParameter", "A resize needs new_type.")
    id, now = target.aws_id, {"ApplyImmediately": True}
    match target.kind:
        case "instance":
            if target.running:
                call("ec2", "StopInstances", {"InstanceIds": [id]})
            call("ec2", "ModifyInstanceAttribute", {"InstanceId": id, "InstanceType": {"Value": size}})
            call("ec2", "StartInstances", {"InstanceIds": [id]})
        case "database":
            call("rds", "ModifyDBInstance", {"DBInstanceIdentifier": id, "DBInstanceClass": size, **now})
        case "cache":
            call("elasticache", "ModifyCacheCluster", {"CacheClusterId": id, "CacheNodeType": size, **now})
        case "volume" | "root_volume":
            volume_type, _, rest = size.partition("/")
            provisioned = _numbers(rest, "gp3, gp3/IOPS or gp3/IOPS/MBps", 0, 1, 2)
            settings = dict(zip(("Iops", "Throughput"), provisioned, strict=False))
            call("ec2", "ModifyVolume", {"VolumeId": id, "VolumeType": volume_type, **settings})
        case "stream":
            [shards] = _numbers(size, "a number of shards, such as 4", 1)
            for count in [shards] if target.size == BILLED_BY_USE else shard_steps(int(target.size), shards):
                scaling = {"TargetShardCount": count, "ScalingType": "UNIFORM_SCALING"}
                call("kinesis", "UpdateShardCount", {"StreamName": id, **scaling})
        case "table":
            reads, writes = _numbers(size, "read and write units, such as 10/5", 2)
            units = {"ReadCapacityUnits": reads, "WriteCapacityUnits": writes}
            if target.size != f"{reads}/{writes}":  # which DynamoDB would refuse
                call("dynamodb", "UpdateTable", {"TableName": id, "ProvisionedThroughput": units})
        case _:
            raise AwsError("InvalidTarget", f"{id} has no size to change.")


def convert_to_spot(call: MakeCall, target: Reading, size: str | None) -> None:
    """The replacement takes over the old instance's network, tags, profile, user data, address and data volumes."""
    if target.spot and size in (None, target.size):
        raise AwsError("InvalidTarget", f"{target.aws_id} is already a spot instance.")
    [old] = call("ec2", "DescribeInstances", {"InstanceIds": [target.aws_id]})["Reservations"][0]["Instances"]
    launch = {"ImageId": old["ImageId"], "InstanceType": size or target.size, "MinCount": 1, "MaxCount": 1}
    launch |= {"InstanceMarketOptions": {"MarketType": "spot"}, "SubnetId": old["SubnetId"]}
    if groups := [group["GroupId"] for group in old.get("SecurityGroups", ())]:
        launch["SecurityGroupIds"] = groups
    if tags := [tag for tag in old.get("Tags", ()) if not tag["Key"].startswith("aws:")]:
        launch["TagSpecifications"] = [{"ResourceType": "instance", "Tags": tags}]
    if profile := old.get("IamInstanceProfile"):
        launch["IamInstanceProfile"] = {"Arn": profile["Arn"]}
    if target.has_user_data:
        asked = {"InstanceId": target.aws_id, "Attribute": "userData"}
        encoded = call("ec2", "DescribeInstanceAttribute", asked)["UserData"]["Value"]
        launch["UserData"] = b64decode(encoded).decode(errors="replace")
    new = {"InstanceId": call("ec2", "RunInstances", launch)["Instances"][0]["InstanceId"]}
    if old.get("PublicIpAddress"):
        attached = {"Filters": [{"Name": "instance-id", "Values": [target.aws_id]}]}
        for address in call("ec2", "DescribeAddresses", attached)["Addresses"]:
            moved = {"AllocationId": address["AllocationId"], "AllowReassociation": True}
            call("ec2", "AssociateAddress", {**new, **moved})
    remove(call, target)
    for interface in old["NetworkInterfaces"]:
        if (place := interface["Attachment"])["DeviceIndex"] and not place["DeleteOnTermination"]:
            kept = {
                "NetworkInterfaceId": interface["NetworkInterfaceId"],
                "DeviceIndex": place["DeviceIndex"],
            }
            call("ec2", "AttachNetworkInterface", {**new, **kept})
    for disk in old.get("BlockDeviceMappings", ()):
        if not disk["Ebs"]["DeleteOnTermination"] and disk["DeviceName"] != old["RootDeviceName"]:
            call(
                "ec2",
                "AttachVolume",
                {**new, "VolumeId": disk["Ebs"]["VolumeId"], "Device": disk["DeviceName"]},
            )


def reserve(call: MakeCall, target: Reading, size: str | None) -> None:
    wanted = {"InstanceType": size or target.size, "OfferingType": "All Upfront", "MaxDuration": _ONE_YEAR}
    offerings = call("ec2", "DescribeReservedInstancesOfferings", wanted)["ReservedInstancesOfferings"]
    if not offerings:
        raise AwsError(
            "InvalidParameterValue", f"No reservation is offered for {wanted['InstanceType']!r:.100}."
        )
    offering = {"ReservedInstancesOfferingId": offerings[0]["ReservedInstancesOfferingId"]}
    call("ec2", "PurchaseReservedInstancesOffering", {**offering, "InstanceCount": 1})


def _numbers(text: str, shape: str, *counts: int) -> list[int]:
    parts = text.split("/") if text else []
    if len(parts) not in counts or not all(
        part.isdecimal() and len(part) < 7 and int(part) for part in parts
    ):
        raise AwsError("InvalidParameterValue", f"For this target, new_type is {shape}.")
    return [int(part) for part in parts]
