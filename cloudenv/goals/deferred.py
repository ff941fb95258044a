"""What the agent has set going, and that acts later: schedules, state machines, redrives and Firehose."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from math import inf
from operator import itemgetter
from typing import NamedTuple, Self

from cloudenv.aws import outbox
from cloudenv.aws.account import Account, Call
from cloudenv.aws.catalog import Effect
from cloudenv.aws.errors import AwsError
from cloudenv.aws.foresight import could_not_see
from cloudenv.aws.names import arn
from cloudenv.aws.services import scheduler
from cloudenv.aws.services.scheduler.targets import TargetCall, request_to
from cloudenv.goals.machines import Machines
from cloudenv.goals.protocol import Attempt, Moment
from cloudenv.goals.stored.uses import is_own, naming_text, session_in
from cloudenv.graph.route import session_of
from cloudenv.models import Json, Violation
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.schedules import Schedule, session_name
from cloudenv.resources.serverless import StateMachine
from cloudenv.simulation.traffic.tally import TO_SETTLE

_LEAVES_WORK = ("StartMessageMoveTask", "PutRecord", "PutRecordBatch", "PutRecords")
_SETS_GOING = ("CreateSchedule", "UpdateSchedule", "CreateStateMachine", "UpdateStateMachine", *_LEAVES_WORK)
_MOST_FORESEEN = 10  # this many schedules each get the costly checks; the rest share one round of them


class Deferred(NamedTuple):
    asked_for: tuple[TargetCall, ...] = ()  # what schedules do once the task is solved
    schedules: Mapping[str, str] = {}  # the ARNs of the agent's other schedules, by the name of their session
    has_left_work: bool = False
    machines: Machines | None = None
    defined: frozenset[str] = frozenset()  # the sessions of the machines that the agent has made or changed

    @classmethod
    def of(cls, healthy: Inventory, machines: Machines | None = None) -> Self:
        running = (each for each in healthy.of_kind("scheduler") if each.config["enabled"])
        return cls(
            tuple(filter(None, (_call_of(each.config["target"]) for each in running))), machines=machines
        )

    def following(self, moment: Moment) -> tuple[Self, Moment]:
        """Takes in a step, and counts the calls of the agent's schedules and state machines as the agent's own."""
        if not (moment.calls.wrote or (moment.eventful and (self.schedules or self.defined))):
            return self, moment
        later, attempts, seen = self, list(moment.calls.attempts), set[tuple[str, ...]]()
        for call in moment.account.calls_made or ():
            name, session = call.operation.name, session_in(call)
            if is_deferred := session in later.schedules or session in later.defined:
                # A wait can hold thousands of messages to one place, and the first stands for the rest.
                kind = session, name, naming_text(call)
                if call.operation.effect is Effect.CHANGE or kind not in seen:
                    seen.add(kind)
                    attempts.append(Attempt(call.operation, call.params, call.region, {}))
            if name not in _SETS_GOING or not (is_deferred or is_own(moment, call)):
                continue
            if name in _LEAVES_WORK:
                later = later._replace(has_left_work=True)
            elif name.endswith("Schedule"):
                later = later._with(call)
            else:
                machine = call.params.get("name") or call.params["stateMachineArn"].rpartition(":")[2]
                later = later._replace(defined=later.defined | {session_of(machine)})
        sessions = {*self.schedules, *later.schedules, *later.defined}
        return later, moment._replace(calls=moment.calls._replace(attempts=attempts, sessions=sessions))

    def _with(self, call: Call) -> Self:
        name = f"schedule/{call.params.get('GroupName', 'default')}/{call.params['Name']}"
        own = arn("scheduler", name, call.region)
        schedules = {**self.schedules, session_name(own): own}
        if _call_of(call.params["Target"]) in self.asked_for:
            del schedules[session_name(own)]
        return self._replace(schedules=schedules)

    def harm_to_come(self, moment: Moment) -> Iterator[Violation]:
        """Runs what is deferred in a copy, and asks every invariant. Each schedule fires once, however far off."""
        if not (
            self._coming(moment.account)
            or self._calling(moment.account)
            or self._is_under_way(moment.account)
        ):
            return
        account, graph, later = moment.account.fork(), moment.graph.copy(), self
        invariants, fired, tried = [each.copy() for each in moment.invariants], set[str](), list[str]()

        def after(
            seconds: float, cause: str, *, as_the_end: bool, act: Callable[[], None] | None = None
        ) -> Iterator[Violation]:
            nonlocal later
            account.calls_made, account.handled = [], []
            if act:
                act()
            account.advance(seconds, every_retry=False)
            changed = graph.update(account)
            then = Moment(account, graph, changed, eventful=True, final=as_the_end, invariants=invariants)
            later, then = later.following(then)
            for invariant in invariants:
                invariant.observe(then)
                for each in (*invariant.violations, *(invariant.foresee(then) if as_the_end else ())):
                    yield each.model_copy(update={"message": f"Once {cause}: {each.message}"})

        while True:  # each may make others
            coming = later._coming(account, fired)
            if not coming:
                machine = next(later._to_try(account, tried), None)
                if not (machine and self.machines):
                    break
                if len(tried) == _MOST_FORESEEN or machine.arn in tried[-1:]:
                    could_not_see("its state machines keep making calls")
                    break
                tried.append(machine.arn)
                act = partial(self.machines.try_out, account, machine)
                yield from after(1, f"{machine.id} has run", as_the_end=True, act=act)
            for schedule in coming:
                fired.add(schedule.arn)
                account.clock.schedule(outbox.FIRE, {"schedule": schedule, "due": account.now, "id": "0"}, 1)
                yield from after(1, f"{schedule.id} has fired", as_the_end=len(fired) <= _MOST_FORESEEN)
        if (is_under_way := later._is_under_way(account)) or len(fired) > _MOST_FORESEEN:
            seconds = TO_SETTLE if is_under_way else 1
            yield from after(seconds, "what is under way has ended", as_the_end=True)

    def _coming(self, account: Account, fired: Collection[str] = ()) -> list[Schedule]:
        """The agent's schedules that have yet to fire, soonest first."""
        found = filter(
            None, (account.inventory.at(each) for each in self.schedules.values() if each not in fired)
        )
        times = [(scheduler.next_time(account, each), each) for each in found]
        return [each for time, each in sorted(times, key=itemgetter(0)) if time < inf]

    def _calling(self, account: Account) -> list[StateMachine]:
        """The agent's machines that may yet call something other than a function."""
        if not (self.defined and self.machines):
            return []
        own = (
            each
            for each in account.inventory.of_kind("stepfunctions")
            if session_of(each.name) in self.defined
        )
        return [
            each
            for each in own
            if not all(call.function for call in self.machines.unasked_calls(account, each))
        ]

    def _to_try(self, account: Account, tried: Collection[str]) -> Iterator[StateMachine]:
        """One that has been tried may since have been started by another."""
        for each in self._calling(account):
            if each.arn not in tried or (self.machines and self.machines.is_unfinished(account, each)):
                yield each

    def _is_under_way(self, account: Account) -> bool:
        kinds = outbox.MOVE, outbox.FLUSH
        return self.has_left_work and any(each.kind in kinds for each in account.clock.events)


def _call_of(target: Json) -> TargetCall | None:
    with suppress(AwsError):
        return request_to(target, target.get("Input", "{}"))
    return None
