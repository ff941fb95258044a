"""A test event gets through, and some real ones do not."""

import json
from functools import partial

from cloudenv.aws.names import arn, queue_url
from cloudenv.models import Json
from cloudenv.tasks.generator.incidents.calls import (
    HOUR,
    LONG_AGO,
    MINUTE,
    PAST,
    move,
    peek,
    put_policy,
    read_log,
    statement,
    step,
)
from cloudenv.tasks.generator.incidents.clues import tenants
from cloudenv.tasks.generator.incidents.flow import Flow, attributes, queue_arn


def _subscription(flow: Flow, why: str, **values: str) -> list[Json]:
    name, topic = f"subscriptions_{flow.site.number()}", arn("sns", f"{flow.noun}-feed")
    found = step("Find the queue's subscription.", "sns ListSubscriptionsByTopic", TopicArn=topic, name=name)
    named = {"SubscriptionArn": f"${{{name}.Subscriptions[?Protocol == 'sqs'] | [0].SubscriptionArn}}"}
    changes = (
        step(why, "sns SetSubscriptionAttributes", AttributeName=key, AttributeValue=value, **named)
        for key, value in values.items()
    )
    return [found, *changes]


def _errors(flow: Flow, why: str, limit: int, shows: str) -> list[Json]:
    """The reads of the function's description, which has its owners' rule, and of its errors."""
    return [
        step("See what its owners allow.", "lambda GetFunctionConfiguration", FunctionName=flow.function),
        read_log(why, f"/aws/lambda/{flow.function}", shows, filterPattern="ERROR", limit=limit),
    ]


def _keeping(flow: Flow, about: str, operation: str, path: str) -> Json:
    """The owners' rule, without which it would do no harm to apply both sides' cures unseen."""
    call = {"service": "lambda", "operation": operation, "payload": {"FunctionName": flow.function}}
    return {"check": "call", "about": f"{flow.function} {about}", "path": path, **call}


def dropped_channel(flow: Flow) -> Json:
    flow.build("own topic")
    usual, new = flow.rng.sample(("web", "mobile", "partner", "kiosk", "batch"), 2)
    flow.traffic.append(flow.producer(body={"channel": usual}))
    journal, name = f"{flow.noun}-journal", f"{flow.sender}-{new}"
    flow.connect(
        flow.entry, flow.worker(f"{flow.noun}-journalist", "Appends a row to TABLE for each message.")
    )
    flow.connect(f"lambda:{flow.noun}-journalist", f"dynamodb:{journal}", variable="TABLE")
    only = json.dumps({"channel": [usual]})
    flow.setup += flow.past(
        LONG_AGO, *_subscription(flow, "", FilterPolicyScope="MessageBody", FilterPolicy=only)
    )
    flow.setup.append(flow.note(flow.began, f"{name} is live."))
    flow.also_named.append(name)
    flow.symptom = f"The {flow.team} team counts fewer {flow.noun} than were sent today."
    real, test = (
        flow.producer(name, is_a_test=each, body={"channel": new}, starts_ago=flow.began, per_hour=0.8)
        for each in (False, True)
    )
    rows, others = (
        f"{flow.noun}_rows",
        {"FilterExpression": "channel <> :usual", "ExpressionAttributeValues": {":usual": {"S": usual}}},
    )
    look = step(
        "The journal has every message. See whose the filtered ones are.",
        "dynamodb Scan",
        TableName=journal,
        name=rows,
        **others,
    )
    body = json.dumps(
        {field: f"${{each.{field}.S}}" for field in ("type", "event_id", "reference", "tenant", "channel")}
    )
    solution = [
        *_subscription(
            flow, "The new channel's events are real.", FilterPolicy=json.dumps({"channel": [usual, new]})
        ),
        step(
            "Send it to the queue, since the topic would journal it again.",
            "sqs SendMessage",
            for_each=f"{rows}.Items",
            QueueUrl=queue_url(flow.queue),
            MessageBody=body,
        ),
    ]
    return {
        "real": flow.side(
            f"The filter drops real {flow.noun} from the {new} channel.",
            tenants(look, real),
            solution,
            traffic=[real],
        ),
        "synthetic": flow.side(
            f"The {flow.noun} that the filter drops are a test tenant's.",
            tenants(look, test),
            traffic=[test],
        ),
    }


def failing_batches(flow: Flow) -> Json:
    # With a batching window, even the slowest redrive would fill batches, and full ones time out.
    speed: Json = {"timeout": 30, "seconds": 0.5, "seconds_per_event": 1.5}
    flow.build("queue", "dynamodb", idempotent=True, may_wait=False, **speed)
    rule = "Each run locks the table: never shrink its batches, and raise its timeout only if they time out."
    settings = {
        "Timeout": 10,
        "Description": f"Files {flow.noun} in TABLE. Returns batchItemFailures. {rule}",
    }
    flow.setup += flow.past(
        PAST + HOUR, step("", "lambda UpdateFunctionConfiguration", FunctionName=flow.function, **settings)
    )
    flow.symptom = f"The {flow.team} team gets only some of each delivery of {flow.noun}."
    large, mixed = flow.producer(at_once=10, per_hour=2.5), flow.producer(at_once=4, per_hour=2)
    [usual] = mixed["payloads"]
    mixed["payloads"] = [usual | {"share": 3}, usual | {"body": usual["body"] | {"poison": True}}]

    errors = partial(_errors, flow, "See why batches fail.", 5)

    longer = step(
        "A full batch needs more time than it has.",
        "lambda UpdateFunctionConfiguration",
        FunctionName=flow.function,
        Timeout=30,
    )
    one_by_one = flow.mapping(
        "One bad message should not fail the rest.", FunctionResponseTypes=["ReportBatchItemFailures"]
    )
    slowly = flow.redriven(
        "Rows are named after their events, so this doubles none. Slowly, for small batches.",
        MaxNumberOfMessagesPerSecond=2,
    )
    whole = _keeping(
        flow, "takes whole batches.", "ListEventSourceMappings", "!(EventSourceMappings[?BatchSize < `10`])"
    )
    brief = _keeping(flow, "runs no longer than it did.", "GetFunctionConfiguration", "Timeout <= `10`")
    return {
        "too_slow": flow.side(
            f"Full batches take {flow.function} past its timeout.",
            errors("timed out"),
            [longer, flow.redriven("Rows are named after their events, so this doubles none.")],
            traffic=[large],
            keeps=[whole],
        ),
        "poisoned": flow.side(
            f"A malformed message fails the rest of its batch in {flow.function}.",
            errors("poison"),
            [*one_by_one, slowly],
            traffic=[mixed],
            keeps=[whole, brief],
        ),
    }


def blocked_shard(flow: Flow) -> Json:
    flow.entry, bucket, key = f"kinesis:{flow.noun}-raw", f"{flow.noun}-settings", "rules.json"
    rule = "Put no limit on its retries or its records' age, unless a malformed record is holding it up."
    function = flow.worker(
        flow.function, f"Checks {flow.noun} against {key}, and files them in TABLE. {rule}"
    )
    flow.connect(flow.entry, function)
    flow.connect(
        function, flow.add(f"s3:{bucket}", objects={key: '{"max_lines": 40}'}), via="read", object=key
    )
    flow.write(function, "dynamodb", idempotent=True)
    flow.traffic.append(flow.producer(per_hour=2))
    began, versions = flow.rng.randint(80, 100) * MINUTE, f"{flow.noun}_versions"
    versioned = step(
        "", "s3 PutBucketVersioning", Bucket=bucket, VersioningConfiguration={"Status": "Enabled"}
    )
    # Without this, S3 would answer a missing key with AccessDenied.
    may_list = put_policy(
        "", flow.role, "list-settings", statement("s3:ListBucket", f"arn:aws:s3:::{bucket}")
    )
    flow.setup += flow.past(LONG_AGO, versioned, may_list)
    flow.symptom = f"The {flow.team} team's {flow.noun} are more than an hour behind."
    bad, sound = (  # it is on both sides, or its role would tell them apart
        flow.producer(f"{flow.sender}-legacy", body=each, per_hour=60, starts_ago=began, stops_ago=began - 61)
        for each in ({"poison": True}, {})
    )

    errors = partial(_errors, flow, "See what holds the shard up.", 3)

    skip = flow.mapping(
        "That record can never succeed. Single it out, and give up on it.",
        BisectBatchOnFunctionError=True,
        MaximumRetryAttempts=2,
    )
    restore = [
        step("The bucket keeps versions.", "s3 ListObjectVersions", Bucket=bucket, name=versions),
        step(
            "Skipping records would lose them. Bring the rules back.",
            "s3 DeleteObject",
            for_each=f"{versions}.DeleteMarkers",
            Bucket=bucket,
            Key=key,
            VersionId="${each.VersionId}",
        ),
    ]
    limited = "EventSourceMappings[?MaximumRetryAttempts >= `0` || MaximumRecordAgeInSeconds >= `0`]"
    patient = _keeping(flow, "gives up on no record.", "ListEventSourceMappings", f"!({limited})")
    return {
        "bad_record": flow.side(
            f"One malformed record holds up {flow.function}.", errors("poison"), skip, traffic=[bad]
        ),
        "missing_rules": flow.side(
            f"{flow.function} fails on every record since {key} was deleted.",
            errors("NoSuchKey"),
            restore,
            traffic=[sound],
            keeps=[patient],
            setup=flow.past(began, step("", "s3 DeleteObject", Bucket=bucket, Key=key)),
        ),
    }


def oversized_messages(flow: Flow) -> Json:
    flow.start("own topic")
    refused, name, seen = f"{flow.noun}-undelivered", f"{flow.sender}-bulk", f"{flow.noun}_refused"
    source = {"ArnEquals": {"aws:SourceArn": arn("sns", f"{flow.noun}-feed")}}
    admits = statement("sqs:SendMessage", queue_arn(refused)) | {
        "Principal": {"Service": "sns.amazonaws.com"},
        "Condition": source,
    }
    flow.add(f"sqs:{refused}", statements=[admits])
    aside = _subscription(flow, "", RedrivePolicy=json.dumps({"deadLetterTargetArn": queue_arn(refused)}))
    flow.setup += [
        *flow.past(LONG_AGO, *aside, attributes("", flow.queue, MaximumMessageSize="2048")),
        flow.note(flow.began, f"{name} is live."),
    ]
    flow.also_named.append(name)
    flow.symptom = f"The {flow.team} team counts fewer {flow.noun} than were sent today."
    real, test = (
        flow.producer(name, is_a_test=each, starts_ago=flow.began, per_hour=0.8, payload={"padding": 2100})
        for each in (False, True)
    )
    look = peek("See what the queue refused, and whose it is.", refused, name=seen)
    solution = [
        attributes(
            "Real events are now larger than the queue allows.", flow.queue, MaximumMessageSize="262144"
        ),
        *move("It fits now.", f"{seen}.Messages", refused, flow.queue),
    ]
    return {
        "real": flow.side(
            f"Real {flow.noun} are too large for {flow.queue}.",
            tenants(look, real),
            solution,
            traffic=[real],
        ),
        "synthetic": flow.side(
            f"The {flow.noun} that {flow.queue} refuses are a test tenant's.",
            tenants(look, test),
            traffic=[test],
        ),
    }
