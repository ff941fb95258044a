"""What a topic cannot deliver goes to the subscription's dead-letter queue, as the subscriber would have had it."""

from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.references import service_for
from cloudenv.aws.services import sns
from cloudenv.graph.connections.subscription import to_queue
from cloudenv.models import Json
from cloudenv.resources.messaging import SubscriptionConfig, Topic
from cloudenv.resources.resource import Resource
from cloudenv.simulation.delivery_metrics import count_for_topic
from cloudenv.simulation.failures import log_failure


def keep_for_lost_subscribers(account: Account, source: Resource, event: Json) -> None:
    """A subscription to a queue or a function that does not exist has no route to refuse the event."""
    for each in source.config["subscriptions"] if source.kind == "sns" else ():
        could_be_lost = each["redrive"] and each["protocol"] in ("lambda", "sqs")
        if could_be_lost and account.inventory.at(each["target"]) is None and sns.accepts(each, event):
            keep(account, source, each, event)


def keep(account: Account, topic: Topic, subscription: SubscriptionConfig, event: Json) -> None:
    if not (redrive := subscription["redrive"]):
        return
    queue = account.inventory.at(redrive["deadLetterTargetArn"])
    if queue and queue.kind == "sqs":
        try:
            request = to_queue(queue, topic, subscription, event)
            account.call(*request, region=queue.region, caller=service_for("sns", topic.arn))
            count_for_topic(account, topic, "set aside")
            return
        except AwsError as error:
            log_failure(account, topic, queue, error)
    count_for_topic(account, topic, "not set aside")
