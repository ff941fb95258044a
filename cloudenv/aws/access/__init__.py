"""Who may do what in an account."""

from cloudenv.aws.access.calls import authorize
from cloudenv.aws.access.condition_keys import ELSEWHERE, call_context, ordinary_context
from cloudenv.aws.access.decisions import decide, owner_of
from cloudenv.aws.access.identities import ROOT, Identity, caller, holder_of, identity_of, managed_policy
from cloudenv.aws.access.refusals import Denied, refuse, refuse_use_of_key

__all__ = [
    "ELSEWHERE",
    "ROOT",
    "Denied",
    "Identity",
    "authorize",
    "call_context",
    "caller",
    "decide",
    "holder_of",
    "identity_of",
    "managed_policy",
    "ordinary_context",
    "owner_of",
    "refuse",
    "refuse_use_of_key",
]
