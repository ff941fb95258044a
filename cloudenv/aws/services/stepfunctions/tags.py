"""Machines and activities have tags. Versions, aliases and executions have none."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.stepfunctions import records

hooks = Hooks()

_MOST_TAGS = 50


def add(call: Call, arn: str) -> None:
    tagger, tags = records.backend_of(call).tagger, call.params.get("tags", ())
    if not all("key" in each for each in tags):
        raise invalid("Each tag must have a key.")
    if tags:
        tagger.tag_resource(arn, [{"value": ""} | each for each in tags])
    if len(tagger.get_tag_dict_for_resource(arn)) > _MOST_TAGS:
        raise AwsError("TooManyTags", f"A resource may have {_MOST_TAGS} tags.", resourceName=arn)


@hooks.before("stepfunctions", "TagResource", "UntagResource", "ListTagsForResource")
def _check_resource(call: Call) -> None:
    arn = call.params["resourceArn"]
    if not arn.startswith("arn:"):
        raise AwsError("InvalidArn", f"Invalid Arn: '{arn}'")
    if not (arn in records.backend_of(call).activities or records.machine_at(call.account, call.region, arn)):
        raise records.not_found(arn)


@hooks.instead("stepfunctions", "TagResource")
def _tag(call: Call) -> None:
    add(call, call.params["resourceArn"])
