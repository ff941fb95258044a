"""Takes an execution from state to state."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from math import ceil, inf
from random import Random
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from cloudenv.aws.fields import without_empty
from cloudenv.aws.services.stepfunctions.language import choices, tasks
from cloudenv.aws.services.stepfunctions.language.definitions import branches_of, definition_in
from cloudenv.aws.services.stepfunctions.language.gaps import gaps_in
from cloudenv.aws.services.stepfunctions.language.integrations import CALLBACK, Integration, integration_at
from cloudenv.aws.services.stepfunctions.language.run import Callback, ExecutionRun, Strand
from cloudenv.aws.services.stepfunctions.language.scope import StateScope
from cloudenv.aws.services.stepfunctions.language.values import (
    RUNTIME,
    TIMEOUT,
    TOO_LARGE,
    UNSUPPORTED,
    Failure,
    fits,
    parsed,
    stamp,
    time_in,
    written,
)
from cloudenv.models import Json

_MOST_EVENTS = 25_000
_MOST_ITERATIONS_AT_ONCE = 40
_LONGEST_WAIT = 2**31 - 1
_YEAR = 365 * 86_400
_EFFORT_OF_A_STEP = 4_000
_EFFORT_OF_AN_ITEM = 400
_CAN_FAIL = ("Task", "Parallel", "Map")
_OUT_OF_RANGE = "The data is nested too deeply, or has a number out of range."


def begin(run: ExecutionRun, longest: float = inf, **details: str) -> None:
    definition = definition_in(run.definition)
    run.deadline = run.started + min(longest, _YEAR, definition.timeout or inf)
    run.note(run.started, "ExecutionStarted", 0, {"input": run.input, "roleArn": run.role, **details})
    run.strands = [Strand(definition.start, run.input, run.started)]


class Interpreter(ABC):
    """It keeps nothing of the execution's. A subclass is the world that the execution acts on."""

    def __init__(self, run: ExecutionRun, now: float) -> None:
        self.run, self.now = run, now
        self.effort = 0  # about the bytes handled
        self.states = definition_in(run.definition).states

    @abstractmethod
    def invoke(self, strand: Strand, invocation: tasks.TaskCall) -> Json:
        """Lambda's response, or a Failure."""

    @abstractmethod
    def call(self, integration: Integration, payload: Json, request_id: str) -> Json:
        """The task's result, or a Failure."""

    @abstractmethod
    def has_activity(self, arn: str) -> bool: ...

    @abstractmethod
    def chance(self) -> Random: ...

    @abstractmethod
    def backoff(self, retrier: Json, failures: int, left: int) -> tuple[int, int]:
        """The seconds until the next try, and how many tries are passed over as failed."""

    @abstractmethod
    def gave_up(self, strand: Strand) -> None:
        """A state has failed, and is not tried again."""

    def choose(self, strand: Strand, scope: StateScope, data: Any) -> Json | None:
        """The rule that a Choice follows, or None for its default."""
        return next((each for each in scope.state["Choices"] if choices.holds(each, scope, data)), None)

    def step(self) -> StateScope | None:
        """Does one thing that is due, and returns what that looked at. None if nothing is due."""
        run = self.run
        if run.strands and run.deadline <= self.now:
            run.end(self.now, "TIMED_OUT", 0, {})
        if (strand := next((each for each in run.strands if each.due <= self.now), None)) is None:
            return None
        scope = self._scope(strand)
        try:
            if len(run.history) >= _MOST_EVENTS - 1:
                raise Failure(RUNTIME, f"The execution reached the limit of {_MOST_EVENTS} history events.")
            self._go_on(strand, scope)
        except Failure as failure:
            self._fail(strand, failure)
        except (RecursionError, ValueError):
            self._fail(strand, Failure(RUNTIME, _OUT_OF_RANGE))
        self.effort += _EFFORT_OF_A_STEP + scope.effort + 4 * len(run.strands) + len(run.definition) // 16
        return scope

    def _scope(self, strand: Strand) -> StateScope:
        context = partial(self._context, strand)
        return StateScope(self.states[strand.state], strand.data, strand.variables, context, self.chance)

    def _context(self, strand: Strand) -> Json:
        run = self.run
        state: Json = {"Name": strand.state, "EnteredTime": stamp(run.history[strand.entry - 1].time)}
        if self.states[strand.state]["Type"] in _CAN_FAIL:
            state["RetryCount"] = sum(strand.retries.values())
        execution = {"Id": run.arn, "Input": parsed(run.input), "StartTime": stamp(run.started)}
        return {
            "Execution": execution | {"Name": run.name, "RoleArn": run.role, "RedriveCount": 0},
            "StateMachine": {"Id": run.machine, "Name": run.machine.rpartition(":")[2]},
            "State": state,
        }

    def _note(self, strand: Strand, kind: str, details: Json | None = None) -> None:
        strand.last = self.run.note(self.now, kind, strand.last, details)

    def _go_on(self, strand: Strand, scope: StateScope) -> None:
        state, kind = scope.state, scope.state["Type"]
        if strand.phase == "enter":
            self._note(strand, f"{kind}StateEntered", {"name": strand.state, "input": strand.data})
            strand.phase, strand.entry, strand.retries = "attempt", strand.last, {}
            self.run.entered += 1
            if gap := gaps_in(self.run.definition).get(strand.state):
                raise Failure(UNSUPPORTED, gap)
        match strand.phase, kind:
            case "await" | "answered", _:
                self._end_callback(strand, scope)
            case "branches", _:
                outputs = [strand.outputs[index] for index in range(len(strand.inputs))]
                strand.inputs, strand.outputs = [], {}
                scope.spend(sum(map(len, outputs)))
                self.run.note(self.now, f"{kind}StateSucceeded", strand.last)
                self._leave(strand, scope, state, [parsed(each) for each in outputs])
            case ("wake", _) | (_, "Succeed"):
                self._leave(strand, scope, state, scope.input())
            case _, "Pass":
                self._leave(strand, scope, state, state["Result"] if "Result" in state else scope.arguments())
            case _, "Fail":
                error, cause = scope.setting("Error"), scope.setting("Cause")
                if not all(isinstance(each, str | None) for each in (error, cause)):
                    raise Failure(RUNTIME, "A Fail state's error and cause must be strings.")
                raise Failure(error, cause)
            case _, "Wait":
                strand.phase, strand.due = "wake", self.now + self._seconds_to_wait(strand, scope)
            case _, "Choice":
                data = scope.input()
                rule = self.choose(strand, scope, data)
                if rule is None and "Default" not in state:
                    raise Failure("States.NoChoiceMatched", f"No rule of {strand.state} matches its input.")
                self._leave(strand, scope, rule or state | {"Next": state["Default"]}, data)
            case _, "Task":
                self._start_task(strand, scope)
            case _:
                self._branch(strand, scope)

    def _leave(
        self, strand: Strand, scope: StateScope, fields: Json, result: Any, *, caught: bool = False
    ) -> None:
        output, assigned = scope.output(fields, result, caught=caught)
        scope.spend(len(output))
        if not all(map(fits, (output, *assigned.values()))):
            raise Failure(TOO_LARGE, f"The state '{strand.state}' has a result that is larger than 256 KB.")
        details: Json = {"name": strand.state, "output": output}
        if assigned:
            strand.variables, details["assignedVariables"] = strand.variables | assigned, assigned
        self._note(strand, f"{scope.state['Type']}StateExited", details)
        strand.data, strand.phase, strand.due = output, "enter", self.now
        if "Next" in fields:
            strand.state = fields["Next"]
        elif strand.parent:
            self._end_branch(strand, strand.parent)
        else:
            self.run.end(self.now, "SUCCEEDED", strand.last, {"output": output})

    def _seconds_to_wait(self, strand: Strand, scope: StateScope) -> float:
        seconds = scope.whole_number("Seconds")
        if seconds is None:
            if (until := time_in(scope.setting("Timestamp"))) is None:
                raise Failure(RUNTIME, "A Wait state's Timestamp must be an RFC 3339 time.")
            seconds = max(0, ceil(until - self.now))
        if seconds > _LONGEST_WAIT:
            raise Failure(RUNTIME, "The wait is too long.")
        return seconds

    def _start_task(self, strand: Strand, scope: StateScope) -> None:
        run, resource = self.run, scope.state["Resource"]
        family, about = tasks.family_of(resource)
        # Not from the account's randomness, so that an execution changes no id that comes after it.
        id = str(uuid5(NAMESPACE_URL, f"{run.arn!a} {run.started} {len(run.history)}"))
        if waits := family == "Activity" or resource.endswith(CALLBACK):
            scope.extra = {"Task": {"Token": id}}
        arguments, text = tasks.input_of(scope)
        if not fits(text):
            raise Failure(TOO_LARGE, "The task's input is larger than 256 KB.")
        invocation, activity = tasks.invocation_of(scope, arguments, text), family == "Activity"
        timeout, heartbeat = scope.whole_number("TimeoutSeconds"), scope.whole_number("HeartbeatSeconds")
        if activity and not self.has_activity(resource):
            raise Failure(RUNTIME, f"The activity {resource} does not exist.")
        details: Json = {"resource": resource, "input": text}
        if about:
            details = about | {"region": run.arn.split(":")[3], "parameters": text}
        limits = {"timeoutInSeconds": timeout, "heartbeatInSeconds": heartbeat if waits else None}
        self._note(strand, f"{family}Scheduled", details | without_empty(limits))
        if not activity:
            self._note(strand, f"{family}Started", about or None)
            try:
                if invocation:
                    result = tasks.result_of(resource, self.invoke(strand, invocation), id)
                else:
                    integration = integration_at(resource)
                    result = self.call(
                        integration, integration.request(arguments, [run.machine, run.arn]), id
                    )
            except Failure as failure:
                outcome = "TimedOut" if failure.error == TIMEOUT else "Failed"
                self._note(strand, family + outcome, about | failure.details)
                raise
            if run.stopped is not None:  # by its own call
                return
            outcome = "Submitted" if waits else "Succeeded"
            self._note(strand, family + outcome, about | {"output": written(result)})
            if not waits:
                self._leave(strand, scope, scope.state, result)
                return
        strand.callback = Callback(id, text, resource if activity else None, timeout or inf, heartbeat or inf)
        strand.phase, strand.due = "await", inf
        if not activity:
            run.start_task(strand, self.now)

    def _end_callback(self, strand: Strand, scope: StateScope) -> None:
        assert strand.callback
        family, about = tasks.family_of(scope.state["Resource"])
        outcome, deadline, strand.callback = strand.callback.outcome, strand.callback.deadline, None
        if strand.phase == "await":
            self._note(strand, f"{family}TimedOut", about | {"error": TIMEOUT})
            raise Failure(TIMEOUT, also="States.HeartbeatTimeout" if strand.due != deadline else None)
        self._note(strand, family + ("Succeeded" if "output" in outcome else "Failed"), about | outcome)
        if "output" not in outcome:
            raise Failure(outcome.get("error"), outcome.get("cause"))
        self._leave(strand, scope, scope.state, parsed(outcome["output"]))

    def _branch(self, strand: Strand, scope: StateScope) -> None:
        if scope.state["Type"] == "Parallel":
            strand.inputs = [tasks.input_of(scope)[1]] * len(scope.state["Branches"])
            at_once = len(strand.inputs)
            self._note(strand, "ParallelStateStarted")
        else:
            at_once = min(scope.whole_number("MaxConcurrency") or _MOST_EVENTS, _MOST_ITERATIONS_AT_ONCE)
            strand.inputs = list(_items(scope))
            self._note(strand, "MapStateStarted", {"length": len(strand.inputs)})
        if not all(map(fits, set(strand.inputs))):
            raise Failure(TOO_LARGE, f"A branch of '{strand.state}' has an input that is larger than 256 KB.")
        strand.phase, strand.outputs = "branches", {}
        self.run.entered += len(strand.inputs)
        self.effort += _EFFORT_OF_AN_ITEM * len(strand.inputs)
        if strand.inputs:
            self.run.strands.remove(strand)
        for _ in strand.inputs[:at_once]:
            self._start_child(strand, strand.last)

    def _start_child(self, parent: Strand, last: int) -> None:
        state, index = self.states[parent.state], len(parent.outputs) + len(parent.children)
        flow = state["Branches"][index] if "Branches" in state else branches_of(state)[0]
        child = Strand(flow["StartAt"], parent.inputs[index], self.now, last, parent.variables, parent, index)
        child.last = self._note_iteration(child, "Started", last)
        parent.children.append(child)
        self.run.strands.append(child)

    def _note_iteration(self, child: Strand, what: str, previous: int) -> int:
        if child.parent is None or self.states[child.parent.state]["Type"] != "Map":
            return previous
        details = {"name": child.parent.state, "index": child.index}
        return self.run.note(self.now, f"MapIteration{what}", previous, details)

    def _end_branch(self, child: Strand, parent: Strand) -> None:
        self.run.strands.remove(child)
        parent.children.remove(child)
        parent.outputs[child.index] = child.data
        parent.last = self._note_iteration(child, "Succeeded", child.last)
        if len(parent.outputs) + len(parent.children) < len(parent.inputs):
            self._start_child(parent, child.last)
        elif not parent.children:
            self.run.strands.append(parent)

    def _fail(self, strand: Strand, failure: Failure) -> None:
        """Retries, catches, or fails whatever the strand is a part of."""
        state = self.states[strand.state]
        is_final = failure.error in (RUNTIME, UNSUPPORTED) and state["Type"] != "Fail"
        if not is_final and self._retries(strand, state, failure):
            return
        self.gave_up(strand)
        if not is_final and strand.phase == "branches" and strand.inputs:
            self._note(strand, f"{state['Type']}StateFailed")
        strand.inputs, strand.outputs = [], {}
        if not is_final and (found := _handler(state.get("Catch", ()), failure)):
            output, scope = {"Error": failure.error, "Cause": failure.cause}, self._scope(strand)
            try:
                self._leave(strand, scope, found[1], output, caught=True)
                return
            except Failure as another:
                failure = another
            except (RecursionError, ValueError):
                failure = Failure(RUNTIME, _OUT_OF_RANGE)
            finally:
                self.effort += scope.effort
        if is_final or (parent := strand.parent) is None:
            self.run.end(self.now, "FAILED", strand.last, failure.details)
            return
        self._note_iteration(strand, "Failed", strand.last)
        self._abort_children(parent, strand)
        parent.last = strand.last
        self.run.strands.append(parent)
        self._fail(parent, failure)

    def _abort_children(self, parent: Strand, failed: Strand) -> None:
        for child in parent.children:
            if child.children:
                self._abort_children(child, failed)
            else:
                self.run.strands.remove(child)
            kind = self.states[child.state]["Type"]
            if child.phase != "enter" and (
                kind == "Task" or (child is not failed and kind in (*_CAN_FAIL, "Wait"))
            ):
                self.run.note(self.now, f"{kind}StateAborted", failed.last)
            if child is not failed:
                self._note_iteration(child, "Aborted", failed.last)
        parent.children = []

    def _retries(self, strand: Strand, state: Json, failure: Failure) -> bool:
        if (found := _handler(state.get("Retry", ()), failure)) is None:
            return False
        which, retrier = found
        failures, most = strand.retries.get(which, 0) + 1, retrier.get("MaxAttempts", 3)
        if failures > most:
            return False
        delay, skipped = self.backoff(retrier, failures, most - failures)
        if retrier.get("JitterStrategy") == "FULL" and not skipped:
            # Not from the account's randomness, so that an execution changes no id that comes after it.
            delay = Random(f"{self.run.arn!a} {len(self.run.history)}").randint(1, delay)
        strand.retries[which], strand.phase, strand.due = failures + skipped, "attempt", self.now + delay
        return True


def _items(scope: StateScope) -> Iterator[str]:
    """The input of each of a Map's iterations."""
    state, data = scope.state, scope.input()
    selector = state.get("ItemSelector", state.get("Parameters"))
    for index, item in enumerate(scope.items()):
        scope.extra = {"Map": {"Item": {"Index": index, "Value": item}}}
        yield written(item if selector is None else scope.fill(selector, data))


def _handler(handlers: list[Json], failure: Failure) -> tuple[int, Json] | None:
    """The first retrier or catcher for the error, with its place in the list."""
    names = {failure.error, failure.also}
    if failure.error != TOO_LARGE:
        names |= {"States.ALL"} if failure.error == TIMEOUT else {"States.ALL", "States.TaskFailed"}
    return next((each for each in enumerate(handlers) if names.intersection(each[1]["ErrorEquals"])), None)
