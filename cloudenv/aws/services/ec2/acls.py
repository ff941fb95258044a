"""Network ACLs. moto checks nothing in an entry, and fails on one that does not exist."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.lookups import backend_of
from cloudenv.aws.services.ec2.routes import canonical
from cloudenv.aws.services.ec2.vpcs import LAST_ACL_RULE

hooks = Hooks()

_MOST_ENTRIES = 40  # in one direction: the most that AWS raises its quota to


@hooks.before("ec2", "CreateNetworkAclEntry", "ReplaceNetworkAclEntry", "DeleteNetworkAclEntry")
def _check_entry(call: Call) -> None:
    params, number = call.params, call.params["RuleNumber"]
    acl = backend_of(call).get_network_acl(params["NetworkAclId"])
    taken = {each.rule_number for each in acl.entries if each.egress == params["Egress"]} - {LAST_ACL_RULE}
    if not 0 < number < LAST_ACL_RULE:
        raise invalid_value(f"RuleNumber must be from 1 to {LAST_ACL_RULE - 1}.")
    if call.operation.name != "CreateNetworkAclEntry":
        if number not in taken:
            raise AwsError("InvalidNetworkAclEntry.NotFound", f"{acl.id} has no such entry as {number}.")
    elif len(taken) >= _MOST_ENTRIES:
        raise AwsError("NetworkAclEntryLimitExceeded", f"An ACL has {_MOST_ENTRIES} rules each way at most.")
    for name in params.keys() & {"CidrBlock", "Ipv6CidrBlock"}:
        params[name] = canonical(params[name])


@hooks.before("ec2", "ReplaceNetworkAclAssociation")
def _check_association(call: Call) -> None:
    backend, id = backend_of(call), call.params["AssociationId"]
    old = next((each for each in backend.network_acls.values() if id in each._associations), None)
    if old is None:
        raise AwsError("InvalidAssociationID.NotFound", f"The association ID '{id[:100]}' does not exist")
    if old.vpc_id != backend.get_network_acl(call.params["NetworkAclId"]).vpc_id:
        raise invalid_value("The network ACL and the subnet belong to different networks.")


@hooks.before("ec2", "DeleteNetworkAcl")
def _keep_default(call: Call) -> None:
    acl = backend_of(call).get_network_acl(call.params["NetworkAclId"])
    if acl.default:
        raise invalid_value(f"The default network ACL {acl.id} cannot be deleted.")
