"""The CPU and memory that Fargate takes."""

import pytest

from cloudenv import Episode
from tests.helpers import call, ok

FARGATE = {"requiresCompatibilities": ["FARGATE"]}


def register(**settings):
    containers = [{"name": "web", "image": "nginx"}]
    return call("ecs", "RegisterTaskDefinition", family="app", containerDefinitions=containers, **settings)


def refusal(episode, action):
    error = episode.step(action).operation_result.error
    return error and f"{error.code}: {error.message}"


@pytest.mark.parametrize(
    "size",
    [
        "256/512",
        ".25 vCPU/0.5GB",
        "512/4096",
        "1 vcpu/2 GB",
        "2048/16384",
        "4096/30GB",
        "8192/20GB",
        "16 vCPU/120 GB",
    ],
)
def test_fargate_takes_the_documented_pairs(size):
    cpu, memory = size.split("/")
    ok(Episode("sandbox"), register(cpu=cpu, memory=memory, **FARGATE))


@pytest.mark.parametrize(
    "size",
    [
        "256/1536",
        "256/4096",
        "512/512",
        "300/1024",
        "4096/31GB",
        "8192/17GB",
        "16384/36GB",
        "1GB/2048",
        "nan/inf",
    ],
)
def test_fargate_refuses_other_pairs(size):
    cpu, memory = size.split("/")
    assert refusal(Episode("sandbox"), register(cpu=cpu, memory=memory, **FARGATE)) == (
        f"ClientException: No Fargate configuration exists for given values: {cpu} CPU, {memory} memory. "
        "See the Amazon ECS documentation for the valid values."
    )


@pytest.mark.parametrize(("given", "missing"), [("cpu", "memory"), ("memory", "cpu")])
def test_fargate_needs_both(given, missing):
    assert f"requires that '{missing}' be" in refusal(
        Episode("sandbox"), register(**{given: "512"}, **FARGATE)
    )


def test_windows_needs_a_whole_vcpu():
    episode, platform = Episode("sandbox"), {"operatingSystemFamily": "WINDOWS_SERVER_2022_CORE"}
    assert refusal(episode, register(cpu="512", memory="2048", runtimePlatform=platform, **FARGATE))
    ok(episode, register(cpu="1024", memory="2048", runtimePlatform=platform, **FARGATE))


def test_another_pair_can_be_registered_for_instances_but_not_run_on_fargate():
    episode, on_fargate = Episode("sandbox"), {"taskDefinition": "app", "launchType": "FARGATE"}
    ok(episode, call("ecs", "CreateCluster", clusterName="default"))
    ok(episode, register(cpu="256", memory="512"))
    ok(episode, call("ecs", "CreateService", serviceName="app", desiredCount=0, **on_fargate))
    ok(episode, register(cpu="256", memory="4096"))
    for action in (
        call("ecs", "CreateService", serviceName="other", desiredCount=0, **on_fargate),
        call("ecs", "UpdateService", service="app", taskDefinition="app"),
        call("ecs", "RunTask", **on_fargate),
    ):
        assert refusal(episode, action).endswith("does not support launch_type FARGATE.")
    ok(
        episode,
        call(
            "ecs", "CreateService", serviceName="own", desiredCount=0, taskDefinition="app", launchType="EC2"
        ),
    )
