"""Builds a task: its setup, then its goals and invariants. Every episode of it starts from the result."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from cloudenv.aws.account import BUILD_SEED, Account
from cloudenv.aws.catalog import squash
from cloudenv.aws.costs.meters import Metering
from cloudenv.aws.names import START_TIME
from cloudenv.aws.operator import Operator
from cloudenv.aws.services.events.putting import EventSource
from cloudenv.aws.state import AccountState
from cloudenv.aws.timers import DAY
from cloudenv.bills import reference
from cloudenv.bills.company import AGE_DAYS
from cloudenv.bills.estate import Estate
from cloudenv.bills.spec import OPERATOR, BillSpec
from cloudenv.call_specs import CallSpec, filled
from cloudenv.engine import new_account
from cloudenv.errors import TaskError
from cloudenv.goals import kinds
from cloudenv.goals.checks import solution
from cloudenv.goals.deferred import Deferred
from cloudenv.goals.machines import Machines
from cloudenv.goals.outlook import outlook_of
from cloudenv.goals.restraint import Restraint
from cloudenv.goals.scenario import Scenario
from cloudenv.goals.scorekeeper import Scorekeeper
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.goals.unseen import Unseen
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.graph.api_clients import ApiClients
from cloudenv.graph.context import context_of
from cloudenv.graph.kind import RequiredEdge
from cloudenv.graph.trials import trials_for
from cloudenv.models import Json
from cloudenv.simulation.polling.pollers import start_on_backlog
from cloudenv.simulation.traffic.destinations import destinations_in
from cloudenv.simulation.web.controllers import TO_CONVERGE
from cloudenv.tasks.files import revalidated
from cloudenv.tasks.incidents import as_played, whole_solution
from cloudenv.tasks.objective import objective_of
from cloudenv.tasks.schema import Task
from cloudenv.tasks.setup import evidence
from cloudenv.tasks.setup.calls import blaming, empty_account, only_reads
from cloudenv.tasks.setup.fleet import build_fleet
from cloudenv.tasks.setup.operators import within_reach
from cloudenv.tasks.setup.past import Past
from cloudenv.tasks.setup.pipeline import bystanders_of, require_healthy
from cloudenv.tasks.setup.stack import build_working


class BuiltTask(NamedTuple):
    """Shared between episodes: copy the graph and the scorekeeper, and change nothing else."""

    state: AccountState
    graph: AccountGraph
    scorekeeper: Scorekeeper
    objective: str
    mends: Sequence[Json]  # the actions that undo its faults, or that cut a bill
    results: Mapping[str, Json]  # of the `setup` calls that have names
    estate: Estate | None = None  # a bill's

    def reference(self, seed: int) -> list[Json]:
        """The actions that solve the task. The ids in them may depend on the episode's seed."""
        start, actions = new_account(self.state, seed), list[Json]()
        for goal in reversed(self.scorekeeper.goals):
            actions += goal.solution(start, actions)
        if self.scorekeeper.ends_episode or any(squash(each["operation"]) == "submit" for each in actions):
            return actions
        return [*actions, {"service": "internal", "operation": "Submit"}]

    def take_over(self, seed: int, at: Takeover) -> Play[None]:
        """The same solution, for an episode in which others have acted."""
        for goal in reversed(self.scorekeeper.goals):
            yield from goal.take_over(new_account(self.state, seed), at)


def build(task: Task, start_time: float = START_TIME) -> BuiltTask:
    if task.bill:
        return _build_bill(task, task.bill, start_time)
    task = as_played(task)
    account = empty_account(start_time - task.first_change - TO_CONVERGE * task.has_a_web_stack)
    links = build_working(account, task)
    with blaming("fleet"), account.clock.set_to(start_time):  # its history is worked out back from then
        fleet = build_fleet(account, task.fleet.survey()) if task.fleet else None
    age = max((each.age_days for each in task.fleet.assets()), default=0) * DAY if task.fleet else 0
    account.facts = account.facts.plus(Metering(opened=min(account.now, start_time - age)))
    _allow_events_from_aws(account, task, links)
    require_healthy(account, links)
    before_faults = healthy = account.inventory
    past = Past(account, task, links)
    task, mends = _with_results(task, past.results), past.mends
    if task.operator:
        account.facts = account.facts.plus(Operator.named(account.inventory, task.operator))
        mends = within_reach(account.fork(), mends, has_a_solution=bool(task.solution))
    undoing = mends
    if task.incident:  # its mends are one part of its solution, after the reads
        task, mends = task.model_copy(update={"solution": whole_solution(task, mends)}), []
    solved: Callable[[], Account] = partial(_solved, account.snapshot(), mends, task.solution)
    if task.setup or task.solution or task.traffic:
        when_solved = solved()
        state, healthy = when_solved.snapshot(), when_solved.inventory
        if task.traffic:
            destinations = destinations_in(when_solved, with_exceptions=bool(task.incident))
            account.facts = account.facts.plus(destinations)
            state = state._replace(facts=state.facts.plus(destinations))
        solved = partial(new_account, state, BUILD_SEED)
    start = context_of(account)
    account.facts = account.facts.plus(
        trials_for(links, start._replace(inventory=healthy), start),
        ApiClients({api.id: api for api in healthy.of_kind("apigateway")}),
    )
    graph = AccountGraph(account)
    _start_pollers(account, graph)
    scenario = Scenario(
        account.fork(),  # a fork has its services pickled, which keeps a cached task small
        graph,
        before_faults=before_faults,
        healthy=healthy,
        solved=solved,
        damages=past.damages,
        terms=task.weights,
        bystanders=bystanders_of(task, account.inventory),
        mends=mends,
        fleet=fleet,
        checks=task.checks,
        solution=task.solution,
        start=evidence.with_history(account, () if task.past else links),
        outlook=outlook_of(account, solved, task.solution) if task.traffic and not task.incident else None,
        findings=task.incident.findings if task.incident else None,
    )
    return _with_goals(task, scenario, undoing, past.results)


def _allow_events_from_aws(account: Account, task: Task, links: Sequence[RequiredEdge]) -> None:
    """PutEvents refuses a source such as `aws.s3`, so a task whose events have one needs an exception."""
    of_aws = frozenset(link.sample.source for link in links if link.sample.source.startswith("aws."))
    if of_aws or task.event.source.startswith("aws."):
        account.facts = account.facts.plus(EventSource(task.event.source, of_aws))


def _start_pollers(account: Account, graph: AccountGraph) -> None:
    """Only where a connection delivers: a faulty filter would delete the backlog before the agent could act."""
    working = (graph.resource(each.edge.source) for each in graph.connections if each.edge.delivers)
    sources = list(filter(None, working))
    account.atomically(lambda: start_on_backlog(account, sources))


def _build_bill(task: Task, bill: BillSpec, start_time: float) -> BuiltTask:
    account = empty_account(start_time - AGE_DAYS * DAY)
    estate = Estate(account, bill)
    account.facts = account.facts.plus(Operator.named(account.inventory, OPERATOR))
    start, changes = account.snapshot(), reference.changes(estate, account)
    if not changes:
        raise TaskError("bill: nothing can be saved. Add a case that wastes money, or an upfront_budget.")
    solved = _solved(start, changes, ())
    scenario = Scenario(
        account.fork(),
        AccountGraph(account),
        before_faults=account.inventory,
        healthy=solved.inventory,
        solved=partial(new_account, solved.snapshot(), BUILD_SEED),
        damages=(),
        terms=task.weights,
        bystanders={},
        mends=(),
        fleet=None,
        checks=(),
        solution=(),
        start=start,
        estate=estate,
        savings=changes,
    )
    return _with_goals(task, scenario, changes, {})


def _with_goals(
    task: Task, scenario: Scenario, mends: Sequence[Json], results: Mapping[str, Json]
) -> BuiltTask:
    invariants = kinds.invariants_of(scenario)
    goals = kinds.goals_of(scenario, invariants)
    allowed = {(str(each.kind), each.resource) for each in task.allowed}
    restraint = Restraint(scenario) if goals and not task.bill else None  # any setting may be a saving
    scorekeeper = Scorekeeper(
        goals,
        invariants if goals else (),
        task.weights,
        allowed,
        restraint,
        scenario.account.inventory,
        Deferred.of(scenario.healthy, Machines.of(scenario)),
        Unseen(scenario),
    )
    objective = objective_of(task, scenario, goals)
    return BuiltTask(scenario.start, scenario.graph, scorekeeper, objective, mends, results, scenario.estate)


def _solved(start: AccountState, mends: Sequence[Json], calls: Sequence[CallSpec]) -> Account:
    account = new_account(start, BUILD_SEED)
    solution.play(account, mends, [each for each in calls if not _only_investigates(each)])
    return account


def _only_investigates(call: CallSpec) -> bool:
    """Most of an incident's solution is reads that change nothing and whose results no later call uses."""
    return not call.name and call.reasoning is not None and only_reads(call.service, call.operation)


def _with_results(task: Task, results: Mapping[str, Json]) -> Task:
    """The task, with its references to the results of its setup filled in."""
    if not results:
        return task
    fields = {"objective", "operator", "checks", "solution", "allowed"}
    content = task.model_dump(mode="json", by_alias=True, exclude_defaults=True, include=fields)
    for field in content:
        with blaming(field):
            content[field] = filled(content[field], results)
    try:
        return revalidated(task, content)
    except TaskError as error:
        raise TaskError(f"{error}, once its references are filled in") from None
