"""What reads say of a resource, where moto leaves it out."""

from tests.helpers import ACCOUNT, queue


def test_the_accounts_details_name_each_managed_policy(shop):
    own = shop(
        "iam CreatePolicy", PolicyName="own", Path="/team/", PolicyDocument=shop.policy("s3:GetObject")
    )
    shop("iam AttachRolePolicy", RoleName="bare", PolicyArn="arn:aws:iam::aws:policy/AWSLambdaExecute")
    ids = {
        each["PolicyName"]: each["PolicyId"]
        for each in shop("iam GetAccountAuthorizationDetails")["Policies"]
    }
    assert (sorted(ids), ids["own"]) == (["AWSLambdaExecute", "own"], own["Policy"]["PolicyId"])


def test_a_function_gives_its_reserved_concurrency_and_a_version_gives_none(shop):
    def concurrency(**named):
        return shop("lambda GetFunction", **{"FunctionName": "work"} | named).get("Concurrency")

    for reserved in (0, 3):
        shop("lambda PutFunctionConcurrency", FunctionName="work", ReservedConcurrentExecutions=reserved)
        assert concurrency() == {"ReservedConcurrentExecutions": reserved}
    shop("lambda PublishVersion", FunctionName="work")
    assert [concurrency(Qualifier="1"), concurrency(FunctionName="work:1")] == [None, None]
    shop("lambda DeleteFunctionConcurrency", FunctionName="work")
    assert concurrency() is None


def test_a_topic_counts_its_own_subscriptions(shop):
    def confirmed(topic):
        return shop("sns GetTopicAttributes", TopicArn=topic)["Attributes"]["SubscriptionsConfirmed"]

    news, other = f"arn:aws:sns:us-east-1:{ACCOUNT}:news", shop("sns CreateTopic", Name="other")["TopicArn"]
    made = [
        shop("sns Subscribe", TopicArn=news, Protocol="sqs", Endpoint=queue(each))
        for each in ("jobs", "dead")
    ]
    assert (confirmed(news), confirmed(other)) == ("2", "0")
    shop("sns Unsubscribe", **made[0])
    assert confirmed(news) == "1"


def test_a_zone_gives_its_start_of_authority_as_text(aws):
    zone = aws("route53 CreateHostedZone", Name="example.com", CallerReference="a")
    records = aws("route53 ListResourceRecordSets", HostedZoneId=zone["HostedZone"]["Id"])[
        "ResourceRecordSets"
    ]
    server = zone["DelegationSet"]["NameServers"][0]
    assert [each["ResourceRecords"] for each in records if each["Type"] == "SOA"] == [
        [{"Value": f"{server}. awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400"}]
    ]
