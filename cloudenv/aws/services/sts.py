"""Who the caller is."""

from cloudenv.aws import access
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.rules import Call, instead
from cloudenv.models import Json


@instead("sts", "GetCallerIdentity")
def _caller_identity(call: Call) -> Json:
    caller = call.caller
    user_id = ACCOUNT_ID if caller == access.ROOT else caller.arn.partition("/")[2].replace("/", ":")
    return {"UserId": user_id, "Account": ACCOUNT_ID, "Arn": caller.arn}
