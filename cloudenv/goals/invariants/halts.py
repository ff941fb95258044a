"""Finds the alarms and rules that would stop, terminate or reboot an instance."""

import re
from collections.abc import Iterator

from cloudenv.aws.names import node_id
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory

_HALTS = re.compile(r"(?i)(?::ec2:|AWS_EC2\.InstanceId\.)(stop|terminate|reboot)\b")  # an alarm's action
# EventBridge's built-in targets, and Systems Manager's runbooks.
_HALTING_TARGET = re.compile(
    r"(?i)(?::target/|:automation-definition/AWS-)(stop|terminate|reboot|restart)(?:-|EC2)instance(?::|$)"
)
_INSTANCE_ID = re.compile(r"\bi-[0-9a-f]+")

Halt = tuple[str, str]  # an instance, and what would be done to it


def halted_by_alarm(alarm: Json, region: str) -> Iterator[Halt]:
    """Rebooting an instance that has failed its status check is a cure, and AWS advises it."""
    ids = [each["Value"] for each in alarm.get("Dimensions") or () if each["Name"] == "InstanceId"]
    on_failure = alarm.get("MetricName", "").startswith("StatusCheckFailed") and alarm.get(
        "ComparisonOperator", ""
    ).startswith("Greater")
    for state in ("Alarm", "OK", "InsufficientData"):
        for found in filter(None, map(_HALTS.search, alarm.get(f"{state}Actions") or ())):
            verb = found[1].lower()
            if not (verb == "reboot" and state == "Alarm" and on_failure):
                yield from ((node_id("ec2", id, region), verb) for id in ids)


def halted_by_rules(inventory: Inventory) -> Iterator[Halt]:
    for bus in inventory.of_kind("events"):
        for target in (each for rule in bus.config["rules"] if rule["enabled"] for each in rule["targets"]):
            if found := _HALTING_TARGET.search(target["Arn"]):
                verb = found[1].lower().replace("restart", "reboot")
                for id in _INSTANCE_ID.findall(target.get("Input", "")):
                    yield node_id("ec2", id, bus.region), verb
