"""Holds a call's payload, and the account as a whole, to the episode's `Limits`."""

from cloudenv.aws.limits.payload import Size, payload_size
from cloudenv.aws.limits.usage import Gate, Usage

__all__ = ["Gate", "Size", "Usage", "payload_size"]
