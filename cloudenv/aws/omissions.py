"""Parameters that a service's model calls optional, and that moto cannot do without."""

from copy import deepcopy

from cloudenv.aws import constraints
from cloudenv.aws.catalog import Operation
from cloudenv.aws.errors import AwsError
from cloudenv.models import Json

# What leaving one out means, in the operation that is named, or in each of the service's that has it.
_ASSUMED: dict[str, Json] = {
    "apigateway": {"patchOperations": []},
    "athena": {"Tags": []},
    "cognito-idp": {"AuthParameters": {}},
    "ec2 CreateVpcEndpoint": {"VpcEndpointType": "Gateway"},
    "ecr": {"rules": []},
    "ecs": {"cluster": "default"},
    "events CreateApiDestination": {"InvocationRateLimitPerSecond": 300},
    "firehose StartDeliveryStreamEncryption": {
        "DeliveryStreamEncryptionConfigurationInput": {"KeyType": "AWS_OWNED_CMK"}
    },
    "kms": {"PolicyName": "default"},
    "ssm GetPatchBaselineForPatchGroup": {"OperatingSystem": "WINDOWS"},
}
# AWS needs these unless it is given something else, which is not emulated.
_NEEDED = {
    "cloudtrail": {"TrailName": "GetInsightSelectors PutInsightSelectors"},
    "cognito-idp": {"Password": "SignUp"},
    "ecs": {"autoScalingGroupProvider": "CreateCapacityProvider UpdateCapacityProvider"},
    "glue": {"SchemaDefinition": "CreateSchema", "TableInput": "CreateTable UpdateTable"},
}


def completed(operation: Operation, params: Json) -> Json:
    for name, operations in _NEEDED.get(operation.service, {}).items():
        if name not in params and operation.name in operations.split():
            raise AwsError(
                constraints.error_code(operation.service), f"The parameter {name} is required here."
            )
    assumed = _ASSUMED.get(operation.service, {}) | _ASSUMED.get(f"{operation.service} {operation.name}", {})
    if assumed and (shape := operation.model.input_shape):
        return {name: deepcopy(value) for name, value in assumed.items() if name in shape.members} | params
    return params
