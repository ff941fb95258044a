"""cloudenv beside plain boto3 + moto, in CPU time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any
from unittest.mock import patch

from botocore import xform_name
from botocore.exceptions import ClientError
from moto import mock_aws
from moto.awslambda.models import LambdaFunction

from benchmarks.results import Row, at_most, faster
from benchmarks.timing import milliseconds
from benchmarks.workload import BUILD, TASK, action, client, on_boto3, on_cloudenv, reset_and_read, ten_steps
from cloudenv import Episode
from cloudenv.models import Json
from cloudenv.tasks.catalog import known_task
from cloudenv.tasks.setup.calls import empty_account
from cloudenv.tasks.setup.pipeline import build_pipeline

_MOTO_IMAGE = "ami-12c6146b"
_HARD_SEEDS = 20


def rows() -> Iterator[Row]:
    yield faster(
        f"Warm reset and first step, {TASK}", 20, *milliseconds(_pipeline_on_moto, reset_and_read, times=50)
    )
    yield faster("The same, fleet-review", 60, *milliseconds(_fleet_on_moto, _fleet_reset, times=9))
    yield faster("A whole step, on S3, SQS, IAM and Lambda", 2, *_mixed_steps())
    yield faster("DescribeInstances on 18 instances", 8, *_describing_instances())
    yield at_most("A hard task, generated and built", 1, *_generating())


@contextmanager
def plain_moto() -> Iterator[None]:
    """A bucket's test event can reach a function, which moto would run in Docker whatever its settings."""
    with mock_aws(), patch.object(LambdaFunction, "invoke", lambda *_: ""):
        yield


def _pipeline_on_moto() -> None:
    with plain_moto():
        on_boto3(BUILD)


def _fleet_on_moto() -> None:
    """Only the instances and volumes: none of the images, security groups or history."""
    fleet = known_task("fleet-review").fleet
    with plain_moto():
        ids = {}
        for each in fleet.instances:
            launch = {"ImageId": _MOTO_IMAGE, "InstanceType": each.type, "MinCount": 1, "MaxCount": 1}
            ids[each.name] = client("ec2", each.region).run_instances(**launch)["Instances"][0]["InstanceId"]
        for volume in fleet.volumes:
            ec2 = client("ec2", volume.region)
            id = ec2.create_volume(AvailabilityZone=f"{volume.region}a", Size=volume.size_gb)["VolumeId"]
            if volume.attached_to:
                ec2.attach_volume(VolumeId=id, InstanceId=ids[volume.attached_to], Device="/dev/sdf")


def _fleet_reset() -> None:
    episode = Episode("fleet-review")
    on_cloudenv(
        episode,
        [action("ec2", "DescribeVolumes", VolumeIds=[episode.observation.fleet["volumes"][0]["volume_id"]])],
    )


def _mixed_steps() -> list[float]:
    episode, theirs, ours = Episode(TASK, max_steps=10**6), count(), count()
    with plain_moto():
        on_boto3(BUILD)
        both = milliseconds(
            lambda: on_boto3(ten_steps(next(theirs))),
            lambda: on_cloudenv(episode, ten_steps(next(ours))),
            times=40,
        )
    return [each / 10 for each in both]


def _describing_instances() -> list[float]:
    episode, describe = Episode("sandbox"), [action("ec2", "DescribeInstances")]
    image = on_cloudenv(episode, [action("ec2", "DescribeImages")]).observation.operation_result.result[
        "Images"
    ][0]
    launch = {"InstanceType": "m5.large", "MinCount": 1, "MaxCount": 1}
    on_cloudenv(episode, [action("ec2", "RunInstances", ImageId=image["ImageId"], **launch)] * 18)
    with plain_moto():
        on_boto3([action("ec2", "RunInstances", ImageId=_MOTO_IMAGE, **launch)] * 18)
        return milliseconds(lambda: on_boto3(describe), lambda: on_cloudenv(episode, describe), times=15)


def _generating() -> list[float]:
    """Means over many seeds. moto is given the calls that make the healthy pipeline, and nothing else."""
    recordings = [_calls_that_build(seed) for seed in range(_HARD_SEEDS)]
    seeds = count(_HARD_SEEDS)

    def on_moto() -> None:
        for calls in recordings:
            with plain_moto():
                _repeat(calls)

    def generated() -> None:
        for _ in range(_HARD_SEEDS):
            Episode("gen-repair-hard", seed=next(seeds))

    return [each / _HARD_SEEDS for each in milliseconds(on_moto, generated, times=3)]


def _calls_that_build(seed: int) -> list[tuple[str, str, Json, Json]]:
    account, calls = empty_account(), []
    call = account.call

    def recording(service: str, operation: str, payload: Json | None = None, **how: Any) -> Json:
        calls.append((service, operation, payload or {}, result := call(service, operation, payload, **how)))
        return result

    account.call = recording
    build_pipeline(account, known_task("gen-repair-hard", seed))
    return calls


def _repeat(calls: list[tuple[str, str, Json, Json]]) -> None:
    """With each id that cloudenv made replaced by the one that moto makes."""
    ids: dict[str, str] = {}
    for service, operation, payload, recorded in calls:
        with suppress(ClientError):
            result = getattr(client(service), xform_name(operation))(**_replaced(payload, ids))
            ids.update(_ids_that_differ(recorded, result))


def _replaced(value: Any, ids: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, ids) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, ids) for item in value]
    return ids.get(value, value) if isinstance(value, str) else value


def _ids_that_differ(ours: Any, theirs: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours.keys() & theirs.keys():
            yield from _ids_that_differ(ours[key], theirs[key], key)
    elif isinstance(ours, list) and isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=False):
            yield from _ids_that_differ(*pair)
    elif isinstance(ours, str) and ours != theirs and re.search("(?i)(id|arn)$", name):
        yield ours, theirs
