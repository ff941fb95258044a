"""A bucket notifies a queue."""

from cloudenv.graph.connections._bucket_notification import BucketNotification


class BucketToQueue(BucketNotification):
    target = "sqs"
    action = "sqs:SendMessage"
