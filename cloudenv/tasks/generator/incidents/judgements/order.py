"""A consumer is off, and switching it on first may send the backlog the wrong way for good."""

import json

from cloudenv.models import Json
from cloudenv.tasks.generator.incidents.calls import (
    LONG_AGO,
    MINUTE,
    PAST,
    changes_by,
    peek,
    put_policy,
    writing_to,
)
from cloudenv.tasks.generator.incidents.clues import about, table_of_record, tenants
from cloudenv.tasks.generator.incidents.flow import Flow


def filter_before_resuming(flow: Flow) -> Json:
    flow.start("queue")
    flow.failed_first()
    next(each for each in flow.connections if each["to"] == f"lambda:{flow.function}")["filtered"] = True
    newer, name = f"{flow.type}.v2", f"{flow.sender}-canary"
    text = f"Paused {flow.function} to roll out {name}. That went fine. Forgot whether I resumed it."
    flow.setup += [
        *flow.past(flow.began, *flow.mapping("", Enabled=False)),
        flow.note(flow.began * 0.7, text),
    ]
    flow.also_named.append(name)
    look = peek(
        "The mapping has a filter, which deletes what it does not match. See what is waiting.", flow.queue
    )
    real, test = (
        flow.producer(
            name, is_a_test=each, starts_ago=flow.began - 300, per_hour=0.8, payload={"type": newer}
        )
        for each in (False, True)
    )
    both = {"Filters": [{"Pattern": json.dumps({"body": {"type": [flow.type, newer]}})}]}
    widen = flow.mapping(
        "Real events have the new type, so the filter must take it first.", FilterCriteria=both, Enabled=True
    )
    resume = flow.mapping("The new type is only test traffic, which the filter rightly drops.", Enabled=True)
    return {
        "real": flow.side(
            f"Real {flow.noun} now also come as {newer}, which the filter would drop.",
            tenants(look, real),
            widen,
            traffic=[real],
        ),
        "shadow": flow.side(
            f"{newer} is test traffic, and {flow.function} was only left paused.",
            tenants(look, test),
            resume,
            traffic=[test],
        ),
    }


def repoint_before_resuming(flow: Flow) -> Json:
    flow.start(store="dynamodb")
    flow.failed_first()
    new = flow.successor_of_its_store()
    moved, back = table_of_record(flow, new)
    grant = put_policy("", flow.role, "new-table", writing_to(new))
    flow.setup += flow.past(flow.began, *flow.mapping("", Enabled=False), grant, flow.pointed("", TABLE=new))
    undo = flow.pointed(f"The move was called off, and the backlog must not go to {new}.")
    return {
        "moved": flow.side(
            f"The move to {new} held, and {flow.function} was left paused.",
            moved.evidence,
            flow.mapping("It points at the right table.", Enabled=True),
            setup=moved.setup,
        ),
        "called_off": flow.side(
            f"The move to {new} was called off, but {flow.function} still points there.",
            back.evidence,
            [undo, *flow.mapping("Now it is safe to resume.", Enabled=True)],
            setup=back.setup,
        ),
    }


def two_consumers(flow: Flow) -> Json:
    flow.start(store="dynamodb")
    old, new, by = (
        flow.function,
        f"{flow.function}-{flow.rng.choice(('v2', 'arm', 'lite'))}",
        flow.site.somebody(),
    )
    flow.connect(f"sqs:{flow.queue}", flow.worker(new, f"Files {flow.noun} in TABLE."))
    flow.connect(f"lambda:{new}", f"dynamodb:{flow.store}-by-{new.rpartition('-')[2]}", variable="TABLE")

    def switch(ago: float, off: str, on: str) -> list[Json]:
        return flow.past(ago, *flow.mapping("", off, Enabled=False), *flow.mapping("", on, Enabled=True))

    first, second = PAST - 40 * MINUTE, flow.began + 100 * MINUTE
    flow.setup += [
        *flow.past(LONG_AGO, *flow.mapping("", new, Enabled=False)),
        flow.note(
            first, f"Trying {new} in place of {old}. Only one may run, and we may go back and forth today."
        ),
        *flow.past(
            flow.began, *flow.mapping("", old, Enabled=False), *flow.mapping("", new, Enabled=False), by=by
        ),
        flow.note(
            flow.began - MINUTE, f"Paused everything on {flow.queue} for ten minutes, to take a count.", by
        ),
    ]

    def live(function: str, *switches: list[Json]) -> Json:
        last = changes_by(
            "See which consumer was switched on last.", flow.by, MaxResults=1, shows=f'function:{function}"'
        )
        resume = flow.mapping("This is the one that was running before the count.", function, Enabled=True)
        return flow.side(
            f"{function} was the consumer when both were paused.",
            [about(flow), last],
            resume,
            setup=[call for each in switches for call in each],
        )

    return {
        "new": live(new, switch(first, old, new), switch(first - 900, new, old), switch(second, old, new)),
        "old": live(old, switch(first, old, new), switch(second, new, old)),
    }
