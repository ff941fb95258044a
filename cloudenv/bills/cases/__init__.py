"""Every kind of case, by its name in a task file."""

from cloudenv.bills.case import BillCase
from cloudenv.bills.cases import (
    capacity,
    clean_up,
    commitments,
    forecasts,
    lifecycle,
    logs,
    nat,
    retries,
    table,
)

CASES: dict[str, type[BillCase]] = {
    "nat_traffic": nat.NatTraffic,
    "shared_subnet": nat.SharedSubnet,
    "debug_logs": logs.DebugLogs,
    "old_logs": logs.OldLogs,
    "retry_loop": retries.RetryLoop,
    "retry_load": retries.RetryLoad,
    "tiny_objects": lifecycle.TinyObjects,
    "ageing_objects": lifecycle.AgeingObjects,
    "idle_host": clean_up.IdleHost,
    "old_snapshots": clean_up.OldSnapshots,
    "spare_cover": commitments.SpareCover,
    "lapsing_cover": commitments.LapsingCover,
    "reserved_host": commitments.ReservedHost,
    "quarterly_job": forecasts.QuarterlyJob,
    "growing_load": forecasts.GrowingLoad,
    "compound_growth": forecasts.CompoundGrowth,
    "scaled_job": forecasts.ScaledJob,
    "two_jobs": forecasts.TwoJobs,
    "resized_host": capacity.ResizedHost,
    "busy_pipe": capacity.BusyPipe,
    "scaling_group": capacity.OversizedGroup,
    "oversized_host": capacity.OversizedHost,
    "busy_host": capacity.BusyHost,
    "starved_table": table.StarvedTable,
    "starved_reader": table.StarvedReader,
}
