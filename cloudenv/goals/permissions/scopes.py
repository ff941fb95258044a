"""Which of an account's resources a statement's Resource stays on."""

import re
from collections.abc import Iterator

from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION
from cloudenv.goals.permissions import companions
from cloudenv.iam import Statement
from cloudenv.iam.coverage import Reach
from cloudenv.iam.patterns import as_context, has_wildcard, matches, stem_of
from cloudenv.iam.scope import Scope
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

_WITH_PARTS = ("s3", "dynamodb", "lambda", "kinesis", "states")  # objects, streams, versions, consumers
_PART_BEGINS = re.compile("[/:]")
_TAGGED = (
    "kms", "sqs", "sns", "lambda", "secretsmanager", "dynamodb", "kinesis", "events", "ssm", "firehose",
)  # fmt: skip
_DEEPEST = 3  # table/name/stream
_ABOUT_THE_RESOURCE = ("resourcetag/", "resourcealiases")


def sole_resource(scope: Scope, inventory: Inventory) -> Resource | None:
    """The one resource that the scope spells out in full, if it fits no other that there is.

    A wildcard may stand for the region or the account, and may follow the name, as in AWS's own policies.
    """
    stem = stem_of(scope.resource)
    is_global = scope.service in ("s3", "iam")
    region = "" if is_global else DEFAULT_REGION if has_wildcard(scope.region) else scope.region
    account = "" if scope.service == "s3" else ACCOUNT_ID
    if not (matches(scope.region, region) and matches(scope.account, account)):
        return None
    names = [stem]
    if scope.service in _WITH_PARTS:
        names += [
            stem[: cut.start()] for cut, _ in zip(_PART_BEGINS.finditer(stem), range(_DEEPEST), strict=False)
        ]
    elif scope.service == "secretsmanager":  # its ARN ends in a hyphen and six characters
        names.append(stem.removesuffix("-"))
    if scope.service == "states":  # an execution is a part of its machine
        names = [re.sub("^(execution|express):", "stateMachine:", each) for each in names]
    for name in names:
        if found := inventory.at(str(Scope(scope.service, region, account, name))):
            is_open = has_wildcard(scope.region) or (
                has_wildcard(scope.resource) and len(stem) <= len(name) + (scope.service == "secretsmanager")
            )
            others = (each for each in inventory.of_kind(found.kind) if each is not found) if is_open else ()
            # What fits a part of another resource need not fit that resource's own ARN.
            wide = (
                scope._replace(resource=f"{name}*") if len(stem) == len(name) < len(scope.resource) else scope
            )
            fitted = (wide, scope._replace(resource=name))
            return (
                None if any(one.overlaps(Scope.of(each.arn)) for each in others for one in fitted) else found
            )
    return None


def names_nothing(scope: Scope, inventory: Inventory) -> bool:
    """Whether it is the exact ARN of something that is not there, and that only this account could make."""
    return (
        scope.account == ACCOUNT_ID and not has_wildcard(str(scope)) and not sole_resource(scope, inventory)
    )


def narrowed(reach: Reach, statement: Statement, inventory: Inventory) -> Iterator[Reach]:
    """A condition on a resource's tags or aliases holds a wide scope to the resources that meet it."""
    conditions = [
        each
        for each in statement.conditions
        if each.pins and each.key.lower().partition(":")[2].startswith(_ABOUT_THE_RESOURCE)
    ]
    if not (conditions and has_wildcard(reach.scope.resource) and reach.prefix in _TAGGED):
        yield reach
        return
    # What is tagged later meets it too, and so may what is of another kind, such as an instance for ssm.
    yield reach.less(companions.ordinary_use(reach.prefix) | companions.use_of_a_key(statement))
    for resource in inventory.of_kind(reach.prefix):
        held = resource.config.get("tags", {}).items()
        tags = ((f"{each}:ResourceTag/{key}", value) for key, value in held for each in ("aws", reach.prefix))
        context = as_context([*tags, ("kms:ResourceAliases", resource.config.get("aliases", ()))])
        # A variable, such as a tag of the caller's, can be given any value.
        met = (
            each.key.lower() in context if "${" in "".join(each.values) else each.holds(context)
            for each in conditions
        )
        if reach.scope.overlaps(own := Scope.of(resource.arn)) and all(met):
            yield reach.on(own)
