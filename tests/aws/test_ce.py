import pytest

MAY = {"TimePeriod": {"Start": "2026-05-01", "End": "2026-06-01"}, "Granularity": "MONTHLY"}
MAY["Metrics"] = ["UnblendedCost"]
BY_SERVICE, BY_TEAM = {"Type": "DIMENSION", "Key": "SERVICE"}, {"Type": "TAG", "Key": "team"}


@pytest.fixture
def spending(billed):
    tags = [{"ResourceType": "instance", "Tags": [{"Key": "team", "Value": "web"}]}]
    billed.launch("m5.2xlarge", TagSpecifications=tags)
    billed.at("eu-west-1", "ec2 CreateVolume", AvailabilityZone="eu-west-1a", Size=100)
    billed("kinesis CreateStream", StreamName="clicks", ShardCount=2)
    return billed


def amount(metrics):
    return float(metrics["UnblendedCost"]["Amount"])


def grouped(aws, *grouping, **rest):
    [month] = aws("ce GetCostAndUsage", **MAY, GroupBy=list(grouping), **rest)["ResultsByTime"]
    return {"|".join(each["Keys"]): amount(each["Metrics"]) for each in month["Groups"]}


def test_groups_add_up_to_the_inventory(spending):
    assert grouped(spending, BY_SERVICE) == {
        "Amazon Elastic Compute Cloud - Compute": 276.48,
        "Amazon Kinesis": 21.6,
        "Amazon Virtual Private Cloud": 3.6,
        "EC2 - Other": 10.8,
    }
    assert grouped(spending, BY_TEAM) == {"team$": 32.4, "team$web": 280.08}
    assert sum(grouped(spending, BY_SERVICE, BY_TEAM).values()) == pytest.approx(spending.cost())


@pytest.mark.parametrize(("granularity", "periods"), [("MONTHLY", 2), ("DAILY", 30)])
def test_any_30_days_cost_a_month(spending, granularity, periods):
    asked = MAY | {"TimePeriod": {"Start": "2026-05-16", "End": "2026-06-15"}, "Granularity": granularity}
    results = spending("ce GetCostAndUsage", **asked)["ResultsByTime"]
    assert len(results) == periods
    assert sum(amount(each["Total"]) for each in results) == pytest.approx(spending.cost())


def test_filters(spending):
    untagged = {"Not": {"Tags": {"Key": "team", "Values": ["web"]}}}
    here = {"Dimensions": {"Key": "REGION", "Values": ["us-east-1"]}}
    assert grouped(spending, BY_TEAM, Filter={"And": [untagged, here]}) == {"team$": 22.4}
    period = {"TimePeriod": MAY["TimePeriod"]}
    assert spending("ce GetTags", **period)["Tags"] == ["team"]
    regions = spending("ce GetDimensionValues", **period, Dimension="REGION")["DimensionValues"]
    assert [each["Value"] for each in regions] == ["eu-west-1", "us-east-1"]


@pytest.mark.parametrize(
    "change",
    [
        {"TimePeriod": {"Start": "2026-06-01", "End": "2026-05-01"}},
        {"TimePeriod": {"Start": "2001-01-01", "End": "2999-01-01"}},
        {"TimePeriod": {"Start": "2026-13-01", "End": "2026-14-01"}},
        {"Metrics": ["Price"]},
        {"GroupBy": [{"Type": "DIMENSION", "Key": "PLATFORM"}]},
        {"Filter": {"Or": [{"Tags": {"Key": "a"}}] * 200}},
    ],
)
def test_refusals(aws, change):
    assert aws.error("ce GetCostAndUsage", **MAY | change) == "ValidationException"
