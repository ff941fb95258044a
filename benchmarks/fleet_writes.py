"""The CPU time of one write on a region of 200 resources, as a ratio to the same write on one of 20.

A write is the call, with its authorisation and the inventory brought up to date. Run it with
`python -m benchmarks.fleet_writes`.
"""

import time
from collections.abc import Callable
from statistics import median

from cloudenv.aws.account import Account, Snapshot
from cloudenv.aws.prices import price_table
from cloudenv.aws.services.ec2.images import stock_image
from cloudenv.models import Json

SMALL, LARGE = 20, 200
ROUNDS, REPEATS = 9, 15

# Given an instance, a volume and the number of the repeat.
WRITES: dict[str, Callable[[str, str, int], list[tuple[str, Json]]]] = {
    "CreateTags": lambda instance, _, n: [
        ("CreateTags", {"Resources": [instance], "Tags": [{"Key": "n", "Value": str(n)}]})
    ],
    "Stop, modify, start": lambda instance, _, n: [
        ("StopInstances", {"InstanceIds": [instance]}),
        (
            "ModifyInstanceAttribute",
            {"InstanceId": instance, "InstanceType": {"Value": f"m5.{'x' * (n % 2)}large"}},
        ),
        ("StartInstances", {"InstanceIds": [instance]}),
    ],
    "ModifyVolume": lambda _, volume, n: [("ModifyVolume", {"VolumeId": volume, "Size": 9 + n})],
}


def fleet(resources: int, reserved: bool) -> Account:
    """Tagged instances, each with its root volume."""
    account = Account(Snapshot(facts={"prices": price_table()}))
    subnet = account.call("ec2", "DescribeSubnets")["Subnets"][0]["SubnetId"]
    launch = {
        "ImageId": stock_image("us-east-1"),
        "InstanceType": "m5.large",
        "MinCount": 1,
        "MaxCount": resources // 2,
        "NetworkInterfaces": [{"DeviceIndex": 0, "SubnetId": subnet, "AssociatePublicIpAddress": False}],
        "TagSpecifications": [{"ResourceType": "instance", "Tags": [{"Key": "team", "Value": "web"}]}],
    }
    account.call("ec2", "RunInstances", launch)
    if reserved:
        offered = account.call("ec2", "DescribeReservedInstancesOfferings", {"InstanceType": "m5.large"})
        offering = offered["ReservedInstancesOfferings"][0]["ReservedInstancesOfferingId"]
        order = {"ReservedInstancesOfferingId": offering, "InstanceCount": resources // 4}
        account.call("ec2", "PurchaseReservedInstancesOffering", order)
    return account


def seconds_per_write(start: Account, name: str) -> float:
    account = start.fork()
    account.call("ec2", "DescribeVpcs")  # the first call after a fork also unpickles the region
    instance, volume = (account.inventory.of_kind(kind)[0].name for kind in ("ec2", "volume"))
    calls = [call for n in range(REPEATS) for call in WRITES[name](instance, volume, n)]
    began = time.process_time()
    for operation, payload in calls:
        account.call("ec2", operation, payload)
    return (time.process_time() - began) / len(calls)


def main() -> None:
    for reserved in (False, True):
        fleets = fleet(SMALL, reserved), fleet(LARGE, reserved)
        for name in WRITES:
            rounds = [[seconds_per_write(each, name) for each in fleets] for _ in range(ROUNDS)]
            small, large = map(median, zip(*rounds, strict=True))
            label = f"{name}{', half reserved' * reserved}"
            print(f"{label:36} {small * 1e3:.2f} ms  {large * 1e3:.2f} ms  {large / small:.2f}x")


if __name__ == "__main__":
    main()
