"""A stack makes its repositories, and its images are pushed apart from it. No image runs, so a stand-in will do."""

import json
from collections.abc import Iterator

from cloudenv.call_specs import CallSpec
from cloudenv.graph.web.replicas import IN_ECR
from cloudenv.resources.inventory import Inventory


def pushes_for(inventory: Inventory) -> Iterator[CallSpec]:
    """Only to a repository that is empty: a tag that is missing among others is the stack's own mistake."""
    wanted = (
        each for pool in inventory.of_kind("ecs") for each in (pool.config["image"], *pool.config["sidecars"])
    )
    named = filter(None, map(IN_ECR.fullmatch, wanted))
    for name, tag in dict.fromkeys((each[2], each[3] or "latest") for each in named if not each[4]):
        if (repository := inventory.get(f"ecr:{name}")) and not repository.config["digests"]:
            manifest = {
                "schemaVersion": 2,
                "mediaType": "application/vnd.oci.image.manifest.v1+json",
                "layers": [],
                "annotations": {"org.opencontainers.image.title": f"{name}:{tag}"},
            }
            payload = {"repositoryName": name, "imageTag": tag, "imageManifest": json.dumps(manifest)}
            yield CallSpec(service="ecr", operation="PutImage", payload=payload)
