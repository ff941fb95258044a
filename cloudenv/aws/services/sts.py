"""Who the caller is, and the temporary credentials that stand for them."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers.expat import ExpatError

from cloudenv.aws import access, managed_policies, policies
from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError, invalid_value, validation_error
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION
from cloudenv.aws.operator import Operator
from cloudenv.iam import Principal
from cloudenv.models import Json
from cloudenv.resources.resource import Resource, document
from cloudenv.resources.security import HeldPolicies, Role, RoleSession

hooks = Hooks()

_HOUR = 3600


class _Issued(NamedTuple):
    arn: str
    holder_id: str  # a role that is deleted and made anew does not get its old sessions back
    issued: float
    expires: float


class _Sessions:
    def __init__(self, region: str, account_id: str) -> None:
        self.by_key: dict[str, _Issued] = {}
        # By ARN, since that is all an action says of its caller: the latest session of a name decides.
        self.limits: dict[str, HeldPolicies] = {}
        self.transitive_keys: dict[str, frozenset[str]] = {}  # of tags, in lower case


@hooks.reads(_Sessions)
def _read(account: Account, sessions: _Sessions) -> Iterator[RoleSession]:
    for arn, config in sessions.limits.items():
        name = arn.partition("/")[2]
        yield Resource(f"sts:{name}", "sts", name, arn, DEFAULT_REGION, config, listed=False)


def principal_of(account: Account, access_key_id: str) -> Principal | None:
    """Whom an access key stands for, or None if it is unknown, inactive or expired."""
    for user in account.inventory.of_kind("iam-user"):
        if user.config["access_keys"].get(access_key_id) == "Active":
            return Principal.of_arn(user.arn)
    issued = account.inspect(lambda: account.backend(_Sessions).by_key.get(access_key_id))
    if issued is None or issued.expires <= account.now:
        return None
    principal = Principal.of_arn(issued.arn)
    return principal if _holder_id(account, principal) == issued.holder_id else None


def latest_key(account: Account, arn: str, time: float) -> tuple[str, float] | None:
    """The newest temporary key that stood for the ARN at that time, and when it was issued."""
    keys = account.backend(_Sessions).by_key if account.has_backend(_Sessions) else {}
    charge(len(keys) // 10)
    valid = (
        (key, each.issued)
        for key, each in reversed(keys.items())
        if each.arn == arn and each.issued <= time < each.expires
    )
    return next(valid, None)


def _holder_id(account: Account, principal: Principal) -> str:
    holder = access.holder_of(account.inventory, principal)
    return holder.config["unique_id"] if holder else ACCOUNT_ID


def user_id(account: Account, principal: Principal) -> str:
    session = f":{principal.arn.rpartition('/')[2]}" if principal.kind == "session" else ""
    return _holder_id(account, principal) + session


def _issue(account: Account, principal: Principal, seconds: int) -> Json:
    key, secret, *token = (account.new_id().replace("-", "") for _ in range(4))
    key, expires = f"ASIA{key[-16:].upper()}", account.now + seconds
    account.backend(_Sessions).by_key[key] = _Issued(
        principal.arn, _holder_id(account, principal), account.now, expires
    )
    return {
        "AccessKeyId": key,
        "SecretAccessKey": secret.ljust(40, "0"),
        "SessionToken": "".join(token),
        "Expiration": as_date(expires),
    }


@hooks.instead("sts", "GetCallerIdentity")
def _caller_identity(call: Call) -> Json:
    return {"UserId": user_id(call.account, call.caller), "Account": ACCOUNT_ID, "Arn": call.caller.arn}


@hooks.before("sts", "GetSessionToken", "GetFederationToken")
def _require_long_term_credentials(call: Call) -> None:
    if call.caller.kind not in ("root", "user"):
        raise AwsError("AccessDenied", f"Cannot call {call.operation.name} with session credentials", 403)


@hooks.instead("sts", "GetSessionToken")
def _session_token(call: Call) -> Json:
    seconds = call.params.get("DurationSeconds", 12 * _HOUR)
    longest = _HOUR if call.caller.kind == "root" else seconds
    return {"Credentials": _issue(call.account, call.caller, min(seconds, longest))}


@hooks.instead("sts", "AssumeRole")
def _assume_role(call: Call) -> Json:
    """Authorising the call has already put it to the role's trust policy."""
    role, seconds = _role(call), call.params.get("DurationSeconds", _HOUR)
    chained = call.caller.kind in ("role", "session")
    if seconds > (_HOUR if chained else role.config["max_session"]):
        limit = (
            "1 hour session limit for role chaining" if chained else "MaxSessionDuration set for this role"
        )
        raise validation_error(f"The requested DurationSeconds exceeds the {limit}.")
    arn = f"arn:aws:sts::{ACCOUNT_ID}:assumed-role/{role.name}/{call.params['RoleSessionName']}"
    session = Principal.of_arn(arn)
    _limit(call, arn)
    _pass_on_tags(call, arn)
    return {
        "Credentials": _issue(call.account, session, seconds),
        "AssumedRoleUser": {"AssumedRoleId": user_id(call.account, session), "Arn": arn},
    }


def _limit(call: Call, session_arn: str) -> None:
    text = call.params.get("Policy")
    attached = [each.get("arn", "") for each in call.params.get("PolicyArns", ())]
    if (text or attached) and session_arn == call.account.facts[Operator].principal.arn:
        message = "A session policy would limit your own session, which has that name. Give another RoleSessionName."
        raise validation_error(message)
    if text:
        policies.readable(text, "MalformedPolicyDocument")
    for arn in attached:
        if not (managed_policies.name_in(arn) or call.account.inventory.at(arn)):
            raise AwsError("MalformedPolicyDocument", f"The session policy {arn} does not exist.")
    limits = call.account.backend(_Sessions).limits
    had_limits = limits.pop(session_arn, None)
    if text or attached:
        inline = {"session": document(text)} if text else {}
        limits[session_arn] = {"inline_policies": inline, "attached_policies": attached}
    if had_limits or text or attached:
        call.account.mark_changed(_Sessions)


def _pass_on_tags(call: Call, session_arn: str) -> None:
    """A transitive tag lasts through a chain of roles, and cannot be set again on the way."""
    by_session = call.account.backend(_Sessions).transitive_keys
    inherited = by_session.get(call.caller.arn, frozenset())
    keys = [tag["Key"].lower() for tag in call.params.get("Tags", ())]
    transitive = {key.lower() for key in call.params.get("TransitiveTagKeys", ())}
    for is_wrong, message in (
        (len(set(keys)) < len(keys), "Two tags have the same key. Letter case does not tell them apart."),
        (not transitive.issubset(keys), "Each transitive key must be the key of one of the Tags."),
        (not inherited.isdisjoint(keys), "A tag has the key of a transitive tag of the calling session."),
    ):
        if is_wrong:
            raise invalid_value(message)
    by_session.pop(session_arn, None)
    if inherited or transitive:
        by_session[session_arn] = inherited | transitive


@hooks.after("sts", "GetFederationToken")
def _nothing_to_pack(call: Call, result: Json) -> None:
    if call.params.keys().isdisjoint(("Policy", "PolicyArns", "Tags")):
        result["PackedPolicySize"] = 0


def _role(call: Call) -> Role:
    role = call.account.inventory.at(call.params["RoleArn"])
    if role is None or role.kind != "iam":
        raise _not_authorized(call)
    return role


@hooks.before("sts", "AssumeRoleWithWebIdentity", "AssumeRoleWithSAML")
def _require_federated_trust(call: Call) -> None:
    """No identity provider can be asked about the token, so the keys that moto issues stand for nobody."""
    trust = _role(call).policy
    if not any(
        each.effect == "Allow" and each.covers_action(f"sts:{call.operation.name}")
        for each in (trust.statements if trust else ())
    ):
        raise _not_authorized(call)


@hooks.instead("sts", "AssumeRoleWithSAML")
def _read_assertion(call: Call) -> Json:
    try:
        return ask_moto(call)
    except (ValueError, LookupError, TypeError, AttributeError, ExpatError):
        raise AwsError("InvalidIdentityToken", "The SAML assertion could not be read.") from None


def _not_authorized(call: Call) -> AwsError:
    return AwsError("AccessDenied", f"Not authorized to perform sts:{call.operation.name}", 403)
