"""A bill's best answer, from wherever the account stands."""

from cloudenv.aws.account import Account
from cloudenv.bills import reference
from cloudenv.bills.actions import READ_RESERVATIONS, action
from cloudenv.bills.estate import Estate
from cloudenv.bills.hosts import AppGroup
from cloudenv.goals.takeover import Play, Takeover, answer_in
from cloudenv.models import Json

_READ_HOSTS = action("See how the hosts stand now.", "ec2 DescribeInstances")


def take_over(at: Takeover, estate: Estate, start: Account) -> Play[None]:
    plan = reference.best_plan(estate, start)
    # A host that was left in the middle of a resize cannot wait for its turn.
    hosts = yield from _hosts(at)
    for id in (id for id, each in hosts.items() if each["State"]["Name"] == "stopped"):
        for step in _restarting(id, [each for each in plan.resizes if each.host.id in hosts], hosts):
            yield from at.send(step)
    yield from at.do_all([*reference.investigation(estate, start), *plan.repairs])
    for each in plan.resizes:
        actions = each.actions((yield from at.time()))
        if isinstance(each.host, AppGroup):
            yield from _resize_group(at, actions)
        elif hosts := (yield from _hosts(at)):
            for step in _still_needed(actions, each.host.id, hosts):
                yield from at.send(step)
        else:
            yield from at.do_all(actions)
    at_start = start.call("ec2", "DescribeReservedInstances")
    for size, count in plan.purchases.items():
        if (now := (yield from at.read(READ_RESERVATIONS))) is None:
            yield from at.do_all(reference.buying(start, size, count))
        elif (missing := count - _reserved(now, size) + _reserved(at_start, size)) > 0:
            for step in reference.buying(start, size, missing):
                yield from at.send(step)


def _hosts(at: Takeover) -> Play[dict[str, Json]]:
    answer = (yield from at.read(_READ_HOSTS)) or {"Reservations": []}
    return {each["InstanceId"]: each for launch in answer["Reservations"] for each in launch["Instances"]}


def _restarting(id: str, resizes: list[reference.Resize], hosts: dict[str, Json]) -> list[Json]:
    """What follows the stop, in the first of the resizes that needs this host stopped."""
    for each in resizes:
        own = [step for step in each.actions(0) if _host_of(step) == id]
        if own and (each.host.id == id or hosts[each.host.id]["InstanceType"] != each.size):
            return own[1:]
    return []


def _still_needed(actions: list[Json], id: str, hosts: dict[str, Json]) -> list[Json]:
    """Drops the calls on hosts that already have their size. If `id` is one, only the waits after it remain."""
    sizes = {
        each["payload"]["InstanceId"]: each["payload"]["InstanceType"]["Value"]
        for each in actions
        if each["operation"] == "ModifyInstanceAttribute"
    }
    done = {host for host, size in sizes.items() if host not in hosts or hosts[host]["InstanceType"] == size}
    if id in done:
        return actions[max(number for number, each in enumerate(actions) if _host_of(each) == id) + 1 :]
    return [each for each in actions if _host_of(each) not in done]


def _host_of(step: Json) -> str | None:
    id: str | None = step["payload"].get("InstanceId") or step["payload"].get("InstanceIds", [None])[0]
    return id


def _resize_group(at: Takeover, actions: list[Json]) -> Play[None]:
    """Somebody may have taken the number that the template's new version would have had."""
    version = None
    for step in actions:
        if version and (template := step["payload"].get("LaunchTemplate")):
            template["Version"] = str(version["VersionNumber"])
        version = (answer_in((yield from at.do(step))) or {}).get("LaunchTemplateVersion")


def _reserved(answer: Json, size: str) -> int:
    return sum(each["InstanceCount"] for each in answer["ReservedInstances"] if each["InstanceType"] == size)
