"""What has changed since each release, so that a replay can tell that from an edit.

A change to what an episode shows needs a `Change` here, whose `since` is the next `trace_format.BEHAVIOUR`.
One that corrects a verdict must have a `when` that picks out the steps it applies to.
`python tests/release/record.py CHECKOUT` records a release, and the tests hold this table to each recording.
"""

from cloudenv.traces.changes.answers import ANSWER_CHANGES
from cloudenv.traces.changes.billing import BILLING_CHANGES
from cloudenv.traces.changes.monitoring import MONITORING_CHANGES
from cloudenv.traces.changes.parameters import PARAMETER_CHANGES
from cloudenv.traces.changes.scoring import SCORING_CHANGES
from cloudenv.traces.changes.services import SERVICE_CHANGES
from cloudenv.traces.changes.timing import TIMING_CHANGES
from cloudenv.traces.changes.web import WEB_CHANGES

# Where several explain a difference, the first gives the reason.
CHANGES = (
    *WEB_CHANGES,
    *BILLING_CHANGES,
    *TIMING_CHANGES,
    *MONITORING_CHANGES,
    *SERVICE_CHANGES,
    *SCORING_CHANGES,
    *ANSWER_CHANGES,
    *PARAMETER_CHANGES,
)
