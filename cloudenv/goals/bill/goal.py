"""The goal of a bill: 30 days on, it is as low as it can safely be."""

from collections.abc import Sequence

from cloudenv.aws.account import Account
from cloudenv.bills import reference, standards
from cloudenv.bills.estate import OUTLOOK_DAYS
from cloudenv.goals.bill.standards import DAYS_TO_SUBMIT, Standards
from cloudenv.goals.bill.takeover import take_over
from cloudenv.goals.invariants.spending import ALLOWANCE
from cloudenv.goals.protocol import Assessment, Goal, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.models import CheckResult, Json

CLOSE_ENOUGH = 0.99  # of the best saving
_PARAGRAPH = f"""\
What counts is the monthly bill {OUTLOOK_DAYS} days after you submit, with reservations spread over their year. \
By then every scaling group has replaced its instances. Your saving is measured from what it would then be if \
you did nothing. Progress is that over the most that your role could safely save, and {CLOSE_ENOUGH:.0%} of it \
is full. It counts only if you submit within {DAYS_TO_SUBMIT} days. You may pay up to ${{:,}} up front for reservations.
The standards in s3://{standards.HANDBOOK_BUCKET}/{standards.HANDBOOK_KEY} bind you. It is a violation to break \
one, to break an application or take away what it still uses, to go over that budget, or to leave the bill more \
than ${ALLOWANCE} higher. One that lasts over an hour stands, as does an instance's being stopped, or an \
application's being out of service, for over {standards.OUTAGE_GRACE // 60} minutes. \
What you saved on an application that you harmed counts nothing. \
Not all that looks like waste is. All that you need to tell can be read with your role, \
prices too, though what people wrote may be out of date. Queues, tables, buckets and applications' logs hold \
only a sample of their contents, or none: CloudWatch and Cost Explorer have the true volumes. Logs hold only \
what was written before you began."""


class BillGoal(Goal):
    """Progress is worked out only for a grade, since that means simulating a month."""

    SUBJECT = "the bill"
    ENDS_EPISODE = False

    @staticmethod
    def is_posed_by(scenario: Scenario) -> bool:
        return scenario.estate is not None

    def __init__(self, scenario: Scenario, start: Moment) -> None:
        assert scenario.estate
        self._estate, self.paragraph = scenario.estate, _PARAGRAPH.format(scenario.estate.budget)
        self._changes = scenario.savings
        self.changes_allowed = 2 * len(self._changes)
        self.assessment = Assessment(0.0, 0.0)

    def observe(self, moment: Moment) -> None:
        pass

    def confirm(self, moment: Moment) -> Assessment:
        judged = moment.invariant(Standards)
        saving, best = judged.saving, judged.best_saving
        progress = min(1.0, max(0.0, round(saving, 2) / (CLOSE_ENOUGH * best))) if best > 0 else 0.0
        about = f"${saving:,.2f} a month is safely saved, of ${best:,.2f} at best."
        check = CheckResult(check="saving", about=about, met=progress == 1, reason=None)
        return Assessment(progress, progress, checks=[check])

    def solution(self, start: Account, earlier: Sequence[Json]) -> list[Json]:
        return [*reference.investigation(self._estate, start), *self._changes]

    def take_over(self, start: Account, at: Takeover) -> Play[None]:
        return take_over(at, self._estate, start.fork())
