"""The call that sends a pipeline's sample event in at one of its resources."""

import json

from cloudenv.aws.inventory import Resource
from cloudenv.graph.link import Sample
from cloudenv.graph.request import Request
from cloudenv.graph.sinks import hand_to, typed
from cloudenv.models import Json


def entering(resource: Resource, sample: Sample, body: Json, id: str) -> Request:
    """`id` tells one row or record from the next."""
    text, name = json.dumps(body), resource.name
    match resource.kind:
        case "s3":
            return Request("s3", "PutObject", {"Bucket": name, "Key": sample.key, "Body": text})
        case "events":
            entry = {"EventBusName": name, "Source": sample.source, "DetailType": sample.type, "Detail": text}
            return Request("events", "PutEvents", {"Entries": [entry]})
        case "kinesis":
            return Request("kinesis", "PutRecord", {"StreamName": name, "PartitionKey": id, "Data": text})
        case "dynamodb":
            row = {"id": {"S": id}, **{key: {"S": str(value)} for key, value in body.items()}}
            return Request("dynamodb", "PutItem", {"TableName": name, "Item": row})
        case "firehose":
            return Request("firehose", "PutRecord", {"DeliveryStreamName": name, "Record": {"Data": text}})
        case "stepfunctions":
            return Request(
                "stepfunctions", "StartExecution", {"stateMachineArn": resource.arn, "input": text}
            )
    return hand_to(resource, text, typed(sample.type))
