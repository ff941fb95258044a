"""Where a function's failures and results go. Its role must be able to send there when that is set."""

from cloudenv.aws import references
from cloudenv.aws.account import Call
from cloudenv.aws.services.awslambda.refusals import invalid
from cloudenv.iam import Principal

_ACTIONS = {
    "events": "events:PutEvents",
    "lambda": "lambda:InvokeFunction",
    "s3": "s3:PutObject",
    "sns": "sns:Publish",
    "sqs": "sqs:SendMessage",
}


def require_reachable(call: Call, role_arn: str, target: str | None, services: str) -> None:
    if not target:
        return
    service, role = references.service_of(target), call.account.inventory.at(role_arn)
    if service is None or service not in services.split() or (service != "s3" and target.endswith(".fifo")):
        raise invalid(f"The destination {target} is invalid: it must be one of {services}, and not FIFO.")
    action, resource = _ACTIONS[service], f"{target}/failure" if service == "s3" else target
    if service == "events" and target.endswith(":event-bus/default"):
        call.account.call("events", "UpdateEventBus", region=call.region)  # puts the bus in the inventory
    if call.account.inventory.at(target) is None:
        raise invalid(f"The destination ARN {target} is invalid: it does not exist.")
    if role is None or not references.allowed(call.account, Principal.of_arn(role.arn), action, resource):
        raise invalid(f"The provided execution role does not have permissions to call {action} on {target}")
