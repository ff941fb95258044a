"""A stream's registered consumers."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.kinesis.shards import stream_of
from cloudenv.models import Json

hooks = Hooks()

_MOST_CONSUMERS = 20


def consumer_of(call: Call) -> Any:
    stream, params = stream_of(call), call.params
    arn = params.get("ConsumerARN") or params.get("ResourceARN")
    for each in stream.consumers:
        if arn == each.consumer_arn or params.get("ConsumerName") == each.consumer_name:
            return each
    raise AwsError("ResourceNotFoundException", f"{stream.arn} has no such consumer.")


@hooks.before("kinesis", "RegisterStreamConsumer")
def _check_room(call: Call) -> None:
    names = [each.consumer_name for each in stream_of(call).consumers]
    if call.params["ConsumerName"] in names:
        raise AwsError("ResourceInUseException", f"Consumer {call.params['ConsumerName']} already exists.")
    if len(names) >= _MOST_CONSUMERS:
        raise AwsError("LimitExceededException", f"A stream can have at most {_MOST_CONSUMERS} consumers.")


@hooks.after("kinesis", "RegisterStreamConsumer")
def _date_and_tag(call: Call, result: Json) -> None:
    consumer = stream_of(call).consumers[-1]
    consumer.tags = dict(call.params.get("Tags", {}))
    consumer.consumer_arn += f":{int(call.account.now)}"
    result["Consumer"]["ConsumerARN"] = consumer.consumer_arn


@hooks.instead("kinesis", "DeregisterStreamConsumer")
def _deregister(call: Call) -> None:
    """Given a stream, moto removes every consumer but the one that is named."""
    stream_of(call).delete_consumer(consumer_of(call).consumer_arn)


@hooks.before("kinesis", "DeleteStream")
def _keep_what_has_consumers(call: Call) -> None:
    if stream_of(call).consumers and not call.params.get("EnforceConsumerDeletion"):
        raise AwsError("ResourceInUseException", "The stream has consumers. Set EnforceConsumerDeletion.")


@hooks.after("kinesis", "DescribeStreamSummary")
def _count(call: Call, result: Json) -> None:
    result["StreamDescriptionSummary"]["ConsumerCount"] = len(stream_of(call).consumers)
