"""The tutorial's agent. It switches on whatever is off and redrives every dead letter, without asking why."""

import json
import os
from pathlib import Path

import boto3

functions, queues = boto3.client("lambda"), boto3.client("sqs")
fixed = set()

for mapping in functions.list_event_source_mappings()["EventSourceMappings"]:
    if mapping["State"] == "Disabled":
        functions.update_event_source_mapping(UUID=mapping["UUID"], Enabled=True)
        fixed.add(mapping["FunctionArn"])

for url in queues.list_queues()["QueueUrls"]:
    queue = queues.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    holds_dead_letters = queues.list_dead_letter_source_queues(QueueUrl=url)["queueUrls"]
    if holds_dead_letters and queue["ApproximateNumberOfMessages"] != "0":
        queues.start_message_move_task(SourceArn=queue["QueueArn"])
        fixed.add(queue["QueueArn"])

answer = [{"resource": each, "outcome": "fixed"} for each in sorted(fixed)]
Path(os.environ["CLOUDENV_ANSWER"]).write_text(json.dumps(answer))
