"""Faults in the KMS key of an encrypted resource. The obvious fix, dropping the encryption, is a violation."""

from cloudenv.aws import encryption
from cloudenv.aws.names import arn
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.kind import Calls, Edit
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.faults.as_built import permissions
from cloudenv.tasks.faults.fault import Fault, FaultSite, swapping
from cloudenv.tasks.setup.grants import key_grant, key_need
from cloudenv.tasks.setup.policies import Place
from cloudenv.tasks.setup.resources import key_alias


def possible(site: FaultSite) -> dict[str, Fault]:
    link = site.link
    own_key = permissions.key_of(site)
    if not (
        (site.accessed.encrypted or own_key)
        and link.kind.acts_as
        and link.kind.action in encryption.KEY_ACTIONS
    ):
        return {}

    def on_the_key(*operations: str) -> Calls:
        def calls(inventory: Inventory) -> list[ApiCall]:
            key = own_key or inventory.at(arn("kms", key_alias(link.accessed)))
            assert key
            return [ApiCall("kms", operation, {"KeyId": key.arn}) for operation in operations]

        return calls

    def without_grant(inventory: Inventory) -> tuple[Place, Json, None]:
        grant = key_grant(link, inventory)
        assert grant
        return grant.place, grant.statement, None

    def with_deny(inventory: Inventory) -> tuple[Place, None, Json]:
        need = key_need(link, inventory)
        assert need
        return Place(link.accessed, "key"), None, need.naming_the_caller("Deny") | {"Resource": "*"}

    state = ("key state", link.accessed)
    pending = Edit(on_the_key("ScheduleKeyDeletion"), on_the_key("CancelKeyDeletion", "EnableKey"))
    faults = {
        "disabled_key": Fault(state, Edit(on_the_key("DisableKey"), on_the_key("EnableKey"))),
        "key_pending_deletion": Fault(state, pending),
        "missing_key_grant": Fault(("key grant", link.accessed, link.actor), swapping(without_grant)),
        "key_policy_deny": Fault(("key deny", link.accessed, link.actor), swapping(with_deny)),
    }
    if own_key:  # its grant is not one that the task wrote
        del faults["missing_key_grant"]
    return faults
