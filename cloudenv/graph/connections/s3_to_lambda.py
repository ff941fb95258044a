"""A bucket triggers a function."""

from cloudenv.graph.connections._bucket_notification import BucketNotification


class BucketToFunction(BucketNotification):
    target = "lambda"
    action = "lambda:InvokeFunction"
