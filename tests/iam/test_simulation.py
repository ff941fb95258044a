import gzip
import json
from pathlib import Path

import botocore.session
import pytest
from botocore.validate import validate_parameters

from cloudenv.iam import Policy, PolicyError, Principal, context_keys, simulate

DEV = "arn:aws:iam::123456789012:user/dev"
A, B, C = (f"arn:aws:s3:::{name}" for name in "abc")


def document(*statements):
    filled = [{"Effect": "Allow", "Action": "*", "Resource": "*", **statement} for statement in statements]
    return json.dumps({"Version": "2012-10-17", "Statement": filled})


def call(*statements, **params):
    return {"PolicyInputList": [document(*statements)], "ActionNames": ["s3:ListBucket"], **params}


def only_result(params, **known):
    (result,) = simulate(params, **known)["EvaluationResults"]
    return result


def test_agrees_with_the_independent_decisions():
    with gzip.open(Path(__file__).with_name("iam-decisions.jsonl.gz")) as lines:
        cases = [json.loads(line) for line in lines]
    assert len(cases) == 1500
    assert [case for case in cases if only_result(case["payload"])["EvalDecision"] != case["decision"]] == []


def test_matched_statements_say_where_they_stand():
    text = '{"Statement": [\n {"Sid": "}\\"{", "Effect": "Allow", "Action": "a:b", "Resource": "*"},\n'
    text += '  {"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {}\n}]}'
    result = only_result(call(PolicyInputList=[document({"Action": "a:b"}), text]))
    assert result == {
        "EvalActionName": "s3:ListBucket",
        "EvalResourceName": "*",
        "EvalDecision": "allowed",
        "MatchedStatements": [
            {
                "SourcePolicyId": "PolicyInputList.2",
                "SourcePolicyType": "IAM Policy",
                "StartPosition": {"Line": 3, "Column": 4},
                "EndPosition": {"Line": 4, "Column": 2},
            }
        ],
        "MissingContextValues": [],
    }


def test_several_resources_give_one_result_under_the_strictest_decision():
    result = only_result(call({"Resource": A}, {"Effect": "Deny", "Resource": C}, ResourceArns=[A, B, C]))
    specific = result["ResourceSpecificResults"]
    assert [(each["EvalResourceName"], each["EvalResourceDecision"]) for each in specific] == [
        (A, "allowed"),
        (B, "implicitDeny"),
        (C, "explicitDeny"),
    ]
    assert result["EvalDecision"] == "explicitDeny"
    assert result["MatchedStatements"] == specific[2]["MatchedStatements"]


def test_missing_context_is_what_the_actions_statements_read_and_nobody_gave():
    params = call(
        {
            "Resource": A + "/${aws:username}",
            "Condition": {"Bool": {"aws:SecureTransport": True, "given": True}},
        },
        {"Action": "sqs:*", "Condition": {"Null": {"unrelated": True}}},
        ContextEntries=[{"ContextKeyName": "Given", "ContextKeyValues": ["true"]}],
    )
    assert only_result(params)["MissingContextValues"] == ["aws:SecureTransport", "aws:username"]
    assert only_result({**params, "CallerArn": DEV})["MissingContextValues"] == ["aws:SecureTransport"]


def test_across_accounts_each_side_is_reported_in_botocores_shape():
    response = simulate(
        call(
            {"Action": "sqs:*"},
            CallerArn=DEV,
            ResourceArns=[A],
            ResourceOwner="arn:aws:iam::999999999999:root",
            ResourcePolicy=document({"Principal": {"AWS": DEV}}),
            PermissionsBoundaryPolicyInputList=[document({})],
        )
    )
    (result,) = response["EvaluationResults"]
    assert result["EvalDecision"] == "implicitDeny"
    assert result["EvalDecisionDetails"] == {"IAM Policy": "implicitDeny", "Resource Policy": "allowed"}
    assert result["PermissionsBoundaryDecisionDetail"] == {"AllowedByPermissionsBoundary": True}
    model = botocore.session.get_session().get_service_model("iam")
    validate_parameters(response, model.operation_model("SimulateCustomPolicy").output_shape)


def test_a_principals_policies_are_added_to_and_its_boundary_replaced():
    known = {
        "caller": Principal.of_arn(DEV),
        "identity": [Policy.parse(document({"Condition": {"StringEquals": {"team": "data"}}}), "policy p")],
        "boundary": Policy.parse(document({"Action": "sqs:*"})),
        "context": {"team": "data"},
    }
    bounded = only_result({"ActionNames": ["s3:ListBucket"]}, **known)
    assert bounded["EvalDecision"] == "implicitDeny"
    assert bounded["PermissionsBoundaryDecisionDetail"] == {"AllowedByPermissionsBoundary": False}
    widened = only_result(call({}, PermissionsBoundaryPolicyInputList=[document({})]), **known)
    assert [each["SourcePolicyId"] for each in widened["MatchedStatements"]] == [
        "policy p",
        "PolicyInputList.1",
    ]


@pytest.mark.parametrize(
    ("action", "resource"),
    [
        ("kms:Decrypt", "arn:aws:kms:us-east-1:111111111111:key/k"),
        ("sts:AssumeRole", "arn:aws:iam::111111111111:role/r"),
    ],
)
def test_keys_and_roles_are_judged_by_the_policies_given(action, resource):
    asked = {"ActionNames": [action], "ResourceArns": [resource]}
    assert len(only_result(call({}, **asked))["MatchedStatements"]) == 1
    assert only_result(call({"Action": "s3:*"}, **asked))["EvalDecision"] == "implicitDeny"
    foreign = only_result(call({}, CallerArn=DEV, **asked))
    assert foreign["EvalDecisionDetails"] == {"IAM Policy": "allowed", "Resource Policy": "implicitDeny"}


def test_pages():
    params = call({}, ActionNames=["a:A", "a:B", "a:C"], MaxItems=2)
    first = simulate(params)
    second = simulate({**params, "Marker": first["Marker"]})
    names = [[each["EvalActionName"] for each in page["EvaluationResults"]] for page in (first, second)]
    assert names == [["a:A", "a:B"], ["a:C"]]
    assert (first["IsTruncated"], second["IsTruncated"], "Marker" in second) == (True, False, False)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"PolicyInputList": ["{}"]}, "Malformed PolicyInputList.1"),
        ({"ResourcePolicy": document({})}, "CallerArn is required"),
        ({"CallerArn": "dev"}, "not the ARN"),
        ({"ResourceOwner": "me"}, "ResourceOwner must be"),
        ({"Marker": "²"}, "Marker"),
        ({"Marker": "7"}, "Marker"),
        ({"PermissionsBoundaryPolicyInputList": [document({})] * 2}, "only one policy"),
        ({"OrderedOrganizationPolicyInputList": [{}]}, "not supported"),
        ({"ActionNames": ["a:b"] * 100, "ResourceArns": [A] * 21}, "exceed 2000 decisions"),
        (
            {"PolicyInputList": [document({"Resource": ["*x*"] * 5000})], "ResourceArns": [A] * 100},
            "too large",
        ),
    ],
)
def test_refusals_name_the_cause(params, cause):
    with pytest.raises(PolicyError, match=cause):
        simulate(call({}, **params))


def test_context_keys():
    first = {
        "Resource": A + "/${aws:username}${*}",
        "Condition": {"StringLike": {"s3:prefix": "${team, 'x'}"}},
    }
    second = {"Condition": {"Null": {"S3:Prefix": True}}}
    policies = [Policy.parse(document(first)), Policy.parse(document(second))]
    assert context_keys(policies) == ["s3:prefix", "aws:username", "team"]
