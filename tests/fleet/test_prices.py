import pytest

from cloudenv.aws.hardware import Hardware, hardware
from cloudenv.aws.prices import RESERVED, SPOT, Unpriced, check_price, parse_prices, price_table
from cloudenv.errors import CloudEnvError

OWN = "region,service,item,terms,unit,usd\nus-east-1,ec2,m5.large,on-demand,hour,0.05\n"


def test_monthly_costs():
    prices = price_table()
    assert prices.instance("us-east-1", "m5.2xlarge") == pytest.approx(276.48)
    assert prices.instance("eu-west-1", "c5.large", SPOT) == pytest.approx(0.04413 * 720)
    assert prices.instance("us-east-1", "c5.xlarge", RESERVED) == pytest.approx(72)
    assert prices.volume("us-east-1", "gp3", 100, 4000, 225) == pytest.approx(8 + 5 + 4)
    assert prices.volume("us-east-1", "io1", 100, 1000) == pytest.approx(12.5 + 65)
    assert prices.database("us-east-1", "db.r5.large", "postgres", multi_az=True) == pytest.approx(360)
    assert prices.table("us-east-1", 100, 100) == pytest.approx(56.16)


def test_another_region_stands_in_for_minor_items_only():
    assert price_table().nat_gateway("eu-west-1") == pytest.approx(32.4)
    with pytest.raises(Unpriced, match="ap-south-1"):
        price_table().instance("ap-south-1", "m5.large")


def test_every_shipped_row_is_dated_and_usable():
    for row in price_table().rows.values():
        check_price(row)
        assert row.as_of.startswith("202")


def test_hardware():
    assert hardware("db.r6g.2xlarge") == Hardware("r6g", 8, 64, "arm64", 16)
    assert [hardware(name).units for name in ("t3.nano", "c5.xlarge", "c5.9xlarge")] == [0.25, 8, 72]


@pytest.mark.parametrize(
    "text",
    [
        OWN,
        "Our rates\n\nRegion;Service;Item;USD;Note\nUS-EAST-1;EC2;m5.large;0,05;agreed\n;;;;\n",
        "price\tinstance type\tservice\tregion\r\n$0.05\t m5.large \tec2\tus-east-1\r\n",
    ],
)
def test_own_rows_replace_list_prices(text):
    prices = price_table(parse_prices(text, "own.csv"))
    assert prices.instance("us-east-1", "m5.large") == pytest.approx(36)
    assert prices.instance("us-east-1", "m5.xlarge") == pytest.approx(138.24)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWN.replace("0.05", "free"), "line 2: usd must be a number"),
        (OWN.replace("0.05", "0"), "must be above 0"),
        (OWN.replace("0.05", '"1,234"'), "ambiguous"),
        (OWN.replace("0.05", "0,05"), "7 cells"),
        (OWN.replace("m5.large", "m5.lrage"), "Did you mean 'ec2 m5.large'"),
        (OWN.replace("hour", "month"), "must be hour"),
        (OWN + "us-east-1,ec2,m5.large,on-demand,hour,0.06", "line 3: .* another"),
        ("a,b\n1,2", "no header row"),
    ],
)
def test_a_bad_table_names_the_cause(text, cause):
    with pytest.raises(CloudEnvError, match=cause):
        parse_prices(text, "own.csv")
