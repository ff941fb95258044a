"""IAM policy evaluation. Pure: it knows nothing of moto or botocore."""

from cloudenv.iam.conditions import Condition
from cloudenv.iam.errors import PolicyError
from cloudenv.iam.evaluation import Decision, Request, evaluate
from cloudenv.iam.operations import request_context, requirements
from cloudenv.iam.policy import Policy, Statement
from cloudenv.iam.principal import Principal
from cloudenv.iam.simulation import context_keys, simulate

__all__ = [
    "Condition",
    "Decision",
    "Policy",
    "PolicyError",
    "Principal",
    "Request",
    "Statement",
    "context_keys",
    "evaluate",
    "request_context",
    "requirements",
    "simulate",
]
