"""Instances, disks and networks."""

from cloudenv.aws import catalog
from cloudenv.aws.errors import AwsError
from cloudenv.aws.rules import Call, before
from cloudenv.aws.services.ec2 import (  # noqa: F401
    addresses,
    changes,
    images,
    instances,
    launch,
    limits,
    missing,
    networks,
    peering,
    reservations,
    resources,
    security_groups,
    snapshots,
    spot,
    tags,
    volumes,
)


@before("ec2", *catalog.operation_names("ec2"))
def _end_dry_run(call: Call) -> None:
    """The caller is authorised by now, which is all that a dry run asks. moto carries many of them out."""
    if call.params.get("DryRun"):
        raise AwsError("DryRunOperation", "Request would have succeeded, but DryRun flag is set.", 412)
