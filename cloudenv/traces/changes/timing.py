"""What changed when things in an account began to take time, and an agent could wait for them."""

from cloudenv.traces.changes.change import (
    OUTCOME,
    Change,
    error_of,
    in_result,
)
from cloudenv.traces.changes.conditions import (
    a_matter_of_time,
)

_LATER = "Retries, dead letters, buffers, schedules and waits now take time, so"
_LOGS = f"{_LATER} logs and metrics hold other runs."
_MESSAGES = f"{_LATER} messages are in flight, or arrive at another time."
_EXECUTIONS = f"{_LATER} executions end later."
_DATA = f"{_LATER} what a retry writes is written at another time."

TIMING_CHANGES = (
    *(
        Change(3, reason, fields, calls, when=a_matter_of_time)
        for reason, fields, calls in (
            (_LOGS, OUTCOME, "logs (FilterLogEvents|GetLogEvents|DescribeLog(Group|Stream)s|.*Query.*)"),
            (_LOGS, OUTCOME, "cloudwatch (GetMetricData|GetMetricStatistics|ListMetrics)"),
            (_LOGS, in_result("LogResult"), "lambda Invoke"),
            (_MESSAGES, OUTCOME, "sqs (ReceiveMessage|(DeleteMessage|ChangeMessageVisibility)(Batch)?)"),
            (_MESSAGES, in_result("Attributes.Approximate"), "sqs GetQueueAttributes"),
            (_EXECUTIONS, OUTCOME, "stepfunctions (Describe|List|Get|Stop)Execution.*"),
            (_DATA, OUTCOME, "s3 (ListObject(s|sV2|Versions)|(Get|Head)Object(Attributes)?)"),
            (_DATA, OUTCOME, "dynamodb (Scan|Query|.*GetItems?|.*ExecuteStatement)"),
            (_DATA, in_result("Table.ItemCount Table.TableSize"), "dynamodb DescribeTable"),
            (_DATA, OUTCOME, "kinesis (GetRecords|GetShardIterator)"),
            (_DATA, in_result("SequenceNumber Records"), "kinesis PutRecords?"),
        )
    ),
    Change(
        2,
        "`internal` has gained Wait. The recorded one was refused, so it is replayed as a Skip.",
        ("operation_result",),
        "internal Wait",
        refused_with="UnknownOperation",
    ),
    Change(
        2,
        "`internal` has gained Wait, which the error for an unknown operation now lists.",
        ("operation_result.error.message",),
        "internal .*",
        when=lambda step: error_of(step.recorded, "message").startswith("internal has no operation"),
    ),
)
