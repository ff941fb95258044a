import pytest

from cloudenv import Episode

DAY = 86_400
JULY = {"TimePeriod": {"Start": "2026-07-01", "End": "2026-08-01"}, "Granularity": "MONTHLY"}
JULY["Metrics"] = ["UnblendedCost"]
BY_SERVICE, BY_TEAM = {"Type": "DIMENSION", "Key": "SERVICE"}, {"Type": "TAG", "Key": "team"}


@pytest.fixture
def spending(billed):
    tags = [{"ResourceType": "instance", "Tags": [{"Key": "team", "Value": "web"}]}]
    billed.launch("m5.2xlarge", TagSpecifications=tags)
    billed.at("eu-west-1", "ec2 CreateVolume", AvailabilityZone="eu-west-1a", Size=100)
    billed("kinesis CreateStream", StreamName="clicks", ShardCount=2)
    billed.account.advance(47 * DAY)  # from June 15 to August 1
    return billed


def amount(metrics):
    return float(metrics["UnblendedCost"]["Amount"])


def grouped(aws, *grouping, **rest):
    [month] = aws("ce GetCostAndUsage", **JULY, GroupBy=list(grouping), **rest)["ResultsByTime"]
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


def totals(aws, start, end, granularity="MONTHLY"):
    asked = JULY | {"TimePeriod": {"Start": start, "End": end}, "Granularity": granularity}
    return [amount(each["Total"]) for each in aws("ce GetCostAndUsage", **asked)["ResultsByTime"]]


def test_a_change_leaves_the_past_alone_and_days_add_up_to_months(spending):
    before = spending.cost()
    spending("kinesis DeleteStream", StreamName="clicks")
    spending.account.advance(40 * DAY)
    months = totals(spending, "2026-05-01", "2026-11-01")
    gone = 21.6 * 30.5 / 31  # from noon on August 1
    assert months[:4] == pytest.approx([0, before * 15.5 / 30, before, before - gone])
    assert 0 < months[4] < before / 3 and months[5] == 0
    assert sum(totals(spending, "2026-05-01", "2026-11-01", "DAILY")) == pytest.approx(sum(months))


def test_a_fleet_has_a_past_that_ends_somewhere():
    episode = Episode("rightsize")

    def month(start, end):
        asked = JULY | {"TimePeriod": {"Start": start, "End": end}}
        seen = episode.step({"service": "ce", "operation": "GetCostAndUsage", "payload": asked})
        return amount(seen.operation_result.result["ResultsByTime"][0]["Total"])

    spend = episode.observation.fleet["current_monthly_spend"]
    assert month("2026-05-01", "2026-06-01") == pytest.approx(spend, abs=0.01)
    assert month("2019-01-01", "2019-02-01") == 0


def test_quantities_by_usage_type(spending):
    asked = JULY | {"Metrics": ["UsageQuantity"], "GroupBy": [{"Type": "DIMENSION", "Key": "USAGE_TYPE"}]}
    [month] = spending("ce GetCostAndUsage", **asked)["ResultsByTime"]
    found = {each["Keys"][0]: each["Metrics"]["UsageQuantity"] for each in month["Groups"]}
    assert found["BoxUsage:m5.2xlarge"] == {"Amount": "720", "Unit": "Hrs"}
    assert found["Storage-ShardHour"] == {"Amount": "1440", "Unit": "Hrs"}
    assert found["EBS:VolumeUsage.gp2"]["Unit"] == "GB-Mo"


def test_a_forecast_is_the_present_rate(spending):
    spending("kinesis DeleteStream", StreamName="clicks")
    asked = {"Metric": "UNBLENDED_COST", "Granularity": "MONTHLY"}
    forecast = spending(
        "ce GetCostForecast", TimePeriod={"Start": "2026-09-01", "End": "2026-10-01"}, **asked
    )
    assert float(forecast["Total"]["Amount"]) == pytest.approx(spending.cost())
    assert (
        spending.error("ce GetCostForecast", TimePeriod=JULY["TimePeriod"], **asked) == "ValidationException"
    )


def test_coverage_and_use_of_reservations(billed):
    billed.launch("m5.2xlarge")
    for size in ("m5.large", "c5.xlarge"):
        [offer] = billed("ec2 DescribeReservedInstancesOfferings", InstanceType=size)[
            "ReservedInstancesOfferings"
        ]
        id = offer["ReservedInstancesOfferingId"]
        billed("ec2 PurchaseReservedInstancesOffering", ReservedInstancesOfferingId=id, InstanceCount=1)
    billed.account.advance(47 * DAY)
    period = {"TimePeriod": JULY["TimePeriod"]}
    covered = billed(
        "ce GetReservationCoverage", **period, GroupBy=[{"Type": "DIMENSION", "Key": "INSTANCE_TYPE"}]
    )
    [group] = covered["CoveragesByTime"][0]["Groups"]
    assert group["Attributes"] == {"instanceType": "m5.2xlarge"}
    assert covered["Total"]["CoverageHours"]["CoverageHoursPercentage"] == "25"
    used = billed("ce GetReservationUtilization", **period)["Total"]
    assert (float(used["PurchasedUnits"]), float(used["UnusedUnits"])) == (12 * 720, 8 * 720)
    assert totals(billed, "2026-07-01", "2026-08-01") == [pytest.approx(billed.cost(), abs=0.01)]


def test_filters(spending):
    untagged = {"Not": {"Tags": {"Key": "team", "Values": ["web"]}}}
    here = {"Dimensions": {"Key": "REGION", "Values": ["us-east-1"]}}
    assert grouped(spending, BY_TEAM, Filter={"And": [untagged, here]}) == {"team$": 22.4}
    period = {"TimePeriod": JULY["TimePeriod"]}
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
        {"GroupBy": [{"Type": "DIMENSION", "Key": "COLOUR"}]},
        {"Filter": {"Or": [{"Tags": {"Key": "a"}}] * 200}},
    ],
)
def test_refusals(aws, change):
    assert aws.error("ce GetCostAndUsage", **JULY | change) == "ValidationException"
