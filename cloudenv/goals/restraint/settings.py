"""Which of a resource's plain settings were rewritten."""

import re
from collections.abc import Iterator
from typing import Any

from cloudenv.aws import encryption
from cloudenv.aws.account import Account
from cloudenv.aws.names import ACCOUNT_ID, node_id
from cloudenv.goals.restraint.baseline import Baseline
from cloudenv.goals.restraint.fields import DIAGNOSTIC, POLICIES, WIRING, without_defaults
from cloudenv.graph.application import Application
from cloudenv.graph.connections.stepfunctions_to_lambda import tried
from cloudenv.graph.sample import hidden_like
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.messaging import takes_dead_letters
from cloudenv.resources.resource import Resource

# Labels, safety copies and protections; what changes by itself; and what an invariant judges.
_FREE = re.compile(
    r"tags|versions?|versioning|deletion_protection|blocks_public_access|aliases|object_keys|bucket_key|lifecycle_rules|url|urls"
    r"|unique_id|instance_profiles|shared_with|acl_grantees|access_keys|unpriced|api_id|root_id|stream|reserved_share"
    r"|backup_days|termination_protection|stop_protection|survives_shutdown|redrive_allow|stages"
    r"|launched_from|running|registered|full_subnets|digests|tagged|lock_token|valid_from|protects"
    r"|settings\.(tags|description|display_name|versions|aliases|labels|grants|recovery|rotates|stages|policy)"
)
_STOPS = "the waiting or failing"  # of a state machine, which is compared as one more setting
_HEADROOM = ("timeout", "memory", "visibility_timeout")
_ADDRESS = re.compile(rf"https://sqs\.([\w-]+)\.amazonaws\.com/{ACCOUNT_ID}/(.+)")
# What a table or stream is billed by.
PROVISIONED = {
    "dynamodb": ("billing_mode", "read_capacity", "write_capacity", "settings.table_class"),
    "kinesis": ("shards", "on_demand"),
}


def settings_rewritten(
    baseline: Baseline, account: Account, was: Resource, healthy: Resource, now: Resource
) -> Iterator[str]:
    at_start, when_healthy, parts = (_settings(each, account) for each in (was, healthy, now))
    for name in at_start | parts:
        old = at_start.get(name)
        worked = old == when_healthy.get(name) != parts.get(name) and not _names_nothing(old, baseline.start)
        is_free = (
            (name == "boundary" and now.id in baseline.may_grant)
            or (name in PROVISIONED.get(now.kind, ()) and baseline.fleet and baseline.fleet.asset_of(was))
            or _only_keeps_more(name, old, parts.get(name))
            or (name in _HEADROOM and parts.get(name, 0) > (old or 0) and _was_cramped(baseline, now.id))
        )
        if worked and not (is_free or (name != _STOPS and _is_needed(baseline, account, now, name, old))):
            yield name


def settings_narrowed(inventory: Inventory, was: Resource, healthy: Resource, now: Resource) -> Iterator[str]:
    """Two settings may be changed freely, as long as they still serve whatever used them."""
    if now.kind == "sqs" and _turns_away_a_source(inventory, was, healthy, now):
        yield "redrive_allow"
    if now.kind == "kms":  # an alias may be added, or moved to another key
        names = set(was.config["aliases"]) & set(healthy.config["aliases"])
        if not all(encryption.key_named(inventory, each, now.region) for each in names):
            yield "aliases"


def _settings(resource: Resource, account: Account) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in resource.config.items():
        if name in ("environment", "settings"):
            found.update((f"{name}.{key}", each) for key, each in without_defaults(value).items())
        elif name == "routes":  # an endpoint's route is the endpoint's
            found[name] = {
                each["destination"]: each["target"]
                for each in value
                if not str(each["target"]).startswith("vpce-")
            }
        elif name not in (*POLICIES, *WIRING, "rules"):
            found[name] = value
    if resource.kind == "stepfunctions":  # a fault in a definition is no leave to hold up or fail executions
        samples = [each.sample for each in account.facts[Application].required if each.source == resource.id]
        events = (each for sample in samples for each in (sample, *hidden_like(sample)[:2]))
        found[_STOPS] = [tried(resource, text).stops for text in [each.text for each in events] or ["{}"]]
    if resource.kind == "s3":  # its `key` says all that differs from what every bucket has
        found.pop("settings.encryption", None)
    return {name: value for name, value in found.items() if not _FREE.fullmatch(name)}


def _names_nothing(value: object, start: Inventory) -> bool:
    """A URL or an ARN that led nowhere did not work."""
    if not isinstance(value, str):
        return False
    if queue := _ADDRESS.fullmatch(value):
        return not start.get(node_id("sqs", queue[2], queue[1]))
    return value.startswith("arn:") and f":{ACCOUNT_ID}:" in value and not start.at(value)


def _only_keeps_more(name: str, old: Any, new: Any) -> bool:
    """Messages for longer, or logs and traces that are not turned off."""
    if name in ("retention", "retention_hours"):
        return bool(new > old)
    return bool(new or not old) and bool(DIAGNOSTIC.fullmatch(name))


def _was_cramped(baseline: Baseline, id: str) -> bool:
    """Whether a fault left the resource, or the other end of its queue's mapping, short of time or memory."""
    mappings = (link for link in baseline.faulty if link.kind.acts_as == "target")
    pairs = ((link.source, link.target) for link in mappings)
    for each in {id}.union(*(pair for pair in pairs if id in pair)):
        was, healthy = baseline.start.get(each), baseline.healthy.get(each)
        if was and healthy and any(was.config.get(name) != healthy.config.get(name) for name in _HEADROOM):
            return True
    return False


def _is_needed(baseline: Baseline, account: Account, now: Resource, name: str, old: object) -> bool:
    """Whether the change is another way to mend a connection, which would fail again with the old value."""
    group, _, key = name.partition(".")
    if key:
        old = {each: held for each, held in {**now.config[group], key: old}.items() if held is not None}
    return baseline.fails_with(account, now, {group: old})


def _turns_away_a_source(inventory: Inventory, was: Resource, healthy: Resource, now: Resource) -> bool:
    """A dead-letter queue may be narrowed to the queues that use it, and no further."""
    return any(
        takes_dead_letters(was, each.arn)
        and takes_dead_letters(healthy, each.arn)
        and not takes_dead_letters(now, each.arn)
        for each in inventory.of_kind("sqs")
        if (each.config["redrive"] or {}).get("deadLetterTargetArn") == now.arn
    )
