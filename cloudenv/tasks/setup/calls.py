"""What every part of a setup uses to make its calls."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress

from cloudenv.aws.account import BUILD_SEED, Account
from cloudenv.aws.catalog import Effect, find_operation
from cloudenv.aws.clock import ClockState
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import START_TIME
from cloudenv.aws.state import AccountState
from cloudenv.engine import new_account
from cloudenv.errors import TaskError
from cloudenv.graph.api_call import ApiCall
from cloudenv.models import Json

# A seed gives the same ids in every release, and the first release did not make these calls.
_LEAVE_IDS_ALONE = ("CreateDeployment", "DeleteStage")


def empty_account(start_time: float = START_TIME) -> Account:
    account = new_account(AccountState(clock=ClockState(start_time)), BUILD_SEED)
    account.delivers = False
    return account


def perform(account: Account, requests: Iterable[ApiCall]) -> None:
    for request in requests:
        with account.keeping_later_ids() if request.operation in _LEAVE_IDS_ALONE else nullcontext():
            account.call(*request)


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Reports an error inside it as a mistake in that field of the task file."""
    try:
        yield
    except (AwsError, TaskError) as error:
        raise TaskError(f"{field}: {error}") from None


def only_reads(service: str, operation: str) -> bool:
    """False for what is not an operation of AWS's, such as a Wait."""
    with suppress(AwsError):
        return find_operation(service, operation).effect is Effect.READ
    return False


def tag_list(tags: Mapping[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]
