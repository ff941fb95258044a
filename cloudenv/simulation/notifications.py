"""S3 tries a notification's destination when it is configured."""

from cloudenv.aws import outbox
from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.graph.connections import KINDS
from cloudenv.graph.connections.bucket_notification import FIELDS, TEST_EVENT
from cloudenv.graph.context import context_of
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json

hooks = Hooks()


@hooks.before("s3", "PutBucketNotificationConfiguration")
def _validate_destinations(call: Call) -> None:
    context = context_of(call.account)
    bucket = context.inventory.get(f"s3:{call.params['Bucket']}")
    if bucket is None or call.params.get("SkipDestinationValidation"):
        return
    refused: dict[str, str] = {}
    for service, field in FIELDS.items():
        kind = KINDS["s3", service, None]
        for entry in call.params["NotificationConfiguration"].get(f"{field}Configurations", ()):
            target = kind.found(context, arn := entry[f"{field}Arn"])
            if target is None or kind.refusal(
                context, Route(bucket, target, Caller("s3", bucket)), TEST_EVENT
            ):
                refused |= _refusal(service, arn[:300], exists=target is not None)
            elif arn.endswith(".fifo"):
                refused[arn] = "FIFO queues and topics are not supported"
    if refused:
        details: Json = {}
        for number, (name, why) in enumerate(refused.items(), 1):
            details |= {f"ArgumentName{number}": name, f"ArgumentValue{number}": why}
        arns = ", ".join(name.removesuffix(", null") for name in refused)
        message = f"Unable to validate the following destination configurations: {arns}"
        raise AwsError("InvalidArgument", message, **details)


def _refusal(service: str, arn: str, *, exists: bool) -> dict[str, str]:
    if service == "lambda":
        return {f"{arn}, null": f"Not authorized to invoke function [{arn}]"}
    what = f"destination {FIELDS[service].lower()}"
    denied = f"Permissions on the {what} do not allow S3 to publish notifications from this bucket"
    return {arn: denied if exists else f"The {what} does not exist"}


@hooks.after("s3", "PutBucketNotificationConfiguration")
def _send_test_event(call: Call, result: Json) -> None:
    if not call.params.get("SkipDestinationValidation"):
        time = f"{as_date(call.account.now):%Y-%m-%dT%H:%M:%S}.000Z"
        outbox.emit(outbox.PUSH, f"arn:aws:s3:::{call.params['Bucket']}", event=TEST_EVENT | {"time": time})
