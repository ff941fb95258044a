"""What tools that manage APIs, functions and what surrounds them count on."""

import json

import pytest

from cloudenv.aws.charges import charges
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import arn, role_arn
from tests.aws.recorded.test_functions import NEW

BAD, MISSING = "BadRequestException", "NotFoundException"
OWN = "x-amazon-apigateway-"
FUNCTION = arn("lambda", "function:work")
INTEGRATION = {
    "type": "aws_proxy",
    "httpMethod": "post",
    "uri": f"arn:aws:apigateway:us-east-1:lambda:path/2015-03-31/functions/{FUNCTION}/invocations",
    "credentials": role_arn("door"),
}
SWAGGER = {
    "swagger": "2.0",
    "info": {"title": "pets"},
    "securityDefinitions": {"key": {"type": "apiKey", "name": "x-api-key", "in": "header"}},
    "definitions": {"Pet": {"type": "object"}},
    "paths": {
        "/pets/{id}": {
            "parameters": [{"in": "path", "name": "id", "required": True}],
            f"{OWN}any-method": {
                "security": [{"key": []}],
                "responses": {"200": {"schema": {"$ref": "#/definitions/Pet"}}, "default": {}},
                f"{OWN}integration": INTEGRATION,
            },
        }
    },
}


def patch(aws, noun, named, *changes):
    operations = [dict(zip(("op", "path", "value"), each.split(), strict=False)) for each in changes]
    return aws(f"apigateway Update{noun}", **named, patchOperations=operations)


@pytest.fixture
def api(aws):
    return {"restApiId": aws("apigateway ImportRestApi", body=json.dumps(SWAGGER))["id"]}


@pytest.fixture
def method(aws, api):
    return api | {"resourceId": aws("apigateway GetResources", **api)["items"][-1]["id"], "httpMethod": "ANY"}


def test_a_swagger_document_makes_methods_as_calls_would(aws, api, method):
    found = aws("apigateway GetMethod", **method)
    assert found["apiKeyRequired"] and found["requestParameters"] == {"method.request.path.id": True}
    assert found["methodResponses"]["200"]["responseModels"] == {"application/json": "Pet"}
    assert found["methodIntegration"]["type"] == "AWS_PROXY"
    root = aws("apigateway PutRestApi", **api, body=json.dumps(SWAGGER))["rootResourceId"]
    assert len(aws("apigateway GetResources", **api)["items"]) == 3
    aws("apigateway PutRestApi", **api, mode="overwrite", body=json.dumps(SWAGGER | {"paths": {}}))
    assert [each["id"] for each in aws("apigateway GetResources", **api)["items"]] == [root]
    for wrong in ({"paths": {"/": []}}, {"paths": {"/": {"get": {"operationId": []}}}}, {"swagger": "1.2"}):
        assert aws.error("apigateway PutRestApi", **api, body=json.dumps(SWAGGER | wrong)) == BAD


def test_patches_reach_into_maps_lists_and_numbers(aws, api, method):
    changes = (
        "add /requestTemplates/text~1plain a",
        "replace /timeoutInMillis 99",
        "add /cacheKeyParameters/id",
    )
    found = patch(aws, "Integration", method, *changes)
    assert (found["requestTemplates"], found["timeoutInMillis"]) == ({"text/plain": "a"}, 99)
    assert found["cacheKeyParameters"] == ["id"]
    assert not patch(aws, "Method", method, "remove /requestParameters/method.request.path.id")[
        "requestParameters"
    ]
    for path, value in (("/timeoutInMillis", "soon"), ("/timeoutInMillis", "1"), ("/absent", "")):
        change = {"op": "replace", "path": path, "value": value}
        assert aws.error("apigateway UpdateIntegration", **method, patchOperations=[change]) == BAD
    aws("apigateway DeleteIntegration", **method)
    assert aws.error("apigateway GetIntegration", **method) == MISSING


def test_settings_can_be_taken_back(aws, api):
    aws("apigateway CreateDeployment", **api, stageName="prod")
    stage = api | {"stageName": "prod"}
    assert (
        "pets/{id}/GET"
        in patch(aws, "Stage", stage, "replace /pets/{id}/GET/metrics/enabled true")["methodSettings"]
    )
    assert not patch(aws, "Stage", stage, "remove /pets/{id}/GET")["methodSettings"]
    patch(aws, "Account", {}, f"replace /cloudwatchRoleArn {role_arn('door')}")
    assert "cloudwatchRoleArn" not in patch(aws, "Account", {}, "replace /cloudwatchRoleArn")
    plan, name = (
        {"usagePlanId": aws("apigateway CreateUsagePlan", name="p")["id"]},
        f"{api['restApiId']}:prod",
    )
    limit = f"replace /apiStages/{name}/throttle/~1pets/GET/rateLimit 2.500000"
    [limited] = patch(aws, "UsagePlan", plan, f"add /apiStages {name}", limit)["apiStages"]
    assert limited["throttle"] == {"/pets/GET": {"rateLimit": 2.5}}
    assert not patch(aws, "UsagePlan", plan, f"remove /apiStages {name}")["apiStages"]


def test_a_policy_is_shown_as_the_inside_of_a_string(aws):
    policy = {
        "Statement": [{"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "execute-api:/*"}]
    }
    shown = aws("apigateway CreateRestApi", name="a", policy=json.dumps(policy))["policy"]
    assert json.loads(json.loads(f'"{shown}"')) == policy


def test_an_http_api_keeps_its_stages_and_their_deployments(aws):
    api = {"ApiId": aws("apigatewayv2 CreateApi", Name="a", ProtocolType="HTTP", Target=FUNCTION)["ApiId"]}
    stage = api | {"StageName": "$default"}
    deployment = api | {"DeploymentId": aws("apigatewayv2 CreateDeployment", **stage)["DeploymentId"]}
    aws("apigatewayv2 ReimportApi", **api, Body=json.dumps(SWAGGER))
    assert [each["RouteKey"] for each in aws("apigatewayv2 GetRoutes", **api)["Items"]] == ["ANY /pets/{id}"]
    aws("apigatewayv2 UpdateStage", **stage, StageVariables={"a": "1", "b": "2"})
    assert aws("apigatewayv2 UpdateStage", **stage, StageVariables={"a": ""})["StageVariables"] == {"b": "2"}
    assert aws.error("apigatewayv2 DeleteDeployment", **deployment) == BAD
    aws("apigatewayv2 DeleteStage", **stage)
    aws("apigatewayv2 DeleteDeployment", **deployment)
    assert aws.error("apigatewayv2 GetDeployment", **deployment) == MISSING


def test_a_function_may_use_the_layers_that_aws_publishes(shop):
    def attach(layer):
        return shop.error("lambda UpdateFunctionConfiguration", FunctionName="work", Layers=[layer])

    layer = "arn:aws:lambda:us-east-1:017000801446:layer:AWSLambdaPowertoolsPythonV2:78"
    assert attach(layer) is None
    assert shop("lambda GetFunctionConfiguration", FunctionName="work")["Layers"] == [{"Arn": layer}]
    assert attach(layer.replace("east-1", "west-2")) and attach(layer.replace("0170", "9999"))


def test_glues_definitions_can_be_updated(aws):
    job = {"Role": role_arn("glue"), "Command": {"Name": "glueetl"}}
    aws("glue CreateJob", Name="j", **job, Timeout=5)
    aws("glue StartJobRun", JobName="j")
    aws("glue UpdateJob", JobName="j", JobUpdate=job | {"Description": "new"})
    found = aws("glue GetJob", JobName="j")["Job"]
    assert found["Description"] == "new" and not found.keys() & {"Timeout", "ExecutionClass"}
    assert aws("glue GetJobRuns", JobName="j")["JobRuns"]
    aws("glue CreateCrawler", Name="c", Role=job["Role"], Targets={})
    aws("glue UpdateCrawler", Name="c", TablePrefix="raw")
    assert aws("glue GetCrawler", Name="c")["Crawler"]["TablePrefix"] == "raw"


def test_work_groups_pools_and_configuration_sets_show_what_was_last_set(aws):
    results = {"OutputLocation": "s3://a/", "ExpectedBucketOwner": "1" * 12}
    aws("athena CreateWorkGroup", Name="w", Configuration={"ResultConfiguration": results})
    updates = {"ResultConfigurationUpdates": {"OutputLocation": "s3://b/", "RemoveExpectedBucketOwner": True}}
    aws("athena UpdateWorkGroup", WorkGroup="w", ConfigurationUpdates=updates)
    settings = aws("athena GetWorkGroup", WorkGroup="w")["WorkGroup"]["Configuration"]
    assert settings["ResultConfiguration"] == {"OutputLocation": "s3://b/"}
    aws("sesv2 CreateConfigurationSet", ConfigurationSetName="s", SendingOptions={"SendingEnabled": False})
    found = aws("sesv2 GetConfigurationSet", ConfigurationSetName="s")
    assert found["SendingOptions"] == {"SendingEnabled": False} and "VdmOptions" not in found
    pool = aws("cognito-idp CreateUserPool", PoolName="p", UsernameAttributes=["email"])["UserPool"]
    aws("cognito-idp TagResource", ResourceArn=pool["Arn"], Tags={"a": "1"})
    aws("cognito-idp UpdateUserPool", UserPoolId=pool["Id"])
    found = aws("cognito-idp DescribeUserPool", UserPoolId=pool["Id"])["UserPool"]
    assert (found["UsernameAttributes"], found["UserPoolTags"]) == (["email"], {"a": "1"})


def test_a_capacity_provider_is_charged_for_and_held_by_its_functions(shop):
    subnet = shop("ec2 DescribeSubnets")["Subnets"][0]
    group = shop("ec2 CreateSecurityGroup", GroupName="g", Description="g", VpcId=subnet["VpcId"])["GroupId"]
    named = {"CapacityProviderName": "own"}
    own = shop(
        "lambda CreateCapacityProvider",
        **named,
        VpcConfig={"SubnetIds": [subnet["SubnetId"]], "SecurityGroupIds": [group]},
        PermissionsConfig={"CapacityProviderOperatorRoleArn": NEW["Role"]},
    )["CapacityProvider"]["CapacityProviderArn"]
    assert "capacity providers" in [each.what for each in charges(shop.account, "lambda")]
    on_it = {
        "CapacityProviderConfig": {
            "LambdaManagedInstancesCapacityProviderConfig": {"CapacityProviderArn": own}
        }
    }
    assert shop.error("lambda UpdateFunctionConfiguration", FunctionName="work", **on_it)
    version = shop("lambda CreateFunction", **NEW, **on_it, PublishTo="LATEST_PUBLISHED")["Version"]
    assert (
        shop("lambda GetFunctionConfiguration", FunctionName="new", Qualifier=version)["Version"]
        == "$LATEST.PUBLISHED"
    )
    assert shop.error("lambda DeleteCapacityProvider", **named) == "ResourceConflictException"
    shop("lambda DeleteFunction", FunctionName="new")
    shop("lambda DeleteCapacityProvider", **named)


def test_a_metric_stream_is_kept_and_charged_for(aws):
    given = {
        "FirehoseArn": arn("firehose", "deliverystream/a"),
        "RoleArn": role_arn("a"),
        "OutputFormat": "json",
    }
    aws("cloudwatch PutMetricStream", Name="all", **given)
    assert aws("cloudwatch GetMetricStream", Name="all").items() >= given.items()
    assert [each.what for each in charges(aws.account, "cloudwatch")] == ["metric streams"]
    aws("cloudwatch DeleteMetricStream", Name="all")
    assert aws("cloudwatch ListMetricStreams")["Entries"] == []


def test_a_mapping_is_refused_in_the_words_that_clients_retry_on(shop):
    shop("lambda CreateFunction", **NEW)
    shop("sqs CreateQueue", QueueName="unread")
    with pytest.raises(AwsError, match="execution role does not have permissions"):
        shop("lambda CreateEventSourceMapping", FunctionName="new", EventSourceArn=arn("sqs", "unread"))


def test_only_a_managed_policy_needs_a_version(shop):
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}
    given = {"PolicyName": "old", "PolicyDocument": json.dumps({"Statement": [statement]})}
    assert shop.error("iam PutRolePolicy", RoleName="bare", **given) is None
    assert shop.error("iam CreatePolicy", **given) == "MalformedPolicyDocument"


def document_of(paths, **integration):
    method = {"responses": {"200": {}}, f"{OWN}integration": integration}
    return json.dumps(SWAGGER | {"paths": {path: {"get": method} for path in paths}})


def test_a_document_of_600_methods_is_within_the_work_limit(aws):
    answers = {"default": {"statusCode": "200"}}
    body = document_of((f"/p{each}" for each in range(600)), type="mock", responses=answers)
    id = aws("apigateway ImportRestApi", body=body)["id"]
    last = aws("apigateway GetResources", restApiId=id, limit=500)["items"][-1]["id"]
    method = {"restApiId": id, "resourceId": last, "httpMethod": "GET"}
    assert list(aws("apigateway GetIntegration", **method)["integrationResponses"]) == ["200"]


@pytest.mark.parametrize(
    ("path", "integration"),
    [
        ("/a b", {"type": "mock"}),
        ("/a", {"type": "mock", "timeoutInMillis": 1}),
        ("/a", {"type": "http", "httpMethod": "get", "uri": "nowhere"}),
    ],
)
def test_a_document_is_refused_as_its_calls_would_be(aws, path, integration):
    assert aws.error("apigateway ImportRestApi", body=document_of([path], **integration)) == BAD


def test_the_score_sees_each_integration_of_a_document(aws):
    aws.account.calls_made = made = []
    aws("apigateway ImportRestApi", body=document_of(["/a"], **INTEGRATION))
    assert [each.params["uri"] for each in made if each.operation.name == "PutIntegration"] == [
        INTEGRATION["uri"]
    ]


def test_a_custom_domain_is_available_and_has_a_target(aws):
    aws(
        "apigatewayv2 CreateDomainName",
        DomainName="a.example.com",
        DomainNameConfigurations=[{"EndpointType": "REGIONAL"}],
    )
    [shown] = aws("apigatewayv2 GetDomainName", DomainName="a.example.com")["DomainNameConfigurations"]
    assert (shown["DomainNameStatus"], shown["HostedZoneId"]) == ("AVAILABLE", "Z1UJRXOUMOOFQ8")
    assert shown["ApiGatewayDomainName"].endswith(".execute-api.us-east-1.amazonaws.com")


def test_an_email_identity_has_its_tags_under_its_arn(aws):
    tags = [{"Key": "team", "Value": "a"}]
    aws("sesv2 CreateEmailIdentity", EmailIdentity="example.com", Tags=tags)
    assert aws("sesv2 ListTagsForResource", ResourceArn=arn("ses", "identity/example.com"))["Tags"] == tags
