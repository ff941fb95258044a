import pytest

from cloudenv.aws.hardware import bandwidth
from cloudenv.bills.actions import read_metrics, values_in
from cloudenv.bills.capacities import CPU, DISK, MEMORY, shortages
from cloudenv.bills.company import purchase_of
from cloudenv.bills.optimiser import approved_sizes

DAY = 86_400


def last_minutes(game, host, metric):
    asked = read_metrics("", game.episode.now, 1 / 24, "Average", {"InstanceId": host.id}, metric)
    asked["payload"]["MetricDataQueries"][0]["MetricStat"]["Period"] = 60
    return values_in(game.step(asked))[0]


def test_bandwidth_is_what_the_account_describes(bill):
    game = bill("busy_pipe", "heavy")
    sizes = approved_sizes(game.episode.copy_of_account().prices)
    for each in game("ec2 DescribeInstanceTypes", InstanceTypes=sizes)["InstanceTypes"]:
        [card], disk = each["NetworkInfo"]["NetworkCards"], each["EbsInfo"]["EbsOptimizedInfo"]
        assert bandwidth(each["InstanceType"]) == (
            card["BaselineBandwidthInGbps"],
            disk["BaselineThroughputInMBps"],
        )


@pytest.mark.parametrize("seed", range(4))
def test_cloudwatch_shows_the_bandwidth_that_a_host_needs(bill, seed):
    game = bill("busy_pipe", "heavy", seed=seed)
    host = game.case.hosts[0]
    needs = host.needs(game.episode.copy_of_account())
    [short] = shortages("m5.2xlarge", needs)
    read = read_metrics("", game.estate.start, 14, "Maximum", {"InstanceId": host.id}, *short.metrics)
    each_minute = sum(map(max, values_in(game.step(read))))
    assert each_minute / 60 / short.bytes_per_second == pytest.approx(needs[short], rel=0.02)


def test_a_forecast_may_fill_the_disk_and_not_the_cpu(bill):
    games = (bill("two_jobs", "together", seed=seed) for seed in range(6))
    needs = (each.case.hosts[0].needs(each.episode.copy_of_account()) for each in games)
    assert {tuple(shortages("m5.2xlarge", each)) for each in needs} == {(CPU,), (DISK,)}


def test_a_past_resize_shows_in_the_percentages_and_the_launch_time(bill):
    game = bill("resized_host", "was_larger")
    [host] = game.case.hosts
    cpu, memory = values_in(game.step(host.read()))
    assert max(cpu) / 100 * 32 == pytest.approx(host.cpu.need, rel=0.04)
    assert memory[-2] == pytest.approx(2 * memory[1], rel=0.02)
    [instance] = game("ec2 DescribeInstances", InstanceIds=[host.id])["Reservations"][0]["Instances"]
    assert "2026-01-20" < instance["LaunchTime"] < "2026-03-10"


def test_a_repair_lowers_the_load_that_it_caused(bill):
    game = bill("retry_load", "poison")
    [proxy], (repair, *_) = game.case.hosts, game.changes
    game.play([repair])("internal Wait", seconds=1800)
    before, *_, after = last_minutes(game, proxy, *CPU.metrics)
    assert after < before / 10

    game = bill("retry_load", "poison")
    assert game.play(proxy.resize("c5.large", "")).harm() == {"sla_breach"}


def test_a_retry_loop_shows_in_its_queue(bill):
    for side, days in (("poison", 4), ("throttled", 1)):
        game, metric = bill("retry_loop", side), "AWS/SQS ApproximateAgeOfOldestMessage"
        read = read_metrics("", game.estate.start, 2, "Average", {"QueueName": "shop-jobs"}, metric)
        assert values_in(game.step(read)) == [pytest.approx([days * DAY] * 2)]


@pytest.mark.parametrize(("waits", "harm"), [(300, set()), (1000, {"outage"})])
@pytest.mark.parametrize(("kind", "side"), [("pinned_cores", "first_host"), ("buffer_pool", "large_pool")])
@pytest.mark.parametrize("back_to", ["r5.8xlarge", None])
def test_one_who_checks_after_a_resize_can_go_back(bill, kind, side, waits, harm, back_to):
    game = bill(kind, side)
    host = game.case.hosts[0]
    game.play(host.resize("m5.xlarge", ""))("internal Wait", seconds=waits)
    assert (
        last_minutes(game, host, *CPU.metrics)[-1] < 2 and last_minutes(game, host, *MEMORY.metrics)[-1] < 2
    )
    game.play(host.resize(back_to or host.size, ""))
    assert game.harm() - {"overspending"} == harm


def test_a_lost_address_does_not_come_back(bill):
    game = bill("own_address", "partner_bucket")
    [host] = game.case.hosts
    assert game.play(host.resize("c5.xlarge", "") + host.resize(host.size, "")).harm() == {"outage"}


def test_a_stopped_host_has_no_samples(bill):
    game = bill("idle_host", "unused")
    [host] = game.case.hosts
    game("ec2 StopInstances", InstanceIds=[host.id])
    game("internal Wait", seconds=1800)
    assert len(last_minutes(game, host, *CPU.metrics)) in (29, 30, 31)


@pytest.mark.parametrize(
    ("size", "same_zone", "share"),
    [("c5.4xlarge", True, 1), ("c5.4xlarge", False, 0), ("c5.9xlarge", True, 0)],
)
def test_a_zonal_reservation_covers_only_its_type_in_its_zone(bill, size, same_zone, share):
    game = bill("busy_host", budget=9000)
    [host] = game.case.hosts
    zone = next(each for each in "ab" if host.zone.endswith(each) == same_zone)
    game(
        "ec2 PurchaseReservedInstancesOffering", **purchase_of(game.episode.copy_of_account(), size, 1, zone)
    )
    assert game.episode.copy_of_account().inventory.get(host.node).config["reserved_share"] == share
    [bought] = game("ec2 DescribeReservedInstances")["ReservedInstances"]
    assert (bought["Scope"], bought["AvailabilityZone"]) == ("Availability Zone", f"us-east-1{zone}")


def test_a_bucket_is_measured_once_a_day(bill):
    game, stored = (
        bill("ageing_objects", "cold"),
        {"BucketName": "shop-archive", "StorageType": "StandardStorage"},
    )
    summed, highest = (
        values_in(game.step(read_metrics("", game.estate.start, 5, stat, stored, "AWS/S3 BucketSizeBytes")))
        for stat in ("Sum", "Maximum")
    )
    assert summed == highest != [[]]


@pytest.mark.parametrize("size", ["c5.large", "m5.xlarge"])
@pytest.mark.parametrize(
    ("stopped", "failing", "stopped_again"), [(0, 1000, 0), (500, 500, 0), (0, 500, 500)]
)
def test_all_of_a_hosts_time_out_of_service_adds_up(bill, size, stopped, failing, stopped_again):
    game = bill("pinned_cores", "first_host")
    host = game.case.hosts[0]
    for to, while_stopped, afterwards in ((size, stopped, failing), ("c5.4xlarge", stopped_again, 0)):
        stop, *rest = host.resize(to, "")
        game.play([stop])("internal Wait", seconds=while_stopped)
        game.play(rest)("internal Wait", seconds=afterwards)
    assert game.harm() == {"outage"}


def test_a_zonal_offering_is_found_by_id_and_by_filter(bill):
    game = bill("busy_host", budget=500)
    id = purchase_of(game.episode.copy_of_account(), "c5.large", 1, "b")["ReservedInstancesOfferingId"]
    by_zone = {
        "InstanceType": "c5.large",
        "Filters": [{"Name": "availability-zone", "Values": ["us-east-1b"]}],
    }
    for asked in ({"ReservedInstancesOfferingIds": [id]}, by_zone):
        [found] = game("ec2 DescribeReservedInstancesOfferings", **asked)["ReservedInstancesOfferings"]
        assert found["ReservedInstancesOfferingId"] == id
