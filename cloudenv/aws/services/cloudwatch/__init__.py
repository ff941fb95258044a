"""Metrics."""

from moto.cloudwatch.models import CloudWatchBackend

from cloudenv.aws.account import Account


def count(account: Account, region: str, namespace: str, metric: str, dimensions: dict[str, str]) -> None:
    """Adds one to a metric that an AWS service publishes, such as a function's Errors."""
    named = [{"Name": name, "Value": value} for name, value in dimensions.items()]
    datum = {"MetricName": metric, "Dimensions": named, "Value": 1, "Unit": "Count"}
    account.backend(CloudWatchBackend, region).put_metric_data(namespace, [datum])
