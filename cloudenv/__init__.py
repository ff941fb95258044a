"""Cheap, repeatable AWS episodes for training and testing cloud agents."""

from cloudenv.errors import CloudEnvError
from cloudenv.models import CloudAction, CloudObservation, Grade

__all__ = ["CloudAction", "CloudEnvError", "CloudObservation", "Grade"]
