"""Instances, disks and networks."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks

hooks = Hooks()


@hooks.before_every("ec2")
def _end_dry_run(call: Call) -> None:
    """The caller is authorised by now, which is all that a dry run asks. moto carries many of them out."""
    if call.params.get("DryRun"):
        raise AwsError("DryRunOperation", "Request would have succeeded, but DryRun flag is set.", 412)
