"""EventBridge, DynamoDB, CloudWatch Logs and CloudWatch answer as AWS was recorded answering."""

import json

import pytest

from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import START_TIME, arn, role_arn
from cloudenv.aws.timers import DAY
from cloudenv.graph.context import context_of
from cloudenv.graph.discovery import Discovery

DEFAULT, EDGE = (arn("events", f"event-bus/{name}") for name in ("default", "edge"))
JOBS, CLICKS = arn("sqs", "jobs"), arn("kinesis", "stream/clicks")
ROWS, INVALID = {"TableName": "rows"}, "ValidationException"
SALE = {"Source": "shop", "DetailType": "sold", "Detail": '{"n": 2, "tags": ["a", "b"]}'}
UNITS = {"ReadCapacityUnits": 5, "WriteCapacityUnits": 5}
INDEX = {
    "IndexName": "by-kind",
    "KeySchema": [{"AttributeName": "kind", "KeyType": "HASH"}],
    "Projection": {"ProjectionType": "ALL"},
}
KIND = {"AttributeDefinitions": [{"AttributeName": "kind", "AttributeType": "S"}]}
NEW_TABLE = {
    "TableName": "more",
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}


def aim(aws, target, bus="default", rule="route", role="events", **settings):
    aws("events PutRule", Name=rule, EventBusName=bus, EventPattern={"source": ["shop"]})
    entry = {"Id": "1", "Arn": target, "RoleArn": role_arn(role), **settings}
    aws("events PutTargets", Rule=rule, EventBusName=bus, Targets=[entry])


def sell(aws, **fields):
    return aws("events PutEvents", Entries=[SALE | fields])["Entries"][0]


def bodies(aws):
    received = aws("sqs ReceiveMessage", QueueUrl=aws.config("sqs:jobs")["url"], MaxNumberOfMessages=10)
    return [each["Body"] for each in received.get("Messages", ())]


def records(aws):
    [shard] = aws("kinesis ListShards", StreamName="clicks")["Shards"]
    start = {"StreamName": "clicks", "ShardId": shard["ShardId"], "ShardIteratorType": "TRIM_HORIZON"}
    found = aws("kinesis GetRecords", **aws("kinesis GetShardIterator", **start))["Records"]
    return [json.loads(each["Data"]) for each in found]


def edges(aws, source):
    context = context_of(aws.account)
    return {each.edge.target: each.edge.delivers for each in Discovery(context).look_again(source, context)}


@pytest.mark.parametrize(("role", "arrives"), [("events", 1), ("bare", 0)])
def test_a_bus_forwards_under_its_role_and_only_once(shop, role, arrives):
    shop("events CreateEventBus", Name="edge")
    aim(shop, JOBS)
    aim(shop, EDGE, rule="back")
    aim(shop, DEFAULT, bus="edge", role=role)
    id = sell(shop, EventBusName="edge")["EventId"]
    assert [json.loads(each)["id"] for each in bodies(shop)] == [id] * arrives
    assert edges(shop, "events:edge") == {"events:default": bool(arrives)}


def test_rules_deliver_to_streams_and_state_machines(shop):
    flow = arn("states", "stateMachine:flow")
    aim(shop, CLICKS)
    aim(shop, flow, rule="start")
    aim(shop, arn("firehose", "deliverystream/hose"), rule="keep")
    sell(shop, Time="2020-01-02T03:04:05Z")
    shop.account.advance(900)
    assert [each["time"] for each in records(shop)] == ["2020-01-02T03:04:05Z"]
    assert len(shop("stepfunctions ListExecutions", stateMachineArn=flow)["executions"]) == 1
    assert shop("s3 ListObjectsV2", Bucket="data")["KeyCount"] == 1


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ('"<aws.events.rule-name> has <tags><none>"', '"route has [a,b]"'),
        ('{"tags": <tags>, "none": <none>}', '{"tags": ["a","b"], "none": ""}'),
    ],
)
def test_a_template_is_filled_in(shop, template, expected):
    paths = {"tags": "$.detail.tags", "none": "$.detail.none"}
    aim(shop, JOBS, InputTransformer={"InputPathsMap": paths, "InputTemplate": template})
    sell(shop)
    assert bodies(shop) == [expected]


def test_a_replay_keeps_to_its_times_and_rules_and_an_archive_to_its_retention(shop):
    kept = shop("events CreateArchive", ArchiveName="kept", EventSourceArn=DEFAULT, RetentionDays=1)
    sell(shop)
    sell(shop, Time="2020-01-02T03:04:05Z")
    aim(shop, JOBS)
    aim(shop, CLICKS, rule="other")
    times = {"EventStartTime": START_TIME - 60, "EventEndTime": START_TIME + 60}
    destination = {"Arn": DEFAULT, "FilterArns": [arn("events", "rule/route")]}
    shop(
        "events StartReplay",
        ReplayName="r",
        EventSourceArn=kept["ArchiveArn"],
        Destination=destination,
        **times,
    )
    shop.account.advance(60)
    assert ([json.loads(each)["replay-name"] for each in bodies(shop)], records(shop)) == (["r"], [])
    assert shop.error("events CancelReplay", ReplayName="r") == "IllegalStatusException"
    assert shop.error("events DisableRule", Name="Events-Archive-kept") == "ManagedRuleException"
    assert shop("events DescribeArchive", ArchiveName="kept")["EventCount"] == 2
    shop.account.advance(DAY)
    shop("events UpdateArchive", ArchiveName="kept", RetentionDays=0)
    assert shop("events DescribeArchive", ArchiveName="kept")["EventCount"] == 0


def test_tags_go_to_the_rule_on_the_bus_that_is_named(shop):
    shop("events CreateEventBus", Name="edge")
    aim(shop, JOBS, bus="edge")
    shop(
        "events TagResource", ResourceARN=arn("events", "rule/edge/route"), Tags=[{"Key": "a", "Value": "b"}]
    )
    assert shop("events ListTagsForResource", ResourceARN=arn("events", "rule/route"))["Tags"] == []


def test_a_connections_password_is_only_in_its_secret(aws):
    login = {"BasicAuthParameters": {"Username": "u", "Password": "old"}}
    aws("events CreateConnection", Name="c", AuthorizationType="BASIC", AuthParameters=login)
    aws("events UpdateConnection", Name="c", AuthParameters={"BasicAuthParameters": {"Password": "new"}})
    shown = aws("events DescribeConnection", Name="c")
    secret = aws("secretsmanager GetSecretValue", SecretId=shown["SecretArn"])["SecretString"]
    assert shown["AuthParameters"] == {"BasicAuthParameters": {"Username": "u"}}
    assert json.loads(secret) == {"username": "u", "password": "new"}


def run(aws, statement, **more):
    return aws("dynamodb ExecuteStatement", Statement=statement, **more)


@pytest.fixture
def filled(shop):
    run(shop, "INSERT INTO rows VALUE {'id': 'a', 'n': 1, 'm': {'l': ['x', 'it''s']}, 's': <<1, 2>>}")
    run(shop, "INSERT INTO rows VALUE {'id': ?, 'n': 2.5, 'z': null}", Parameters=[{"S": "b"}])
    return shop


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("id = 'a' AND n < 2", "a"),
        ("id IN ['a', 'b'] AND NOT (n = 1 OR n = -7)", "b"),
        ("((m IS MISSING OR n = 1)) AND n BETWEEN 0 AND 9", "ab"),
        ("z IS NULL", "b"),
        ("m IS NOT MISSING -- a comment", "a"),
        ("begins_with(m.l[1], 'it''') AND size(s) != 3", "a"),
    ],
)
def test_partiql_selects(filled, where, ids):
    assert run(filled, f'SELECT id FROM "rows" WHERE {where}')["Items"] == [
        {"id": {"S": each}} for each in ids
    ]


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("INSERT INTO rows VALUE {'id': 'a'}", "DuplicateItemException"),
        ("UPDATE rows SET n = 1 WHERE id = 'c'", "ConditionalCheckFailedException"),
        ("DELETE FROM rows WHERE id = 'a' AND n = 9", "ConditionalCheckFailedException"),
        ("DELETE FROM rows WHERE id = 'c'", None),
        ("DELETE FROM rows", INVALID),
        ("DELETE FROM rows WHERE id = 'a' OR id = 'b'", INVALID),
        ("SELECT * FROM rows WHERE id = ?", INVALID),
        ("SELECT * FROM rows WHERE " + "(" * 999, INVALID),
        ("SELECT * FROM absent", "ResourceNotFoundException"),
    ],
    ids=lambda each: str(each)[:50],
)
def test_partiql_leaves_the_rows_alone(filled, statement, code):
    before = filled("dynamodb Scan", **ROWS)
    assert filled.error("dynamodb ExecuteStatement", Statement=statement) == code
    assert filled("dynamodb Scan", **ROWS) == before


def test_partiql_updates_and_pages(filled):
    changes = "SET n = n + 2 SET s = set_delete(s, <<1>>) REMOVE m"
    [item] = run(filled, f"UPDATE rows {changes} WHERE id = 'a' RETURNING ALL NEW *")["Items"]
    assert item == {"id": {"S": "a"}, "n": {"N": "3"}, "s": {"NS": ["2"]}}
    token = run(filled, "SELECT id FROM rows", Limit=1)["NextToken"]
    assert run(filled, "SELECT id FROM rows", NextToken=token)["Items"] == [{"id": {"S": "b"}}]


def test_a_batch_fails_by_the_statement_and_a_transaction_as_a_whole(filled):
    inserts = [{"Statement": f"INSERT INTO rows VALUE {{'id': '{id}'}}"} for id in "ca"]
    with pytest.raises(AwsError) as refused:
        filled("dynamodb ExecuteTransaction", TransactStatements=inserts)
    assert [each["Code"] for each in refused.value.details["CancellationReasons"]] == [
        "None",
        "DuplicateItem",
    ]
    responses = filled("dynamodb BatchExecuteStatement", Statements=inserts)["Responses"]
    assert [each.get("Error", {}).get("Code") for each in responses] == [None, "DuplicateItem"]


def test_a_transaction_that_is_sent_twice_is_carried_out_once(filled):
    add = [{"Statement": "UPDATE rows SET n = n + 1 WHERE id = 'a'"}]
    for _ in range(2):
        filled("dynamodb ExecuteTransaction", TransactStatements=add, ClientRequestToken="t")
    assert run(filled, "SELECT n FROM rows WHERE id = 'a'")["Items"] == [{"n": {"N": "2"}}]


def test_a_transaction_that_failed_is_tried_again_under_its_token(filled):
    """As a state machine's Retry would."""
    put = ROWS | {"Item": {"id": {"S": "a"}}, "ConditionExpression": "attribute_not_exists(id)"}
    request = {"TransactItems": [{"Put": put}], "ClientRequestToken": "t"}

    def attempt():
        assert filled.error("dynamodb TransactWriteItems", **request) == "TransactionCanceledException"

    for _ in range(2):
        filled.account.transact(attempt)


def test_a_tables_changes_go_to_kinesis_while_it_streams(filled):
    destination = ROWS | {"StreamArn": CLICKS}
    filled("dynamodb EnableKinesisStreamingDestination", **destination)
    assert edges(filled, "dynamodb:rows") == {"kinesis:clicks": True}
    filled("dynamodb PutItem", **ROWS, Item={"id": {"S": "c"}, "b": {"B": "bytes"}})
    run(filled, "UPDATE rows SET n = 7 WHERE id = 'a'")
    run(filled, "DELETE FROM rows WHERE id = 'b'")
    filled("dynamodb DisableKinesisStreamingDestination", **destination)
    run(filled, "DELETE FROM rows WHERE id = 'a'")
    made, changed, removed = records(filled)
    assert [each["eventName"] for each in (made, changed, removed)] == ["INSERT", "MODIFY", "REMOVE"]
    assert [changed["dynamodb"][f"{age}Image"]["n"]["N"] for age in ("Old", "New")] == ["1", "7"]


def test_a_new_index_keeps_the_tables_definitions(shop):
    shop("dynamodb PutItem", **ROWS, Item={"id": {"S": "a"}, "kind": {"S": "k"}})
    shop("dynamodb UpdateTable", **ROWS, **KIND, GlobalSecondaryIndexUpdates=[{"Create": INDEX}])
    table = shop("dynamodb DescribeTable", **ROWS)["Table"]
    assert [each["AttributeName"] for each in table["AttributeDefinitions"]] == ["id", "kind"]
    assert table["GlobalSecondaryIndexes"][0]["ItemCount"] == 1
    assert (
        shop.error("dynamodb UpdateTable", **ROWS, BillingMode="PROVISIONED", ProvisionedThroughput=UNITS)
        == INVALID
    )


def test_a_table_is_restored_as_it_is_now_or_not_at_all(shop):
    names = {"SourceTableName": "rows", "TargetTableName": "copy"}
    restore = "dynamodb RestoreTableToPointInTime"
    assert (
        shop.error(restore, **names, UseLatestRestorableTime=True)
        == "PointInTimeRecoveryUnavailableException"
    )
    shop(
        "dynamodb UpdateContinuousBackups",
        **ROWS,
        PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True},
    )
    shop.account.advance(60)
    shop("dynamodb PutItem", **ROWS, Item={"id": {"S": "a"}})
    assert shop.error(restore, **names, RestoreDateTime=START_TIME + 30) == "NotImplemented"
    assert shop(restore, **names, UseLatestRestorableTime=True)["TableDescription"]["ItemCount"] == 1
    assert shop.config("dynamodb:copy")["billing_mode"] == "PAY_PER_REQUEST"


def test_a_table_is_made_with_its_policy(aws):
    policy = aws.policy("dynamodb:Scan", effect="Deny", Principal="*")
    aws("dynamodb CreateTable", **NEW_TABLE, ResourcePolicy=policy)
    assert aws.config("dynamodb:more")["policy"]
    assert list(aws.account.inventory) == list(aws.account.read_everything())


def test_log_groups_are_found_by_pattern_and_class_and_can_be_protected(shop):
    shop("logs CreateLogGroup", logGroupName="/old/app", logGroupClass="INFREQUENT_ACCESS")
    for call, filters, expected in (
        ("DescribeLogGroups", {"logGroupNamePattern": "old"}, ["/old/app"]),
        ("DescribeLogGroups", {"logGroupClass": "STANDARD", "logGroupNamePattern": "app"}, ["app"]),
        ("ListLogGroups", {"logGroupNamePattern": "^app|^none"}, ["app"]),
    ):
        assert [each["logGroupName"] for each in shop(f"logs {call}", **filters)["logGroups"]] == expected
    shop("logs PutLogGroupDeletionProtection", logGroupIdentifier="app", deletionProtectionEnabled=True)
    assert shop.error("logs DeleteLogGroup", logGroupName="app") == INVALID


def test_a_label_has_what_tells_the_metrics_apart(aws):
    metric = {"Metric": {"Namespace": "Shop", "MetricName": "Sales"}, "Period": 60}
    queries = [{"Id": each.lower(), "MetricStat": metric | {"Stat": each}} for each in ("Sum", "Maximum")]
    found = aws(
        "cloudwatch GetMetricData", MetricDataQueries=queries, StartTime=START_TIME - 60, EndTime=START_TIME
    )
    assert [each["Label"] for each in found["MetricDataResults"]] == ["Sales Sum", "Sales Maximum"]


def targets(arn, **settings):
    return {"Rule": "route", "Targets": [{"Id": "1", "Arn": arn, **settings}]}


@pytest.mark.parametrize(
    ("call", "payload", "code"),
    [
        ("events PutTargets", targets(EDGE), INVALID),
        ("events PutTargets", targets(DEFAULT, RoleArn=role_arn("events")), INVALID),
        ("events PutTargets", targets(JOBS, InputPath="detail"), INVALID),
        ("events PutEvents", {"Entries": [SALE | {"Detail": "x" * 2**20}]}, INVALID),
        ("events ListArchives", {"EventSourceArn": EDGE}, "ResourceNotFoundException"),
        ("dynamodb UpdateTable", ROWS | {"GlobalSecondaryIndexUpdates": [{"Create": INDEX}]}, INVALID),
        (
            "dynamodb UpdateTable",
            ROWS | {"ReplicaUpdates": [{"Create": {"RegionName": "eu-west-1"}}]},
            "NotImplemented",
        ),
        ("dynamodb Scan", ROWS | {"ExclusiveStartKey": {"n": {"S": "a"}}}, INVALID),
        ("dynamodb Query", ROWS | {"QueryFilter": {"n": {"ComparisonOperator": "NULL"}}}, INVALID),
        ("dynamodb TransactWriteItems", {"TransactItems": [{}]}, INVALID),
        ("dynamodb EnableKinesisStreamingDestination", ROWS | {"StreamArn": CLICKS + "s"}, INVALID),
        (
            "logs DescribeLogGroups",
            {"logGroupNamePrefix": "a", "logGroupNamePattern": "a"},
            "InvalidParameterException",
        ),
        ("cloudwatch PutDashboard", {"DashboardName": "a:b", "DashboardBody": "{}"}, "InvalidParameterValue"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusals(shop, call, payload, code):
    assert shop.error(call, **payload) == code
