"""Instances, disks and networks."""

from cloudenv.aws.services.ec2 import images, launch, lookups, resources, snapshots  # noqa: F401
