"""What happened to a working account before the episode: faults, `setup` calls and traffic, each at its time."""

from collections.abc import Sequence
from functools import partial

from cloudenv.aws.account import Account
from cloudenv.aws.catalog import find_operation, squash
from cloudenv.aws.json_calls import make_call
from cloudenv.errors import TaskError
from cloudenv.graph.kind import Edit, RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.simulation import recurring
from cloudenv.simulation.failures import DeliveryLogs
from cloudenv.simulation.traffic import sending
from cloudenv.simulation.traffic.history import earlier_metrics
from cloudenv.simulation.web import controllers
from cloudenv.tasks import faults
from cloudenv.tasks.schema import Task
from cloudenv.tasks.setup.calls import blaming, perform
from cloudenv.tasks.setup.producers import add_producers


class Past:
    """Making one plays the past in the account. What has no `ago` comes first, and the rest in order of time."""

    def __init__(self, account: Account, task: Task, links: Sequence[RequiredEdge]) -> None:
        self._account, self._task, self._end = account, task, account.now + task.first_change
        self.damages: list[tuple[Inventory, Inventory]] = []  # before and after each fault
        self.results: dict[str, Json] = {}  # of the `setup` calls that have names
        edits = faults.edits_of(task, links, account.now, account.inventory)
        breaks = [(task.faults[number].ago, partial(self._break, number, edit)) for number, edit in edits]
        calls = [(spec.ago, partial(self._call, number)) for number, spec in enumerate(task.setup)]

        for change in (change for ago, change in breaks if ago is None):
            change()
        # The mends are worked out once the last fault has had its effect.
        is_dated = task.has_a_web_stack or any(ago is not None for ago, _ in (*breaks, *calls))
        self.mends = _mends(account.fork(), edits) if edits and not is_dated else []
        account.delivers = True
        account.facts = account.facts.plus(DeliveryLogs(kept=not task.incident))
        for change in (change for ago, change in calls if ago is None):
            change()
        dated = [(task.past, partial(self._start_traffic, links))] * bool(task.traffic)
        dated += [(ago, change) for ago, change in (*breaks, *calls) if ago is not None]
        for ago, change in sorted(dated, key=lambda each: -each[0]):
            self._run_until(self._end - ago)
            change()
        self._run_until(self._end)
        if going_on := [spec for spec in task.setup if spec.every]:
            account.facts = account.facts.plus(recurring.RecurringCalls(going_on, self.results))
            account.atomically(partial(recurring.start, account))
        if is_dated:
            self.mends = _mends(account.fork(), edits)

    def _break(self, number: int, edit: Edit) -> None:
        """Only a fault with a date is in CloudTrail. Nothing that it sets off is delivered."""
        account, spec, before = self._account, self._task.faults[number], self._account.inventory
        delivers, account.delivers = account.delivers, False
        with blaming(f"faults[{number}]"):
            if spec.ago is None:
                perform(account, edit.damage(before))
            else:
                by = self._role(spec.by) if spec.by else None
                for request in edit.damage(before):
                    make_call(account, *request, principal_arn=by)
        if self._task.has_a_web_stack:
            controllers.retire_copies(account, everywhere=False)
        account.delivers = delivers
        self.damages.append((before, account.inventory))

    def _role(self, name: str) -> str:
        if (role := self._account.inventory.get(f"iam:{name.removeprefix('iam:')}")) is None:
            raise TaskError(f"by: the account has no role {name[:100]!r}")
        return role.arn

    def _call(self, number: int) -> None:
        spec = self._task.setup[number]
        with blaming(f"setup[{number}]"):
            if squash(spec.service) == "internal":
                raise TaskError("setup has only AWS calls. Give the task a `past`, and a call an `ago`")
            if spec.every and not recurring.may_recur(find_operation(spec.service, spec.operation)):
                raise TaskError(
                    f"every: only a read, PutLogEvents or PutMetricData can recur, not {spec.operation}. "
                    "Use `traffic` for events, and a schedule for a change"
                )
            for action in spec.actions(self.results, self._account.now):
                action.pop("reasoning", None)
                result = make_call(self._account, **action)
                if spec.name:
                    self.results[spec.name] = result

    def _start_traffic(self, links: Sequence[RequiredEdge]) -> None:
        account = self._account
        add_producers(account, self._task, links)
        if self._task.past:
            account.facts = account.facts.plus(earlier_metrics(account.fork()))
        account.transact(lambda: sending.start(account))

    def _run_until(self, time: float) -> None:
        account = self._account
        while account.now < time:
            account.advance(time - account.now, more_to_come=True)
            if account.events_refused:
                raise TaskError(f"past: {account.events_refused[0].message}")


def _mends(account: Account, edits: Sequence[tuple[int, Edit]]) -> list[Json]:
    """Undoes the faults in `account`, last first, and returns the actions that it took."""
    account.delivers = False
    actions = []
    for number, edit in reversed(edits):
        with blaming(f"faults[{number}]"):
            requests = edit.mend(account.inventory)
            perform(account, requests)
        actions += [request._asdict() for request in requests]
    return actions
