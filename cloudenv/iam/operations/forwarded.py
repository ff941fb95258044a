"""What one service does in another with the caller's own permissions, which the caller therefore needs."""

from cloudenv.iam.operations.resources import resources_of
from cloudenv.iam.operations.templates import Params, fill, values_at

SECRET_AS_A_PARAMETER = "/aws/reference/secretsmanager/"
_FORWARDED = {
    ("dynamodb", "ExportTableToPointInTime"): ("s3:PutObject", "{S3Bucket}/{S3Prefix=AWSDynamoDB}/*"),
    ("dynamodb", "ImportTable"): ("s3:GetObject", "{S3BucketSource.S3Bucket}/{S3BucketSource.S3KeyPrefix=}*"),
    ("lambda", "CreateFunction"): ("s3:GetObject", "{Code.S3Bucket}/{Code.S3Key}"),
    ("lambda", "PublishLayerVersion"): ("s3:GetObject", "{Content.S3Bucket}/{Content.S3Key}"),
    ("lambda", "UpdateFunctionCode"): ("s3:GetObject", "{S3Bucket}/{S3Key}"),
    ("secretsmanager", "RotateSecret"): ("lambda:InvokeFunction", "{RotationLambdaARN:arn}"),
}


def forwarded_requirements(
    service: str, operation: str, params: Params, region: str, account: str
) -> list[tuple[str, str]]:
    if service == "ssm" and operation.startswith("GetParameter"):
        names = (each.partition(SECRET_AS_A_PARAMETER)[2] for each in values_at(params, "Name|Names"))
        if ids := [each.partition(":")[0] for each in names if each]:
            secrets = resources_of("secretsmanager", "GetSecretValue", {"SecretId": ids}, region, account)
            return [("secretsmanager:GetSecretValue", each) for each in secrets]
    if found := _FORWARDED.get((service, operation)):
        return [(found[0], each) for each in fill(found[1], params, "arn:aws:s3:::")]
    return []
