"""Redrives from a dead-letter queue. The first second's messages move within the call, and the rest by the clock."""

import base64
import json
from collections import deque
from dataclasses import dataclass
from typing import Any

from moto.sqs.models import SQSBackend

from cloudenv.aws import outbox, references, targets
from cloudenv.aws.account import Account, Call
from cloudenv.aws.constraints import require_range
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.sqs import traffic
from cloudenv.aws.services.sqs.checks import INVALID, NO_QUEUE
from cloudenv.iam import Principal
from cloudenv.models import Json

hooks = Hooks()

_MOST_LISTED = 10
_FASTEST = 500  # messages a second
_MOST_CHARACTERS = 2**22  # in a second, so that large messages stay within the work limit
_ON_THE_SOURCE = ("sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes")


@dataclass
class _Task:
    handle: str
    caller: Principal
    waiting: deque[str]  # the ids of the messages that were there when it started
    usual_source: str  # for a message that a task was built with, which has none of its own
    shown: Json
    failure: str = ""  # why a message was left behind

    @property
    def is_running(self) -> bool:
        return bool(self.shown["Status"] == "RUNNING")

    def end(self, status: str, **more: str) -> None:
        self.shown |= {"Status": status, **more}
        self.waiting.clear()


def _queue_at(account: Account, region: str, arn: str) -> Any:
    backend, name = account.backend(SQSBackend, region), arn.rpartition(":")[2]
    return (
        backend.get_queue(name) if name in backend.queues and backend.queues[name].queue_arn == arn else None
    )


def _queue(call: Call, parameter: str) -> Any:
    if queue := _queue_at(call.account, call.region, call.params[parameter]):
        return queue
    raise AwsError("ResourceNotFoundException", f"The resource that {parameter} names does not exist.", 404)


def _running(queue: Any, handle: str | None = None) -> _Task | None:
    latest: list[_Task] = getattr(queue, "moves", [])[:1]
    return next((each for each in latest if each.is_running and handle in (None, each.handle)), None)


def _require(account: Account, caller: Principal, queue: Any, *actions: str) -> None:
    references.require_allowed(account, caller, queue.queue_arn, queue.region, *actions)


@hooks.instead("sqs", "StartMessageMoveTask")
def _start(call: Call) -> Json:
    account, params = call.account, call.params
    backend, rate = account.backend(SQSBackend, call.region), params.get("MaxNumberOfMessagesPerSecond")
    require_range("MaxNumberOfMessagesPerSecond", rate, 1, _FASTEST, INVALID)
    letters = _queue(call, "SourceArn")
    if not (sources := traffic.sources_of(backend, letters)):
        raise invalid_value("Source queue must be configured as a Dead Letter Queue.")
    chosen = _queue(call, "DestinationArn") if params.get("DestinationArn") else None
    if chosen and (chosen is letters or chosen.fifo_queue != letters.fifo_queue):
        raise invalid_value("The destination must be another queue of the same type.")
    _require(account, call.caller, letters, *_ON_THE_SOURCE)
    if _running(letters):
        raise invalid_value("There is already a task running, and a source queue can have only one.")
    charge(len(letters._messages))
    waiting = deque(each.id for each in letters._messages if _is_waiting(account, each))
    shown = {
        **params,
        "Status": "RUNNING",
        "ApproximateNumberOfMessagesMoved": 0,
        "ApproximateNumberOfMessagesToMove": len(waiting),
        "StartedTimestamp": int(account.now * 1000),
    }
    named = json.dumps({"taskId": account.new_id(), "sourceArn": letters.queue_arn}, separators=(",", ":"))
    handle, usual = base64.b64encode(named.encode()).decode(), sources[0].name if len(sources) == 1 else ""
    task = _Task(handle, call.caller, waiting, usual, shown)
    letters.moves = [task, *getattr(letters, "moves", ())][:_MOST_LISTED]
    _move_some(account, letters, task)
    return {"TaskHandle": handle}


def _is_waiting(account: Account, message: Any) -> bool:
    return bool(message.visible_at < account.now * 1000 >= message.delayed_until)


@hooks.handles(outbox.MOVE)
def _go_on(account: Account, region: str, arn: str, handle: str) -> None:
    letters = _queue_at(account, region, arn)
    if task := _running(letters, handle):
        try:
            _require(account, task.caller, letters, *_ON_THE_SOURCE)
            _move_some(account, letters, task)
        except AwsError as error:
            task.end("FAILED", FailureReason=error.code)


def _move_some(account: Account, letters: Any, task: _Task) -> None:
    """One second's worth. A message that has been deleted or received since the start is passed over."""
    backend, shown = account.backend(SQSBackend, letters.region), task.shown
    chosen = shown.get("DestinationArn", "").rpartition(":")[2]
    room, characters, allowed = shown.get("MaxNumberOfMessagesPerSecond", _FASTEST), 0, set[str]()
    while task.waiting and room and characters < _MOST_CHARACTERS:
        message = letters._messages.get(task.waiting.popleft())
        if message is None or not _is_waiting(account, message):
            continue
        charge(100)
        target = backend.queues.get(chosen or getattr(message, "came_from", task.usual_source))
        if target is None:
            task.failure = NO_QUEUE if chosen else "CouldNotDetermineMessageSource"
            continue
        if target.name not in allowed:
            _require(account, task.caller, target, "sqs:SendMessage")
            allowed.add(target.name)
        fifo: Json = {"deduplication_id": message.id} if target.fifo_queue else {}
        try:
            backend.send_message(
                target.name, message.body, message.message_attributes, group_id=message.group_id, **fifo
            )
        except AwsError as error:
            if error.code != INVALID:  # which means too large for that queue
                raise
            task.failure = INVALID
            continue
        letters._messages.remove(message)
        room, characters = room - 1, characters + len(message.body)
        shown["ApproximateNumberOfMessagesMoved"] += 1
    if task.waiting:
        arguments = {"region": letters.region, "arn": letters.queue_arn, "handle": task.handle}
        account.clock.schedule(outbox.MOVE, arguments, 1)
    elif task.failure:
        task.end("FAILED", FailureReason=task.failure)
    else:
        task.end("COMPLETED")


@hooks.instead("sqs", "ListMessageMoveTasks")
def _list(call: Call) -> Json:
    require_range("MaxResults", most := call.params.get("MaxResults", 1), 1, _MOST_LISTED, INVALID)
    _require(call.account, call.caller, queue := _queue(call, "SourceArn"), "sqs:GetQueueAttributes")
    tasks = getattr(queue, "moves", ())[:most]
    return {
        "Results": [each.shown | ({"TaskHandle": each.handle} if each.is_running else {}) for each in tasks]
    }


@hooks.instead("sqs", "CancelMessageMoveTask")
def _cancel(call: Call) -> Json:
    handle = call.params["TaskHandle"]
    if not (source := targets.source_of(handle)):
        raise invalid_value("TaskHandle is not one that StartMessageMoveTask gave.")
    letters = _queue_at(call.account, call.region, source)
    if (task := _running(letters, handle)) is None:
        raise AwsError("ResourceNotFoundException", "There is no running task with that handle.", 404)
    _require(call.account, call.caller, letters, *_ON_THE_SOURCE)
    task.end("CANCELLED")
    return {"ApproximateNumberOfMessagesMoved": task.shown["ApproximateNumberOfMessagesMoved"]}
