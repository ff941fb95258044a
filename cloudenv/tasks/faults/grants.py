"""Faults in the statement that should allow a connection, and in the trust of the role that makes it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION, START_TIME
from cloudenv.graph.kind import renamed
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.faults.as_built import permissions
from cloudenv.tasks.faults.fault import Fault, FaultSite, swapping
from cloudenv.tasks.setup.grants import main_grant, need_of, source_pattern
from cloudenv.tasks.setup.policies import Place
from cloudenv.tasks.setup.resources import ROLE_SERVICES, trust

_OTHER_ACCOUNT = "210987654321"
# What someone might grant in the belief that it is enough.
_NEAR_MISSES = {
    "s3:GetObject": "s3:GetObjectTagging",
    "s3:PutObject": "s3:PutObjectTagging",
    "sqs:SendMessage": "sqs:GetQueueUrl",
    "sqs:ReceiveMessage": "sqs:ChangeMessageVisibility",
    "sns:Publish": "sns:GetTopicAttributes",
    "lambda:InvokeFunction": "lambda:GetFunction",
    "dynamodb:PutItem": "dynamodb:UpdateItem",
    "dynamodb:UpdateItem": "dynamodb:PutItem",
    "dynamodb:GetItem": "dynamodb:BatchGetItem",
    "dynamodb:Query": "dynamodb:GetItem",
    "dynamodb:Scan": "dynamodb:Query",
    "kinesis:PutRecord": "kinesis:PutRecords",
    "firehose:PutRecord": "firehose:PutRecordBatch",
    "secretsmanager:GetSecretValue": "secretsmanager:DescribeSecret",
    "ssm:GetParameter": "ssm:GetParameters",
    "states:StartExecution": "states:StartSyncExecution",
}
Spoil = Callable[[Json, Inventory], Json | None]


def possible(site: FaultSite) -> dict[str, Fault]:
    if site.link.kind.acts_as is None:
        return {}
    spoilers = _for_any_grant(site) | (_for_roles(site) if site.has_role else _for_services(site))
    edits = {name: swapping(partial(_spoilt, site, spoil)) for name, spoil in spoilers.items()}
    if site.link.built:
        edits = (edits if permissions.grant_of(site) else {}) | permissions.detaching(site)
    faults = {name: Fault(("grant", site.link), edit) for name, edit in edits.items()}
    return faults | _in_trust(site)


def _spoilt(site: FaultSite, spoil: Spoil, inventory: Inventory) -> tuple[Place, Json, Json | None]:
    place, statement = permissions.grant_of(site) or main_grant(site.link, inventory)
    return place, statement, spoil(statement, inventory)


def _setting(**elements: object) -> Spoil:
    return lambda statement, _: statement | elements


def _replacing_in_resource(old: str, new: str) -> Spoil:
    def replaced(given: str | list[str]) -> object:
        return given.replace(old, new) if isinstance(given, str) else list(map(replaced, given))

    return lambda statement, _: statement | {"Resource": replaced(statement.get("Resource", "*"))}


def _for_any_grant(site: FaultSite) -> dict[str, Spoil]:
    spoilers: dict[str, Spoil] = {"missing_grant": lambda *_: None}
    if site.link.kind.acts_as == "target":
        spoilers["incomplete_grant"] = _setting(Action=[site.link.kind.action])
    elif site.link.kind.action in _NEAR_MISSES:
        spoilers["wrong_action"] = _setting(Action=_NEAR_MISSES[site.link.kind.action])
    return spoilers


def _for_roles(site: FaultSite) -> dict[str, Spoil]:
    def on_the_decoy(statement: Json, inventory: Inventory) -> Json | None:
        accessed = inventory.get(site.link.accessed)
        assert accessed
        decoy = renamed(accessed.arn, accessed, site.decoy)
        return _replacing_in_resource(accessed.arn, decoy)(statement, inventory)

    if site.link.granted_by != "role":
        return {}
    expiry = datetime.fromtimestamp(min(site.now, START_TIME), UTC) - timedelta(days=14.5)
    spoilers = {
        "wrong_resource": on_the_decoy,
        "unmet_condition": _setting(Condition={"StringEquals": {"aws:SourceVpce": "vpce-0a1b2c3d4e5f60718"}}),
        "expired_grant": _setting(
            Condition={"DateLessThan": {"aws:CurrentTime": f"{expiry:%Y-%m-%dT%H:%M:%SZ}"}}
        ),
    }
    if site.accessed.kind == "s3":
        return spoilers | {"bucket_arn_for_object_arn": _replacing_in_resource("/*", "")}
    return spoilers | {
        "wrong_region": _replacing_in_resource(f":{DEFAULT_REGION}:", ":us-west-2:"),
        "wrong_account": _replacing_in_resource(f":{ACCOUNT_ID}:", f":{_OTHER_ACCOUNT}:"),
    }


def _for_services(site: FaultSite) -> dict[str, Spoil]:
    def requiring(statement: Json, **condition: Json) -> Json:
        return statement | {"Condition": statement.get("Condition", {}) | condition}

    def stale_source(statement: Json, inventory: Inventory) -> Json:
        source = source_pattern(need_of(site.link, inventory).caller)
        stale = source.replace("/POST/", "/GET/") if "/POST/" in source else f"{source}-v1"
        return requiring(statement, ArnLike={"AWS:SourceArn": stale})

    def other_account(statement: Json, _: Inventory) -> Json:
        return requiring(statement, StringEquals={"AWS:SourceAccount": _OTHER_ACCOUNT})

    other_service = "events" if site.actor.kind == "sns" else "sns"
    return {
        "wrong_source_arn": stale_source,
        "wrong_source_account": other_account,
        "wrong_principal": _setting(Principal={"Service": f"{other_service}.amazonaws.com"}),
    }


def _in_trust(site: FaultSite) -> dict[str, Fault]:
    right = permissions.trust_of(site)
    if site.has_role and site.actor.kind in ROLE_SERVICES and not site.link.built:
        right = trust({"Service": f"{ROLE_SERVICES[site.actor.kind]}.amazonaws.com"})
    if right is None:
        return {}
    place = Place(site.link.role, "own")
    other_service = trust({"Service": "ec2.amazonaws.com"})
    other_account = right | {"Condition": {"StringEquals": {"aws:SourceAccount": _OTHER_ACCOUNT}}}
    return {
        "wrong_trust": Fault(place, swapping(lambda _: (place, right, other_service))),
        "unmet_trust_condition": Fault(place, swapping(lambda _: (place, right, other_account))),
    }
