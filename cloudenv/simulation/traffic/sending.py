"""Producers send their events as the clock advances."""

import json
from itertools import count, groupby, takewhile

from cloudenv.aws import access
from cloudenv.aws.account import Account
from cloudenv.aws.clock import Trail
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION, role_arn
from cloudenv.aws.services import logs
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.api_clients import client_request
from cloudenv.graph.context import context_of
from cloudenv.graph.entries import entering
from cloudenv.graph.web.request import WebRequest
from cloudenv.iam import Principal, requirements
from cloudenv.resources.resource import Resource
from cloudenv.simulation.api_requests import send_as_a_client
from cloudenv.simulation.traffic.events import BusinessEvent, BusinessTraffic
from cloudenv.simulation.traffic.ledger import note_arrivals, note_sent
from cloudenv.simulation.traffic.sightings import Sighting
from cloudenv.simulation.web.clients import WEB_ENTRIES, send_over_the_web

hooks = Hooks()

_PLAN, _SEND = "plan", "send"
_PLANNED_AHEAD = 32
_IN_ONE_TRANSACTION = 20


def start(account: Account) -> None:
    for producer in account.facts[BusinessTraffic].producers:
        _plan(account, producer.place, 0)


@hooks.handles(_PLAN)
def _plan(account: Account, place: int, number: int) -> None:
    """Schedules the next sends. It is an event of its own, so a send that fails does not silence the producer."""
    if account.clock.looks_ahead:
        return
    producer, clock = account.facts[BusinessTraffic].producers[place], account.clock
    until = min(producer.time_of(number + _PLANNED_AHEAD), producer.ends)
    due = takewhile(lambda each: each[1] <= until, ((each, producer.time_of(each)) for each in count(number)))
    for (time, _), together in groupby(due, lambda each: (each[1], each[0] // _IN_ONE_TRANSACTION)):
        numbers = [each for each, _ in together]
        clock.schedule(_SEND, {"place": place, "numbers": numbers}, max(1, time - clock.now), Trail())
        number = numbers[-1] + 1
    if until < producer.ends:
        clock.schedule(_PLAN, {"place": place, "number": number}, max(1, until - clock.now), Trail())


@hooks.handles(_SEND)
def _send_due(account: Account, place: int, numbers: list[int]) -> None:
    for number in () if account.clock.looks_ahead else numbers:
        send(account, BusinessEvent(account.facts[BusinessTraffic].producers[place], number))


def request_for(event: BusinessEvent, target: Resource) -> ApiCall:
    return entering(target, event.as_sample(event.producer.sample, event.id), event.body, event.id)


def send(account: Account, event: BusinessEvent) -> None:
    """For use inside a transaction. A producer logs a refusal, and does not try again."""
    producer, target = event.producer, account.inventory.get(event.producer.target)
    note_sent(account, event)
    try:
        if target is None:
            raise AwsError("ResourceNotFoundException", f"{producer.target} does not exist.")
        if target.kind == "apigateway":
            send_as_a_client(account, target, client_request(producer.sample, json.dumps(event.body)))
            return
        if target.kind in WEB_ENTRIES:
            client = {"address": producer.spec.address, "agent": producer.spec.name}
            request = WebRequest("", event.payload.key or "/", json.dumps(event.body), **client)
            if failure := send_over_the_web(account, target, request):
                raise failure
            return
        role = access.caller(account.inventory, _arn_of(account, producer.spec.role))
        session = f"arn:aws:sts::{ACCOUNT_ID}:assumed-role/{role.name}/{producer.spec.name}"
        _call_as(account, role.of_arn(session), request_for(event, target), target.region)
    except AwsError as error:
        line = f"[ERROR] Could not send {event.body['type']} {event.id} ({error.code}): {error.message}"
        logs.append(account, DEFAULT_REGION, f"/app/{producer.spec.name}", "main", [line])
    else:
        if target.kind != "lambda":
            note_arrivals(account, target.id, [Sighting(event, intact=True)])


def _call_as(account: Account, caller: Principal, request: ApiCall, region: str) -> None:
    """The graph remembers what is allowed. A refusal is left to the call, which words it as AWS does."""
    context, keys = context_of(account), access.call_context(account.inventory, *request, region)
    needs = requirements(*request, region, ACCOUNT_ID)
    allowed = not any(context.refuse(caller, action, arn, region, keys) for action, arn in needs)
    account.call(*request, region=region, caller=caller, authorized=allowed)


def _arn_of(account: Account, name: str) -> str:
    role = account.inventory.get(f"iam:{name}")
    return role.arn if role else role_arn(name)
