"""What changed in alarms, metrics and searches of logs."""

from cloudenv.traces.changes.change import (
    OUTCOME,
    RESULT,
    Change,
    now_emulated,
)
from cloudenv.traces.changes.conditions import (
    averages_or_lists_the_active,
    has_a_metric_filter,
    refuses_a_search,
    uses,
)

_SEARCHES = "Filter patterns and Logs Insights are now followed, and log events have other ids and tokens."

MONITORING_CHANGES = (
    Change(
        3,
        "Alarms are now checked and evaluated, and keep a history.",
        OUTCOME,
        "cloudwatch (DescribeAlarms(ForMetric)?|PutMetricAlarm|SetAlarmState)",
    ),
    Change(
        3,
        "Services now publish their standard metrics.",
        OUTCOME,
        "cloudwatch (GetMetricData|GetMetricStatistics|ListMetrics)",
        when=uses("apigateway", "dynamodb", "events", "kinesis", "lambda", "sns", "sqs"),
    ),
    Change(
        3,
        "AVG now counts a missing value as 0, and RecentlyActive is followed.",
        OUTCOME,
        "cloudwatch (GetMetricData|ListMetrics)",
        when=averages_or_lists_the_active,
    ),
    now_emulated(3, "cloudwatch (DescribeAlarmHistory|PutCompositeAlarm)"),
    Change(
        3,
        _SEARCHES,
        (RESULT,),
        "logs (FilterLogEvents|GetLogEvents|GetQueryResults|Describe(Log(Group|Stream)s|MetricFilters|Queries))",
    ),
    Change(
        3,
        _SEARCHES,
        OUTCOME,
        "logs (FilterLogEvents|GetLogEvents|Put(Metric|Subscription)Filter|StartQuery|GetQueryResults|DescribeQueries)",
        when=refuses_a_search,
    ),
    Change(
        3,
        "Metric filters now publish their metrics.",
        (RESULT,),
        "cloudwatch (GetMetricData|GetMetricStatistics|ListMetrics)",
        when=has_a_metric_filter,
    ),
)
