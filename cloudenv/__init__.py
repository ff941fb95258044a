"""Cheap, repeatable AWS episodes for training and testing cloud agents."""

import importlib
from typing import TYPE_CHECKING, Any

from cloudenv.aws.errors import AwsError
from cloudenv.collector import tune_collector
from cloudenv.errors import CloudEnvError, TaskError
from cloudenv.models import CloudAction, CloudObservation, Grade, Limits

if TYPE_CHECKING:
    from cloudenv.episode import Episode, prefetch, reference_actions
    from cloudenv.goals.checks.registry import check
    from cloudenv.tasks.catalog import task_ids
    from cloudenv.tasks.generator.incidents.curriculum import incident_id
    from cloudenv.tasks.incidents import twins
    from cloudenv.traces.replay import read_trace, replay

# Imported on first use, so that listing tasks or printing help does not load the emulator.
_LAZY = {
    "Episode": "cloudenv.episode",
    "prefetch": "cloudenv.episode",
    "reference_actions": "cloudenv.episode",
    "check": "cloudenv.goals.checks.registry",
    "incident_id": "cloudenv.tasks.generator.incidents.curriculum",
    "read_trace": "cloudenv.traces.replay",
    "replay": "cloudenv.traces.replay",
    "task_ids": "cloudenv.tasks.catalog",
    "twins": "cloudenv.tasks.incidents",
}

__all__ = [
    "AwsError",
    "CloudAction",
    "CloudEnvError",
    "CloudObservation",
    "Episode",
    "Grade",
    "Limits",
    "TaskError",
    "check",
    "incident_id",
    "prefetch",
    "read_trace",
    "reference_actions",
    "replay",
    "task_ids",
    "tune_collector",
    "twins",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'cloudenv' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(_LAZY[name]), name)
    return value
