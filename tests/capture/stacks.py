"""The commonest stacks, each built by calls on an empty account."""

import json

from cloudenv import Episode
from cloudenv.graph.connections.web_front import alias_record

TRUST = {"Effect": "Allow", "Action": "sts:AssumeRole"}
ANYBODY = {"IpRanges": [{"CidrIp": "0.0.0.0/0"}]}


class Builder:
    def __init__(self):
        self.episode = Episode("sandbox")

    def __call__(self, call, **payload):
        service, operation = call.split()
        action = {"service": service, "operation": operation, "payload": payload}
        outcome = self.episode.step(action).operation_result
        assert not outcome.error, outcome.error
        return outcome.result

    def role(self, name, service, actions, resource):
        trust = {"Statement": [TRUST | {"Principal": {"Service": f"{service}.amazonaws.com"}}]}
        role = self("iam CreateRole", RoleName=name, AssumeRolePolicyDocument=json.dumps(trust))
        grant = {
            "Version": "2012-10-17",
            "Statement": [{"Effect": "Allow", "Action": actions, "Resource": resource}],
        }
        self("iam PutRolePolicy", RoleName=name, PolicyName="own", PolicyDocument=json.dumps(grant))
        return role["Role"]["Arn"]

    def function(self, action):
        table = self(
            "dynamodb CreateTable",
            TableName="items",
            KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "N"}],
            BillingMode="PAY_PER_REQUEST",
        )["TableDescription"]["TableArn"]
        return self(
            "lambda CreateFunction",
            FunctionName="serve",
            Role=self.role("serve", "lambda", action, table),
            Runtime="python3.12",
            Handler="main.handler",
            Code={"ZipFile": {"base64": "UEsFBgAAAAAAAAAAAAAAAAAAAAAAAA=="}},
            Environment={"Variables": {"TABLE": "items"}},
        )["FunctionArn"]

    def permit(self, service, source):
        grant = {
            "Action": "lambda:InvokeFunction",
            "Principal": f"{service}.amazonaws.com",
            "SourceArn": source,
        }
        self("lambda AddPermission", FunctionName="serve", StatementId="front", **grant)

    def http_api(self, route="POST /items", by_hand=False):
        function = self.function("dynamodb:PutItem")
        api = {"ApiId": self("apigatewayv2 CreateApi", Name="shop", ProtocolType="HTTP")["ApiId"]}
        own = {"IntegrationType": "AWS_PROXY", "IntegrationUri": function, "PayloadFormatVersion": "2.0"}
        id = self("apigatewayv2 CreateIntegration", **api, **own)["IntegrationId"]
        self("apigatewayv2 CreateRoute", **api, RouteKey=route, Target=f"integrations/{id}")
        self("apigatewayv2 CreateStage", **api, StageName="$default", AutoDeploy=not by_hand)
        if by_hand:
            self("apigatewayv2 CreateDeployment", **api, StageName="$default")
        self.permit("apigateway", f"arn:aws:execute-api:us-east-1:123456789012:{api['ApiId']}/*/*")

    def group(self, name, port, peer):
        id = self("ec2 CreateSecurityGroup", GroupName=name, Description=name, VpcId=self.vpc)["GroupId"]
        peer = peer if peer is ANYBODY else {"UserIdGroupPairs": [{"GroupId": peer}]}
        rule = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, **peer}
        self("ec2 AuthorizeSecurityGroupIngress", GroupId=id, IpPermissions=[rule])
        return id

    def balancer(self, scheme="internet-facing", path=None, **target):
        self.vpc = self("ec2 CreateVpc", CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        places = (
            {"CidrBlock": f"10.0.{n}.0/24", "AvailabilityZone": f"us-east-1{z}"} for n, z in enumerate("ab")
        )
        self.subnets = [
            self("ec2 CreateSubnet", VpcId=self.vpc, **each)["Subnet"]["SubnetId"] for each in places
        ]
        gateway = self("ec2 CreateInternetGateway")["InternetGateway"]["InternetGatewayId"]
        self("ec2 AttachInternetGateway", InternetGatewayId=gateway, VpcId=self.vpc)
        table = self("ec2 CreateRouteTable", VpcId=self.vpc)["RouteTable"]["RouteTableId"]
        self("ec2 CreateRoute", RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
        for each in self.subnets:
            self("ec2 AssociateRouteTable", RouteTableId=table, SubnetId=each)
        self.door = self.group("door", 80, ANYBODY)
        place = {"Subnets": self.subnets, "SecurityGroups": [self.door], "Scheme": scheme}
        balancer = self("elbv2 CreateLoadBalancer", Name="front", **place)["LoadBalancers"][0][
            "LoadBalancerArn"
        ]
        if target["TargetType"] != "lambda":
            target |= {"Protocol": "HTTP", "Port": 3000, "VpcId": self.vpc, "HealthCheckPath": "/up"}
        group = self("elbv2 CreateTargetGroup", Name="web", **target)["TargetGroups"][0]["TargetGroupArn"]
        forward = [{"Type": "forward", "TargetGroupArn": group}]
        refuse = [{"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "404"}}]
        listening = {"Protocol": "HTTP", "Port": 80, "DefaultActions": refuse if path else forward}
        listener = self("elbv2 CreateListener", LoadBalancerArn=balancer, **listening)["Listeners"][0]
        if path:
            rule = {"Conditions": [{"Field": "path-pattern", "Values": [path]}], "Actions": forward}
            self("elbv2 CreateRule", ListenerArn=listener["ListenerArn"], Priority=1, **rule)
        return group

    def database(self):
        """Gives its address, and the security group of its clients."""
        clients = self.group("app", 3000, self.door)
        self(
            "rds CreateDBSubnetGroup",
            DBSubnetGroupName="db",
            DBSubnetGroupDescription="db",
            SubnetIds=self.subnets,
        )
        made = self(
            "rds CreateDBInstance",
            DBInstanceIdentifier="orders",
            Engine="postgres",
            DBInstanceClass="db.t3.micro",
            AllocatedStorage=20,
            MasterUsername="app",
            MasterUserPassword="postgres",
            DBSubnetGroupName="db",
            VpcSecurityGroupIds=[self.group("db", 5432, clients)],
        )
        return made["DBInstance"]["Endpoint"]["Address"], clients

    def service(self, image=None, scheme="internet-facing"):
        group = self.balancer(scheme, TargetType="ip")
        host, clients = self.database()
        image = (
            image or self("ecr CreateRepository", repositoryName="web")["repository"]["repositoryUri"] + ":v1"
        )
        container = {
            "name": "web",
            "image": image,
            "portMappings": [{"containerPort": 3000}],
            "environment": [{"name": "DATABASE_URL", "value": f"postgres://app@{host}:5432/orders"}],
        }
        self("ecs CreateCluster", clusterName="shop")
        self(
            "ecs RegisterTaskDefinition",
            family="web",
            requiresCompatibilities=["FARGATE"],
            networkMode="awsvpc",
            cpu="256",
            memory="512",
            executionRoleArn=self.role("pull", "ecs-tasks", "ecr:*", "*"),
            containerDefinitions=[container],
        )
        place = {"subnets": self.subnets, "securityGroups": [clients], "assignPublicIp": "ENABLED"}
        self(
            "ecs CreateService",
            cluster="shop",
            serviceName="web",
            taskDefinition="web",
            desiredCount=1,
            launchType="FARGATE",
            networkConfiguration={"awsvpcConfiguration": place},
            loadBalancers=[{"targetGroupArn": group, "containerName": "web", "containerPort": 3000}],
        )

    def scaling_group(self):
        group = self.balancer(TargetType="instance")
        image = self("ec2 DescribeImages", Owners=["amazon"])["Images"][0]["ImageId"]
        data = {"ImageId": image, "InstanceType": "t3.micro", "SecurityGroupIds": [self.database()[1]]}
        self("ec2 CreateLaunchTemplate", LaunchTemplateName="web", LaunchTemplateData=data)
        self(
            "autoscaling CreateAutoScalingGroup",
            AutoScalingGroupName="web",
            LaunchTemplate={"LaunchTemplateName": "web", "Version": "$Latest"},
            MinSize=1,
            MaxSize=2,
            VPCZoneIdentifier=",".join(self.subnets),
            TargetGroupARNs=[group],
        )

    def balanced_function(self):
        group, function = self.balancer(path="/api/*", TargetType="lambda"), self.function("dynamodb:Scan")
        self.permit("elasticloadbalancing", group)
        self("elbv2 RegisterTargets", TargetGroupArn=group, Targets=[{"Id": function}])

    def named_function(self):
        self.balanced_function()
        balancer = self("elbv2 DescribeLoadBalancers")["LoadBalancers"][0]
        listener = self("elbv2 DescribeListeners", LoadBalancerArn=balancer["LoadBalancerArn"])["Listeners"][
            0
        ]
        certificate = self("acm RequestCertificate", DomainName="www.shop.example")["CertificateArn"]
        secure = {"Port": 443, "Protocol": "HTTPS", "Certificates": [{"CertificateArn": certificate}]}
        self("elbv2 ModifyListener", ListenerArn=listener["ListenerArn"], **secure)
        rule = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443, **ANYBODY}
        self("ec2 AuthorizeSecurityGroupIngress", GroupId=self.door, IpPermissions=[rule])
        zone = self("route53 CreateHostedZone", Name="shop.example", CallerReference="once")["HostedZone"][
            "Id"
        ]
        self(
            "route53 ChangeResourceRecordSets",
            **alias_record(zone, "www.shop.example", balancer["DNSName"]).payload,
        )
