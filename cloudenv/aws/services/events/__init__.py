"""EventBridge: event buses, their rules and their archives."""

from cloudenv.aws.event_patterns import check_pattern, matches
from cloudenv.aws.services.events.archives import archive
from cloudenv.aws.services.events.rules import arm, fire, scheduled_rule
from cloudenv.aws.services.events.sending import announce, envelope, forward, takes, write_log

__all__ = [
    "announce",
    "archive",
    "arm",
    "check_pattern",
    "envelope",
    "fire",
    "forward",
    "matches",
    "scheduled_rule",
    "takes",
    "write_log",
]
