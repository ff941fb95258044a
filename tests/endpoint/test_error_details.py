import pytest
from botocore.exceptions import ClientError

from cloudenv.agents.llm.narrator import outcome

ROW = {"id": {"S": "a"}, "blob": {"B": b"\xff"}}
ONLY_NEW = {"TableName": "rows", "Item": ROW, "ConditionExpression": "attribute_not_exists(id)"}


def test_an_error_keeps_its_other_fields(served):
    with served() as game:
        tables = game.client("dynamodb")
        tables.create_table(
            TableName="rows",
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )
        tables.put_item(**ONLY_NEW)
        with pytest.raises(ClientError) as refused:
            tables.put_item(**ONLY_NEW, ReturnValuesOnConditionCheckFailure="ALL_OLD")
        assert refused.value.response["Item"] == ROW

        with pytest.raises(ClientError) as refused:
            tables.transact_write_items(TransactItems=[{"Put": ONLY_NEW}])
        [reason] = refused.value.response["CancellationReasons"]
        seen = game.episode.observation.operation_result
        assert reason["Code"] == "ConditionalCheckFailed"
        assert seen.model_dump()["error"]["details"] == {"CancellationReasons": [reason]}
        assert "CancellationReasons" in outcome(seen, 2000)

        with pytest.raises(ClientError) as refused:
            game.client("s3").list_objects_v2(Bucket="none")
        assert refused.value.response["Error"]["BucketName"] == "none"

        with pytest.raises(ClientError):
            tables.describe_table(TableName="none")
        assert "details" not in game.episode.observation.operation_result.model_dump()["error"]
