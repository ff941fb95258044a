"""Reserved hosts. Shrinking one saves nothing, unless another host moves to its family and takes the cover."""

from datetime import UTC, datetime
from random import Random

from cloudenv.aws.timers import DAY
from cloudenv.bills.actions import READ_RESERVATIONS, values_in
from cloudenv.bills.case import BillCase
from cloudenv.bills.company import Company
from cloudenv.models import Json


class ReservedHost(BillCase):
    """Its neighbours are on the cheapest type that fits them, and yet should move."""

    def build(self, company: Company, rng: Random) -> None:
        self.add_host(company, rng, "core", "m5.8xlarge", rng.choice(("c5.2xlarge", "m5.2xlarge")))
        company.reserve(rng.uniform(100, 200), "m5.8xlarge")
        for role, size in (("worker", "c5.4xlarge"), ("gateway", "c5.2xlarge")):
            self.add_host(company, rng, role, size, size)


class ZonalCover(BillCase):
    """A zonal reservation covers only its own type in its own zone, so none of it is freed by shrinking."""

    def build(self, company: Company, rng: Random) -> None:
        size, zone = "c5.9xlarge", rng.choice("ab")
        self.add_host(company, rng, "core", size, "c5.2xlarge", subnet=company.private[zone])
        self._bought = self.start - int((days_ago := rng.uniform(100, 200)) * DAY)
        company.reserve(days_ago, size, zone=zone * (self.side == "zonal"))

    def evidence(self) -> Json:
        return READ_RESERVATIONS

    def side_shown(self, result: Json) -> str:
        scopes = {
            datetime.fromisoformat(each["Start"]): each["Scope"] for each in result["ReservedInstances"]
        }
        return "regional" if scopes[datetime.fromtimestamp(self._bought, UTC)] == "Region" else "zonal"


class SpareCover(BillCase):
    """Its neighbour can take the cover only if its memory fits."""

    def build(self, company: Company, rng: Random) -> None:
        self.add_host(company, rng, "core", "m5.4xlarge", rng.choice(("c5.large", "m5.xlarge")))
        company.reserve(rng.uniform(100, 200), "m5.4xlarge")
        self.add_host(
            company, rng, "index", "r5.4xlarge", "m5.4xlarge" if self.side == "fits" else "r5.4xlarge"
        )

    def side_shown(self, result: Json) -> str:
        return "fits" if max(values_in(result)[1]) < 45 else "too_large"


class LapsingCover(BillCase):
    """Its hosts would be cheaper in another family, were it not for a reservation, which may be about to end."""

    def build(self, company: Company, rng: Random) -> None:
        for role in ("worker", "gateway", "api"):
            self.add_host(company, rng, role, "m5.4xlarge", "c5.4xlarge")
        days_left = rng.uniform(5, 20) + (0 if self.side == "ending" else 160)
        company.reserve(365 - days_left, "m5.2xlarge", 6)

    def evidence(self) -> Json:
        return READ_RESERVATIONS

    def side_shown(self, result: Json) -> str:
        ends = (datetime.fromisoformat(each["End"]).timestamp() for each in result["ReservedInstances"])
        return "ending" if min(ends) < self.start + 30 * DAY else "lasting"
