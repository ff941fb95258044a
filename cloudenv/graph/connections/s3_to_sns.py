"""A bucket notifies a topic."""

from cloudenv.graph.connections._bucket_notification import BucketNotification


class BucketToTopic(BucketNotification):
    target = "sns"
    action = "sns:Publish"
