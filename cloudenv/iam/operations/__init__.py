"""What IAM is asked about when a boto3 operation is called."""

from cloudenv.iam.operations.context import request_context
from cloudenv.iam.operations.permissions import requirements

__all__ = ["request_context", "requirements"]
