"""Parsing, wildcards, variables and conditions."""

import json
import pickle
from fnmatch import fnmatchcase
from itertools import product

import pytest

from cloudenv.iam import Policy, PolicyError, Principal, Request, evaluate
from cloudenv.iam.patterns import matches

DEV = Principal.of_arn("arn:aws:iam::123456789012:user/dev")
ALLOW = {"Effect": "Allow", "Action": "*", "Resource": "*"}


def allows(statement, resource="*", context=None, version="2012-10-17"):
    policy = Policy.parse({"Version": version, "Statement": {"Effect": "Allow", "Action": "*", **statement}})
    return evaluate(Request(DEV, "s3:GetObject", resource, context or {}), [policy]).allowed


def holds(operator, wanted, given):
    context = {} if given is None else {"K": given}
    return allows({"Resource": "*", "Condition": {operator: {"k": wanted}}}, context=context)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("{", "not JSON"),
        pytest.param("[" * 100_000, "not JSON", id="nested"),
        pytest.param(" " * 300_000, "longer than", id="long"),
        ("[]", "must be a JSON object"),
        ({"Statement": {1, 2}}, "cannot be written as JSON"),
        ({}, "no Statement"),
        ({"Version": "2020-01-01", "Statement": []}, "Version must be"),
        ({"Statement": [ALLOW, "x"]}, "statement 2: a statement must be a JSON object"),
        ({"Statement": {**ALLOW, "Effect": ["Allow"]}}, "Effect must be Allow or Deny"),
        ({"Statement": {**ALLOW, "Conditions": {}}}, "Did you mean 'Condition'"),
        ({"Statement": {**ALLOW, "NotAction": "a:b"}}, "cannot be used together"),
        ({"Statement": {**ALLOW, "Action": []}}, "Action or NotAction is required"),
        ({"Statement": {**ALLOW, "Resource": [1]}}, "Resource must be a string"),
        ({"Statement": {**ALLOW, "Sid": {}}}, "Sid must be a string"),
        ({"Statement": {**ALLOW, "Principal": "me"}}, "Principal must be a JSON object"),
        ({"Statement": {**ALLOW, "Principal": {"User": "me"}}}, "no element 'User'"),
        ({"Statement": {**ALLOW, "Condition": {"StringEqual": {}}}}, "Did you mean 'StringEquals'"),
        ({"Statement": {**ALLOW, "Condition": {"NullIfExists": {}}}}, "unknown condition operator"),
        ({"Statement": {**ALLOW, "Condition": {"Bool": {"k": None}}}}, "takes strings, numbers or booleans"),
    ],
)
def test_a_malformed_policy_names_itself_and_the_cause(document, cause):
    with pytest.raises(PolicyError, match=f"^Malformed policy p: .*{cause}"):
        Policy.parse(document, "policy p")


def test_statements_are_equal_by_source_and_content():
    document = {"Statement": [ALLOW]}
    policy = Policy.parse(document, "a")
    moved = Policy.parse({"Statement": [{**ALLOW, "Effect": "Deny"}, {**ALLOW, "Action": ["*"]}]}, "a")
    assert policy.statements[0].covers_action("s3:GetObject")
    assert set(policy.statements) & set(moved.statements) == {moved.statements[1]}
    assert policy.statements != Policy.parse(document, "b").statements
    assert {policy} == {pickle.loads(pickle.dumps(policy))}
    assert policy == Policy.parse("\ufeff" + json.dumps(document, indent=1).replace("\n", "\r\n"), "a")


def test_wildcards_agree_with_fnmatch_on_every_short_pattern():
    patterns = ["".join(each) for size in range(6) for each in product("ab*?", repeat=size)]
    texts = ["".join(each) for size in range(5) for each in product("ab", repeat=size)]
    assert [(p, t) for p in patterns for t in texts if matches(p, t) != fnmatchcase(t, p)] == []


def test_a_pattern_built_to_backtrack_finishes():
    assert not matches("*a" * 500 + "b", "a" * 2048)


@pytest.mark.parametrize(
    ("pattern", "arn", "expected"),
    [
        ("arn:aws:s3:::b/*", "arn:aws:s3:::b/x/y:z\n", True),
        ("arn:aws:s3:::b/*", "arn:aws:s3:::b", False),
        ("arn:aws:s3:::B", "arn:aws:s3:::b", False),
        ("arn:aws:s3:::b.[c]*", "arn:aws:s3:::bxc", False),
        ("arn:aws:s3:*", "arn:aws:s3:::b", True),
        ("arn:aws:s3:::*", "*", False),
        ("arn:aws:*:::b", "arn:aws:s3:::a/:::b", False),
        ("arn:aws:s3:::b/${aws:username}/*", "arn:aws:s3:::b/dev/k", True),
        ("arn:aws:s3:::b/${AWS:UserName}", "arn:aws:s3:::b/ops", False),
        ("arn:aws:s3:::b/${absent}*", "arn:aws:s3:::b/", False),
        ("arn:aws:s3:::b/${absent, 'it''s'}", "arn:aws:s3:::b/it's", True),
        ("arn:aws:s3:::b/${aws:username, 'all'}", "arn:aws:s3:::b/all", False),
        ("arn:aws:s3:::b/${*}${?}${$}", "arn:aws:s3:::b/*?$", True),
        ("arn:aws:s3:::b/${*}", "arn:aws:s3:::b/k", False),
        ("arn:aws:s3:::b/${star}", "arn:aws:s3:::b/k", False),
        ("arn:aws:s3:::*/${star}", "arn:aws:s3:::b/*", True),
        ("arn:aws:s3:::b/${several}", "arn:aws:s3:::b/k", False),
        ("arn:aws:s3:::b/${open", "arn:aws:s3:::b/${open", True),
    ],
)
def test_resources(pattern, arn, expected):
    context = {"star": "*", "several": ["k", "l"]}
    assert allows({"Resource": pattern}, arn, context) is expected
    assert allows({"NotResource": pattern}, arn, context) is not expected


def test_variables_are_plain_text_in_the_old_version():
    statement = {"Resource": "arn:aws:s3:::${aws:username}"}
    assert not allows(statement, "arn:aws:s3:::dev", version="2008-10-17")
    assert allows(statement, "arn:aws:s3:::${aws:username}", version="2008-10-17")


@pytest.mark.parametrize(
    ("operator", "wanted", "passes", "fails"),
    [
        ("StringEquals", ["a*", "b"], "a*", "ab"),
        ("StringEquals", "${aws:username}${*}", "dev*", "Dev*"),
        ("StringNotEquals", ["a", "b"], "c", "b"),
        ("StringEqualsIgnoreCase", "É", "é", "e"),
        ("StringNotEqualsIgnoreCase", "A", "b", "a"),
        ("StringLike", "a?c*", "abcd", "ac"),
        ("StringNotLike", ["a*", "${absent}"], "b", "ab"),
        ("NumericEquals", 10, "10.0", "NaN"),
        ("NumericNotEquals", "10", "9", "1e1"),
        ("NumericLessThan", "10", "9", "10"),
        ("NumericLessThanEquals", 1.5, "1.5", "2"),
        ("NumericGreaterThan", "-1", "0", "1e99999999999999999999"),
        ("NumericGreaterThanEquals", "9007199254740993", "9007199254740993", "9007199254740992"),
        ("DateEquals", "2026-01-01T01:00:00+01:00", "1767225600", "2026-01-01T01:00:00Z"),
        ("DateNotEquals", "2026", "2026-01-02", "2026-01-01T00:00:00Z"),
        ("DateLessThan", "2026-02", "2026-01-31T23:59:59Z", "2026-02-01"),
        ("DateLessThanEquals", "2026-02-01", "2026-02-01T00:00Z", "2026-02-30"),
        ("DateGreaterThan", 1767225600, "2026-01-01T00:00:01Z", "tomorrow"),
        ("DateGreaterThanEquals", "2026-01-01", "2026-01-01", "0001-01-01T00:00:00+23:00"),
        ("Bool", True, "True", "yes"),
        ("Bool", "false", "false", "no"),
        ("BinaryEquals", "QQ==", "QQ==", "é"),
        ("IpAddress", ["nonsense", "10.0.0.1/8"], "10.1.2.3", "::1"),
        ("IpAddress", "2001:db8::/32", "2001:DB8::1", "999.1.1.1"),
        ("NotIpAddress", "10.0.0.0/8", "11.0.0.1", "10.0.0.1"),
        ("ArnEquals", "arn:aws:sns:*:1:t", "arn:aws:sns:r:1:t", "arn:aws:sns:r:2:1:t"),
        ("ArnLike", "${aws:PrincipalArn}", DEV.arn, "dev"),
        ("ArnNotEquals", "arn:aws:s3:::a", "arn:aws:s3:::b", "arn:aws:s3:::a"),
        ("ArnNotLike", "arn:aws:s3:::a*", "arn:aws:s3:::b", "arn:aws:s3:::ab"),
    ],
)
def test_each_operator_in_every_form(operator, wanted, passes, fails):
    def outcomes(name):
        return [holds(name, wanted, given) for given in (passes, fails, None)]

    assert outcomes(operator) == [True, False, "Not" in operator]
    assert outcomes(f"{operator}IfExists") == [True, False, True]
    assert outcomes(f"ForAllValues:{operator}") == [True, False, True]
    assert outcomes(f"ForAnyValue:{operator}") == [True, False, False]
    assert outcomes(f"ForAnyValue:{operator}IfExists") == [True, False, True]
    assert holds(f"ForAnyValue:{operator}", wanted, [fails, passes])
    assert not holds(f"ForAllValues:{operator}", wanted, [passes, fails])


def test_null():
    assert [holds("Null", True, given) for given in (None, [], "", "x")] == [True, True, False, False]
    assert [holds("Null", "false", given) for given in (None, "x")] == [False, True]
