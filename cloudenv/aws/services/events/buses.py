"""Event buses, their policies, and the tags of buses and rules."""

from collections.abc import Iterator
from typing import Any

from moto.core.utils import utcnow
from moto.events.models import EventsBackend

from cloudenv.aws import policies
from cloudenv.aws.account import Account, Call
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.fields import picked
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import regional
from cloudenv.aws.settings import compact
from cloudenv.models import Json
from cloudenv.resources.messaging import EventBus, EventBusConfig, EventRuleConfig
from cloudenv.resources.resource import document

hooks = Hooks()

NOT_FOUND = "ResourceNotFoundException"
_MOST_POLICY_CHARACTERS = 10_240
_SETTINGS = {
    "Description": "description",
    "KmsKeyIdentifier": "kms_key_identifier",
    "DeadLetterConfig": "dead_letter_config",
}


@hooks.reads(EventsBackend)
def _read(account: Account, backend: Any) -> Iterator[EventBus]:
    region = backend.region_name
    for name, bus in backend.event_buses.items():
        rules: list[EventRuleConfig] = [
            {
                "name": rule.name,
                "arn": rule.arn,
                "enabled": rule.state != "DISABLED",
                "pattern": rule.event_pattern.get_pattern() or None,
                "targets": rule.targets,
                "settings": compact(
                    schedule=rule.scheduled_expression, description=rule.description, role=rule.role_arn
                ),
            }
            for rule in bus.rules.values()
        ]
        config: EventBusConfig = {
            "policy": document(bus.policy),
            "rules": rules,
            "tags": backend.tagger.get_tag_dict_for_resource(bus.arn),
        }
        listed = name != "default" or bool(rules)
        yield regional("events", name, bus.arn, region, config, listed=listed)


def backend_of(call: Call) -> Any:
    return call.backend(EventsBackend)


def bus_name(params: Json, field: str = "EventBusName") -> str:
    return str(params.get(field) or "default").rpartition("event-bus/")[2]


def bus_of(call: Call, field: str) -> Any:
    name = bus_name(call.params, field)
    if name not in (buses := backend_of(call).event_buses):
        raise AwsError(NOT_FOUND, f"Event bus {name} does not exist.")
    return buses[name]


@hooks.before("events", "DeleteEventBus")
def _require_no_rules(call: Call) -> None:
    if (bus := call.resource("events", bus_name(call.params, "Name"))) and bus.config["rules"]:
        raise invalid("The event bus cannot be deleted since it has rules.")


@hooks.before("events", "PutPermission")
def _check_policy(call: Call) -> None:
    if "Policy" in call.params:
        policy = policies.for_resource(
            call, call.params["Policy"], "ValidationException", _MOST_POLICY_CHARACTERS
        )
        if not all(statement.sid for statement in policy.statements):
            raise invalid("Each statement of an event bus's policy needs a Sid.")


@hooks.after("events", "CreateEventBus")
def _repeat_settings(call: Call, result: Json) -> None:
    result |= picked(call.params, _SETTINGS)


@hooks.instead("events", "UpdateEventBus")
def _update(call: Call) -> Json:
    """A setting that is left out is removed."""
    bus = bus_of(call, "Name")
    vars(bus).update({attribute: call.params.get(name) for name, attribute in _SETTINGS.items()})
    bus.last_modified_time = utcnow()
    return {"Arn": bus.arn, "Name": bus.name, **picked(call.params, _SETTINGS)}


@hooks.instead("events", "TagResource", "UntagResource", "ListTagsForResource")
def _tags(call: Call) -> Json:
    """moto goes by the name alone, which a bus and rules on several buses can share."""
    backend, arn = backend_of(call), call.params["ResourceARN"]
    held = (each for bus in backend.event_buses.values() for each in (bus, *bus.rules.values()))
    if not any(each.arn == arn for each in held):
        raise AwsError(NOT_FOUND, f"No rule or event bus has the ARN {arn}.")
    if call.operation.name == "ListTagsForResource":
        return dict(backend.tagger.list_tags_for_resource(arn))
    if call.operation.name == "TagResource":
        backend.tagger.tag_resource(arn, call.params["Tags"])
    else:
        backend.tagger.untag_resource_using_names(arn, call.params["TagKeys"])
    return {}
