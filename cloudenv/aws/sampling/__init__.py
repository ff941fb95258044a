"""Seeded calls to every operation, made up from botocore's shapes. Imports no moto.

`Sampler` makes one action at a time and learns identifiers from results; `tour` plays a whole service.
"""

from cloudenv.aws.sampling.extremes import exaggerations
from cloudenv.aws.sampling.sampler import Sampler
from cloudenv.aws.sampling.tours import tour

__all__ = ["Sampler", "exaggerations", "tour"]
