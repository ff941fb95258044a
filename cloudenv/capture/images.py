"""Stand-ins for the container images that a stack names but does not push. No image runs, so any will do."""

from collections.abc import Iterator

from cloudenv.call_specs import CallSpec
from cloudenv.graph.web.replicas import IN_ECR
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.setup.resources import manifest_of


def pushes_for(inventory: Inventory) -> Iterator[CallSpec]:
    """Only to a repository that is empty: a tag that is missing among others is the stack's own mistake."""
    wanted = (
        each for pool in inventory.of_kind("ecs") for each in (pool.config["image"], *pool.config["sidecars"])
    )
    named = filter(None, map(IN_ECR.fullmatch, wanted))
    for name, tag in dict.fromkeys((each[2], each[3] or "latest") for each in named if not each[4]):
        if (repository := inventory.get(f"ecr:{name}")) and not repository.config["digests"]:
            payload = {"repositoryName": name, "imageTag": tag, "imageManifest": manifest_of(f"{name}:{tag}")}
            yield CallSpec(service="ecr", operation="PutImage", payload=payload)
