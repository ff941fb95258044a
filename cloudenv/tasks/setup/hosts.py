"""Creates a pipeline's instances, databases and caches, each in a security group of its own."""

from cloudenv.aws.account import Account
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.stock_images import stock_image
from cloudenv.tasks.schema import ResourceSpec
from cloudenv.tasks.setup.calls import tag_list
from cloudenv.tasks.setup.networks import DefaultVpc

KINDS = ("ec2", "rds", "elasticache")
PASSWORD = "not-a-real-password"


def create(account: Account, spec: ResourceSpec) -> str:
    """Returns its node id. An instance's is the id that AWS gives it, not its name."""
    group = {"GroupName": f"{spec.name}-sg", "Description": spec.name}
    groups = [account.call("ec2", "CreateSecurityGroup", group)["GroupId"]]
    tags = tag_list({"Name": spec.name, **spec.tags})
    if spec.kind == "rds":
        database = {
            "DBInstanceIdentifier": spec.name,
            "DBInstanceClass": "db.m5.large",
            "Engine": "postgres",
            "AllocatedStorage": 20,
            "MasterUsername": "app",
            "MasterUserPassword": PASSWORD,
            "VpcSecurityGroupIds": groups,
            "DBSubnetGroupName": DefaultVpc(account, DEFAULT_REGION).subnet_group("rds"),
            "Tags": tags,
        }
        account.call("rds", "CreateDBInstance", database)
        return spec.id
    if spec.kind == "elasticache":
        cache = {
            "CacheClusterId": spec.name,
            "CacheNodeType": "cache.m5.large",
            "Engine": "redis",
            "NumCacheNodes": 1,
            "Port": 6379,
            "SecurityGroupIds": groups,
            "CacheSubnetGroupName": DefaultVpc(account, DEFAULT_REGION).subnet_group("elasticache"),
            "Tags": tags,
        }
        account.call("elasticache", "CreateCacheCluster", cache)
        return spec.id
    instance = {
        "ImageId": stock_image(DEFAULT_REGION),
        "InstanceType": "m5.large",
        "MinCount": 1,
        "MaxCount": 1,
        "SubnetId": account.call("ec2", "DescribeSubnets")["Subnets"][0]["SubnetId"],
        "SecurityGroupIds": groups,
        "TagSpecifications": [{"ResourceType": "instance", "Tags": tags}],
    }
    return f"ec2:{account.call('ec2', 'RunInstances', instance)['Instances'][0]['InstanceId']}"
