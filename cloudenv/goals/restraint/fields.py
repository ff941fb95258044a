"""Sorts the fields of a resource's config into policies, wiring, diagnostics and other settings."""

import re

from cloudenv.models import Json

POLICIES = ("policy", "inline_policies", "attached_policies", "grants")
# The lists of wiring, each with the field that has its other end.
WIRING = {
    "notifications": "target",
    "subscriptions": "target",
    "mappings": "source",
    "targets": "Arn",
    "methods": "path",
}
DIAGNOSTIC = re.compile(
    r"settings\.(traced|tracing_config|logging|\w+_feedback_\w+)|environment\.(\w*LOG_?LEVEL|DEBUG)"
)
# What AWS takes a setting to be where none is given.
_DEFAULTS = {
    "event_age": 21600,
    "max_retries": -1,
    "parallelism": 1,
    "record_age": -1,
    "table_class": "STANDARD",
    "acceleration": "Suspended",
    "tracing_config": "PassThrough",
    "filter": {},
    "filter_scope": "MessageAttributes",
}


def without_defaults(settings: Json) -> Json:
    """Spelling out a default changes nothing."""
    return {
        name: without_defaults(value) if name == "settings" else value
        for name, value in settings.items()
        if value not in (None, _DEFAULTS.get(name))
    }
