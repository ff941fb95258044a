"""IAM policy evaluation. Pure: it knows nothing of moto or botocore."""

from cloudenv.iam.conditions import Condition
from cloudenv.iam.errors import PolicyError
from cloudenv.iam.evaluation import Decision, Request, evaluate
from cloudenv.iam.policy import Policy, Statement
from cloudenv.iam.principal import Principal

__all__ = [
    "Condition",
    "Decision",
    "Policy",
    "PolicyError",
    "Principal",
    "Request",
    "Statement",
    "evaluate",
]
