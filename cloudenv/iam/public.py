"""Whether a resource policy is public, as Block Public Access judges it."""

import re

from cloudenv.iam.conditions import Condition
from cloudenv.iam.policy import Policy

_NARROWING_KEYS = re.compile(
    r"(?i)aws:(Principal(Account|Arn|OrgID|OrgPaths)|Source(Account|Arn|Ip|Owner|Vpce?)|userid)"
)


def is_public(policy: Policy) -> bool:
    """Whether it allows everyone something, under no condition that pins down who or from where."""
    return any(
        statement.effect == "Allow"
        and (statement.not_principals or any(value == "*" for _, value in statement.principals))
        and not any(_narrows(condition) for condition in statement.conditions)
        for statement in policy.statements
    )


def _narrows(condition: Condition) -> bool:
    return bool(
        _NARROWING_KEYS.fullmatch(condition.key)
        and not re.search("Not|IfExists|Null|ForAllValues", condition.operator)
        and not any("*" in value or value.endswith("/0") for value in condition.values)
    )
