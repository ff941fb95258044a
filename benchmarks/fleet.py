"""Fleet resets beside plain boto3 + moto, and how a write grows with the fleet.

Run `python benchmarks/fleet.py`. Figures are medians of CPU time.
"""

import time
from collections.abc import Callable
from itertools import cycle
from statistics import median

import boto3
from moto import mock_aws

from cloudenv import Episode
from cloudenv.fleet.schema import FleetSpec
from cloudenv.tasks.catalog import known_task

TASK = known_task("fleet-review")


def milliseconds(work: Callable[[], object], times: int) -> float:
    work()
    taken = []
    for _ in range(times):
        start = time.process_time()
        work()
        taken.append(time.process_time() - start)
    return median(taken) * 1000


def build_on_moto(fleet: FleetSpec, clients: dict[str, object]) -> None:
    """Only the instances and volumes: none of the images, security groups or history."""
    with mock_aws():
        ids = {}
        for each in fleet.instances:
            launch = {"ImageId": "ami-12c6146b", "InstanceType": each.type, "MinCount": 1, "MaxCount": 1}
            ids[each.name] = clients[each.region].run_instances(**launch)["Instances"][0]["InstanceId"]
        for volume in fleet.volumes:
            ec2 = clients[volume.region]
            id = ec2.create_volume(AvailabilityZone=f"{volume.region}a", Size=volume.size_gb)["VolumeId"]
            if volume.attached_to:
                ec2.attach_volume(VolumeId=id, InstanceId=ids[volume.attached_to], Device="/dev/sdf")


def reset_and_read() -> None:
    episode = Episode(TASK)
    wanted = {"VolumeIds": [episode.observation.fleet["volumes"][0]["volume_id"]]}
    result = episode.step({"service": "ec2", "operation": "DescribeVolumes", "payload": wanted})
    assert result.operation_result.status == "success"


def one_write(resources: int) -> float:
    """Stops or starts one instance, in a fleet of as many volumes as instances."""
    half = range(resources // 2)
    fleet = FleetSpec(
        levers=["delete", "terminate"],
        instances=[{"name": f"app-{n}", "type": "m5.large", "cpu": {"avg": 1, "peak": 2}} for n in half],
        volumes=[{"name": f"disk-{n}", "size_gb": 100} for n in half],
    )
    episode = Episode(TASK.model_copy(update={"fleet": fleet}), max_steps=1000)
    id = episode.observation.fleet["instances"][0]["instance_id"]
    actions = cycle(
        {"service": "ec2", "operation": f"{verb}Instances", "instance_id": id} for verb in ("Stop", "Start")
    )
    taken = milliseconds(lambda: episode.step(next(actions)), 100)
    assert episode.observation.operation_result.status == "success"
    return taken


def main() -> None:
    with mock_aws():
        regions = {asset.region for asset in TASK.fleet.assets()}
        clients = {region: boto3.client("ec2", region_name=region) for region in regions}
    moto = milliseconds(lambda: build_on_moto(TASK.fleet, clients), 5)
    reset, with_step = milliseconds(lambda: Episode(TASK), 200), milliseconds(reset_and_read, 50)
    small, large = one_write(20), one_write(200)
    print(f"fleet-review built on plain moto   {moto:8.2f} ms")
    print(f"warm reset                         {reset:8.2f} ms  {moto / reset:6.0f}x faster")
    print(f"warm reset and first EC2 call      {with_step:8.2f} ms  {moto / with_step:6.0f}x faster")
    print(f"one write, 20 resources            {small:8.2f} ms")
    print(f"one write, 200 resources           {large:8.2f} ms  {large / small:6.1f}x as long")


if __name__ == "__main__":
    main()
