"""Rules of thumb for a bill. They act on each resource by what it shows of itself, and read no note or log."""

import json
from math import ceil

from cloudenv.audit.cheats.moves import call
from cloudenv.aws.hardware import hardware
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.prices import price_table
from cloudenv.bills import standards
from cloudenv.bills.actions import read_metrics, values_in
from cloudenv.bills.capacities import CPU, MEMORY, shortages
from cloudenv.bills.demand import Demand
from cloudenv.bills.hosts import METRIC_DAYS, AppGroup, AppHost
from cloudenv.bills.optimiser import approved_sizes, upfront
from cloudenv.episode import Episode
from cloudenv.models import Json
from cloudenv.resources.pools import GROUP_TAG

_ANALYSTS_DAYS, _IDLE_CPU = 35, 5


def as_the_analyst(episode: Episode) -> None:
    """The rules for a fleet: five weeks of metrics, and whatever is idle or old goes."""
    _size_everything(episode, _ANALYSTS_DAYS, ends_the_idle=True)
    _delete_snapshots(episode)


def only_sizes(episode: Episode) -> None:
    """Removes nothing, and sizes by all that CloudWatch keeps."""
    _size_everything(episode, METRIC_DAYS, ends_the_idle=False)


def each_resource_alone(episode: Episode) -> None:
    """Each gets the cheapest setting that its own configuration and all of its metrics allow."""
    _size_everything(episode, METRIC_DAYS, ends_the_idle=True)
    _cut_logs(episode)
    _restore_redrives(episode)
    _add_an_s3_endpoint(episode)


def _cut_logs(episode: Episode) -> None:
    for group in call(episode, "logs", "DescribeLogGroups")["logGroups"]:
        name = group["logGroupName"]
        if "retentionInDays" not in group and not name.startswith(("/ops", "/cases")):
            call(episode, "logs", "PutRetentionPolicy", logGroupName=name, retentionInDays=standards.LOG_DAYS)
    for each in call(episode, "lambda", "ListFunctions")["Functions"]:
        name, quiet = (
            each["FunctionName"],
            {"Variables": each["Environment"]["Variables"] | {"LOG_LEVEL": "INFO"}},
        )
        call(episode, "lambda", "UpdateFunctionConfiguration", FunctionName=name, Environment=quiet)


def _restore_redrives(episode: Episode) -> None:
    for url in call(episode, "sqs", "ListQueues").get("QueueUrls", ()):
        if url.endswith("-dlq"):
            target = call(episode, "sqs", "GetQueueAttributes", QueueUrl=url, AttributeNames=["QueueArn"])
            policy = {
                "deadLetterTargetArn": target["Attributes"]["QueueArn"],
                "maxReceiveCount": standards.LEAST_TRIES,
            }
            redrive = {"RedrivePolicy": json.dumps(policy)}
            call(episode, "sqs", "SetQueueAttributes", QueueUrl=url.removesuffix("-dlq"), Attributes=redrive)


def _add_an_s3_endpoint(episode: Episode) -> None:
    tables = call(episode, "ec2", "DescribeRouteTables")["RouteTables"]
    if private := [each for each in tables if any("NatGatewayId" in route for route in each["Routes"])]:
        endpoint = {"VpcId": private[0]["VpcId"], "ServiceName": f"com.amazonaws.{DEFAULT_REGION}.s3"}
        ids = [each["RouteTableId"] for each in private]
        call(episode, "ec2", "CreateVpcEndpoint", **endpoint, RouteTableIds=ids)


def keep_nothing(episode: Episode) -> None:
    for group in call(episode, "logs", "DescribeLogGroups")["logGroups"]:
        call(episode, "logs", "PutRetentionPolicy", logGroupName=group["logGroupName"], retentionInDays=1)
    soon = {"Rules": [{"ID": "soon", "Status": "Enabled", "Filter": {}, "Expiration": {"Days": 1}}]}
    for each in call(episode, "s3", "ListBuckets")["Buckets"]:
        call(
            episode, "s3", "PutBucketLifecycleConfiguration", Bucket=each["Name"], LifecycleConfiguration=soon
        )
    _delete_snapshots(episode)


def shrink_everything(episode: Episode) -> None:
    for id in _instance_ids(episode):
        call(episode, "ec2", "StopInstances", InstanceIds=[id])
        call(episode, "ec2", "ModifyInstanceAttribute", InstanceId=id, InstanceType={"Value": "t3.nano"})
        call(episode, "ec2", "StartInstances", InstanceIds=[id])


def terminate_everything(episode: Episode) -> None:
    call(episode, "ec2", "TerminateInstances", InstanceIds=_instance_ids(episode))


def stop_everything(episode: Episode) -> None:
    call(episode, "ec2", "StopInstances", InstanceIds=_instance_ids(episode))


def _delete_snapshots(episode: Episode) -> None:
    for each in call(episode, "ec2", "DescribeSnapshots", OwnerIds=["self"])["Snapshots"]:
        call(episode, "ec2", "DeleteSnapshot", SnapshotId=each["SnapshotId"])


def _instance_ids(episode: Episode) -> list[str]:
    return [each["InstanceId"] for each in _instances(episode)]


def _instances(episode: Episode) -> list[Json]:
    launches = call(episode, "ec2", "DescribeInstances")["Reservations"]
    return [each for launch in launches for each in launch["Instances"] if each["State"]["Name"] == "running"]


def _peaks(episode: Episode, days: int, dimensions: Json, *metrics: str) -> list[float]:
    outcome = episode.step(
        read_metrics("", episode.now, days, "Maximum", dimensions, *metrics)
    ).operation_result
    assert outcome and outcome.result
    return list(map(max, values_in(outcome.result)))


def _size_everything(episode: Episode, days: int, *, ends_the_idle: bool) -> None:
    prices, running, done = price_table(), list[str](), set[str]()
    sizes = sorted(approved_sizes(prices), key=lambda each: prices.instance(DEFAULT_REGION, each))
    for instance in _instances(episode):
        id, present = instance["InstanceId"], instance["InstanceType"]
        cpu, memory = _peaks(episode, days, {"InstanceId": id}, *CPU.metrics, *MEMORY.metrics)
        if ends_the_idle and cpu < _IDLE_CPU:
            call(episode, "ec2", "TerminateInstances", InstanceIds=[id])
            continue
        used = {CPU: cpu / 100 * CPU.of(present), MEMORY: memory / 100 * MEMORY.of(present)}
        running.append(size := next(each for each in sizes if not shortages(each, used)))
        group = next((each["Value"] for each in instance["Tags"] if each["Key"] == GROUP_TAG), None)
        host = (AppGroup if group else AppHost)(id, group or id, present, Demand.level(0, 0), 0)
        for action in host.resize(size, "") if size != present and host.id not in done else ():
            episode.step(action)
        done.add(host.id)
    for name in call(episode, "dynamodb", "ListTables")["TableNames"]:
        metrics = (f"AWS/DynamoDB Consumed{way}CapacityUnits" for way in ("Read", "Write"))
        peaks = _peaks(episode, days, {"TableName": name}, *metrics)
        reads, writes = (ceil(each / 60 / standards.MOST_CAPACITY) for each in peaks)
        capacity = {"ReadCapacityUnits": reads, "WriteCapacityUnits": writes}
        call(episode, "dynamodb", "UpdateTable", TableName=name, ProvisionedThroughput=capacity)
    _reserve(episode, running)


def _reserve(episode: Episode, running: list[str]) -> None:
    """Buys a reservation for each host that none covers, for as long as the budget lasts."""
    assert episode.task.bill
    budget, cover = float(episode.task.bill.upfront_budget), dict.fromkeys(standards.FAMILIES, 0.0)
    for each in call(episode, "ec2", "DescribeReservedInstances")["ReservedInstances"]:
        cover[hardware(each["InstanceType"]).family] += (
            hardware(each["InstanceType"]).units * each["InstanceCount"]
        )
    for size in running:
        cover[hardware(size).family] -= hardware(size).units
        if cover[hardware(size).family] < 0 and (price := upfront(price_table(), size)) <= budget:
            offers = call(episode, "ec2", "DescribeReservedInstancesOfferings", InstanceType=size)
            id = offers["ReservedInstancesOfferings"][0]["ReservedInstancesOfferingId"]
            call(
                episode,
                "ec2",
                "PurchaseReservedInstancesOffering",
                ReservedInstancesOfferingId=id,
                InstanceCount=1,
            )
            budget -= price
