import pytest

STATEMENT = {"StatementName": "none", "WorkGroup": "primary"}


@pytest.mark.parametrize(
    ("call", "payload", "code"),
    [
        ("apigateway UpdateAccount", {}, None),
        ("athena CreateCapacityReservation", {"Name": "big", "TargetDpus": 24}, None),
        ("athena GetPreparedStatement", STATEMENT, "ResourceNotFoundException"),
        ("cloudtrail GetInsightSelectors", {}, "ValidationException"),
        ("ecr PutRegistryScanningConfiguration", {"scanType": "BASIC"}, None),
        ("ecs DescribeCapacityProviders", {}, None),
        ("ecs CreateCapacityProvider", {"name": "more"}, "InvalidParameterException"),
        ("ecs DeleteCapacityProvider", {"capacityProvider": "none"}, "InvalidParameterException"),
        ("ecs RegisterContainerInstance", {"instanceIdentityDocument": "[]"}, "InvalidParameterException"),
        ("ecs DeleteTaskSet", {"cluster": "a", "service": "b", "taskSet": "c"}, "ServiceNotFoundException"),
        ("glue CreateTable", {"DatabaseName": "lake"}, "InvalidInputException"),
        ("glue PutSchemaVersionMetadata", {"MetadataKeyValue": {}}, "InvalidInputException"),
        ("route53 ListQueryLoggingConfigs", {"MaxResults": "many"}, "InvalidInput"),
        ("sesv2 ListDedicatedIpPools", {"PageSize": 5}, None),
    ],
)
def test_what_is_left_out_or_missing_is_no_crash(aws, call, payload, code):
    assert aws.error(call, **payload) == code


def test_a_domain_name_is_deleted_with_its_mappings(aws):
    api = aws("apigatewayv2 CreateApi", Name="shop", ProtocolType="HTTP")["ApiId"]
    aws("apigatewayv2 CreateDomainName", DomainName="shop.example")
    aws("apigatewayv2 CreateApiMapping", ApiId=api, DomainName="shop.example", Stage="$default")
    aws("apigatewayv2 DeleteDomainName", DomainName="shop.example")
    assert aws("apigatewayv2 GetDomainNames")["Items"] == []
