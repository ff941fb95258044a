"""Dashboards, which are only kept."""

from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.hooks import Hooks

hooks = Hooks()


@hooks.before("cloudwatch", "PutDashboard")
def _check_name(call: Call) -> None:
    require_pattern("DashboardName", call.params["DashboardName"], r"[\w-]{1,255}", "InvalidParameterValue")
