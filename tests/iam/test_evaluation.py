"""How identity, resource, boundary and session policies combine."""

import pytest

from cloudenv.iam import Policy, PolicyError, Principal, Request, evaluate

ACCOUNT, OTHER = "123456789012", "999999999999"
ROOT = f"arn:aws:iam::{ACCOUNT}:root"
USER = f"arn:aws:iam::{ACCOUNT}:user/dev"
ROLE = f"arn:aws:iam::{ACCOUNT}:role/service-role/app"
SESSION = f"arn:aws:sts::{ACCOUNT}:assumed-role/app/run"
STRANGER = f"arn:aws:iam::{OTHER}:user/dev"
QUEUE = f"arn:aws:sqs:us-east-1:{ACCOUNT}:orders"
TOPIC = f"arn:aws:sns:us-east-1:{ACCOUNT}:alerts"
KEY = f"arn:aws:kms:us-east-1:{ACCOUNT}:key/1"


def policy(*statements, source=""):
    filled = [{"Effect": "Allow", "Action": "*", **statement} for statement in statements]
    return Policy.parse({"Version": "2012-10-17", "Statement": filled}, source)


def naming(arn, **more):
    return policy({"Principal": {"AWS": arn}, **more})


def decide(who, action="sqs:SendMessage", on=QUEUE, **policies):
    principal = Principal.of_arn(who) if isinstance(who, str) else who
    return evaluate(Request(principal, action, on), **policies)


EVERYTHING = policy({"Resource": "*"})
ELSEWHERE = policy({"Action": "s3:*", "Resource": "*"})
NOTHING = policy({"Effect": "Deny", "Resource": "*"})
IDENTITY, RESOURCE, BOUNDARY = "identity-based policy", "resource-based policy", "permissions boundary"


@pytest.mark.parametrize(
    ("who", "policies", "missing"),
    [
        (USER, {}, IDENTITY),
        (USER, {"identity": [EVERYTHING]}, None),
        (USER, {"resource": naming(USER)}, None),
        (USER, {"resource": naming(ROOT)}, IDENTITY),
        (USER, {"resource": naming(ACCOUNT)}, IDENTITY),
        (USER, {"resource": naming(f"arn:aws:iam::{ACCOUNT}:user/*")}, IDENTITY),
        (USER, {"resource": EVERYTHING}, IDENTITY),
        (USER, {"identity": [naming(USER)]}, IDENTITY),
        (USER, {"boundary": EVERYTHING}, IDENTITY),
        (USER, {"identity": [EVERYTHING], "boundary": ELSEWHERE}, BOUNDARY),
        (USER, {"identity": [EVERYTHING], "boundary": policy()}, BOUNDARY),
        (USER, {"resource": naming(USER), "boundary": ELSEWHERE}, None),
        (ROLE, {"resource": naming(ROLE)}, None),
        (ROLE, {"resource": naming(ROLE), "boundary": ELSEWHERE}, BOUNDARY),
        (SESSION, {"resource": naming(ROLE)}, None),
        (SESSION, {"resource": naming(ROLE + "2")}, IDENTITY),
        (SESSION, {"resource": naming(ROLE.replace(ACCOUNT, OTHER))}, IDENTITY),
        (SESSION, {"resource": naming(ROLE), "boundary": ELSEWHERE}, BOUNDARY),
        (SESSION, {"resource": naming(ROLE), "session": [ELSEWHERE]}, "session policy"),
        (SESSION, {"resource": naming(SESSION), "boundary": ELSEWHERE, "session": [ELSEWHERE]}, None),
        (SESSION, {"identity": [EVERYTHING], "session": [ELSEWHERE, EVERYTHING]}, None),
        (ROOT, {}, None),
        (STRANGER, {"identity": [EVERYTHING]}, RESOURCE),
        (STRANGER, {"resource": naming(STRANGER)}, IDENTITY),
        (STRANGER, {"resource": naming("*")}, IDENTITY),
        (STRANGER, {"identity": [EVERYTHING], "resource": naming(OTHER)}, None),
        (STRANGER, {"identity": [EVERYTHING], "resource": naming(ROOT)}, RESOURCE),
        (STRANGER, {"identity": [EVERYTHING], "resource": naming("*"), "boundary": ELSEWHERE}, BOUNDARY),
        (f"arn:aws:iam::{OTHER}:root", {}, RESOURCE),
        (f"arn:aws:iam::{OTHER}:root", {"resource": naming(OTHER)}, None),
        (Principal.anonymous(), {"identity": [EVERYTHING]}, RESOURCE),
        (Principal.anonymous(), {"resource": naming(ROOT)}, RESOURCE),
        (Principal.anonymous(), {"resource": policy({"Principal": "*"})}, None),
        (Principal.service("sns.amazonaws.com", TOPIC), {"resource": naming(ROOT)}, RESOURCE),
        (Principal.service("sns.amazonaws.com", TOPIC), {"resource": naming("*")}, None),
    ],
)
def test_which_policies_must_allow(who, policies, missing):
    decision = decide(who, **policies)
    denied = ("implicitDeny", f"because no {missing} allows the sqs:SendMessage action")
    assert (decision.verdict, decision.reason) == (denied if missing else ("allowed", ""))


@pytest.mark.parametrize(
    ("policies", "where"),
    [
        ({"identity": [EVERYTHING, NOTHING]}, "an identity-based policy"),
        ({"resource": naming(ACCOUNT, Effect="Deny")}, "a resource-based policy"),
        ({"resource": naming(ROLE, Effect="Deny")}, "a resource-based policy"),
        ({"boundary": NOTHING}, "a permissions boundary"),
        ({"session": [NOTHING]}, "a session policy"),
    ],
)
def test_a_deny_anywhere_wins(policies, where):
    decision = decide(SESSION, **{"identity": [EVERYTHING], **policies})
    assert (decision.verdict, decision.reason) == ("explicitDeny", f"with an explicit deny in {where}")
    assert [statement.effect for statement in decision.statements] == ["Deny"]


def test_the_root_is_bound_by_a_bucket_policy_but_can_remove_it():
    locked = {"on": "arn:aws:s3:::b", "resource": policy({"Effect": "Deny", "Principal": "*"})}
    assert decide(ROOT, "s3:ListBucket", **locked).verdict == "explicitDeny"
    assert decide(ROOT, "s3:DeleteBucketPolicy", **locked).allowed
    assert not decide(USER, "s3:DeleteBucketPolicy", identity=[EVERYTHING], **locked).allowed


def test_a_bucket_belongs_to_the_account_given():
    request = Request(
        Principal.of_arn(STRANGER), "s3:GetObject", "arn:aws:s3:::b/k", resource_account=ACCOUNT
    )
    assert not evaluate(request, [EVERYTHING]).allowed


@pytest.mark.parametrize(("action", "on"), [("kms:Decrypt", KEY), ("sts:AssumeRole", ROLE)])
def test_key_and_trust_policies_must_allow(action, on):
    assert not decide(USER, action, on, identity=[EVERYTHING]).allowed
    assert not decide(USER, action, on, identity=[EVERYTHING], resource=naming(STRANGER)).allowed
    assert not decide(ROOT, action, on, resource=naming(USER)).allowed
    assert not decide(USER, action, on, resource=naming(ROOT)).allowed
    assert decide(USER, action, on, resource=naming(USER)).allowed
    assert len(decide(USER, action, on, identity=[EVERYTHING], resource=naming(ROOT)).statements) == 2


@pytest.mark.parametrize(
    ("principal", "allowed"),
    [
        (Principal.service("sns.amazonaws.com", TOPIC), True),
        (Principal.service("sns.amazonaws.com", TOPIC + "-old"), False),
        (Principal.service("sns.amazonaws.com", TOPIC, OTHER), False),
        (Principal.service("sns.amazonaws.com"), False),
        (Principal.service("s3.amazonaws.com", TOPIC), False),
    ],
)
def test_services_are_held_to_their_source(principal, allowed):
    condition = {"ArnEquals": {"aws:SourceArn": TOPIC}, "StringEquals": {"AWS:SourceAccount": ACCOUNT}}
    queue_policy = policy({"Principal": {"Service": "sns.amazonaws.com"}, "Condition": condition})
    assert decide(principal, resource=queue_policy).allowed is allowed


@pytest.mark.parametrize(("service", "allowed"), [("cloudwatch", True), ("events", False), ("s3", False)])
def test_whom_a_topics_default_policy_admits(service, allowed):
    default = naming("*", Condition={"StringEquals": {"AWS:SourceOwner": ACCOUNT}})
    principal = Principal.service(f"{service}.amazonaws.com", source_account=ACCOUNT)
    assert decide(principal, "sns:Publish", TOPIC, resource=default).allowed is allowed
    assert not decide(ROLE, "sns:Publish", TOPIC, resource=default).allowed


def test_not_principal_exempts_only_those_named_and_without_a_boundary():
    fence = policy({"Effect": "Deny", "NotPrincipal": {"AWS": [ROOT, USER]}})
    assert decide(ROOT, resource=fence).allowed
    assert decide(USER, identity=[EVERYTHING], resource=fence).allowed
    assert decide(ROLE, identity=[EVERYTHING], resource=fence).verdict == "explicitDeny"
    assert decide(USER, identity=[EVERYTHING], resource=fence, boundary=EVERYTHING).verdict == "explicitDeny"


def test_a_decision_lists_every_grant_and_nothing_else():
    own = policy({"Action": "s3:*", "Resource": "*"}, {"Sid": "Send", "Resource": QUEUE}, source="policy p")
    queues = policy({"Principal": {"AWS": ROOT}}, {"Principal": {"AWS": ROLE}}, source="the queue's policy")
    grants = decide(ROLE, identity=[own], resource=queues, boundary=EVERYTHING).statements
    assert [statement.describe() for statement in grants] == [
        "statement 2 (Send) of policy p",
        "statement 2 of the queue's policy",
    ]
    assert not decide(ROLE, identity=[own.without(grants)], resource=queues.without(grants)).allowed


def test_a_session_speaks_as_its_role_unless_the_request_knows_better():
    pathless = ROLE.replace("service-role/", "")
    only = policy({"Resource": "*", "Condition": {"ArnEquals": {"aws:PrincipalArn": pathless}}})
    assert decide(SESSION, identity=[only]).allowed
    request = Request(Principal.of_arn(SESSION), "a:B", "*", {"AWS:principalarn": ROLE})
    assert not evaluate(request, [only]).allowed


@pytest.mark.parametrize(
    "arn", ["", QUEUE, f"arn:aws:iam::{ACCOUNT}:group/g", "arn:aws:iam::1:root", ROOT + "\n"]
)
def test_other_arns_are_not_principals(arn):
    with pytest.raises(PolicyError, match="is not the ARN of a user"):
        Principal.of_arn(arn)
