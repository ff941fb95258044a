"""Heavy dependencies are extras, and a missing one says how to get it."""

from collections.abc import Iterator
from contextlib import contextmanager

from cloudenv.errors import CloudEnvError


class MissingExtra(CloudEnvError, ImportError):
    """Caught as an ImportError from Python, and shown as one line by the command line."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f'{error.name} is not installed. In a clone of cloudenv, run: pip install ".[{extra}]"'
        ) from error
