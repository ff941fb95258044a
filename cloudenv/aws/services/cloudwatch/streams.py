"""Metric streams, which are kept and charged for, and send nothing."""

from copy import deepcopy

from moto.cloudwatch.models import CloudWatchBackend

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid_combination
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import arn
from cloudenv.models import Json

hooks = Hooks()

_LISTED = ("Arn", "CreationDate", "FirehoseArn", "LastUpdateDate", "Name", "OutputFormat", "State")


def _streams(call: Call) -> dict[str, Json]:
    """By ARN."""
    streams: dict[str, Json] = vars(call.backend(CloudWatchBackend)).setdefault("metric_streams", {})
    return streams


def _arn(call: Call, name: str) -> str:
    return arn("cloudwatch", f"metric-stream/{name}", call.region)


@hooks.instead("cloudwatch", "PutMetricStream")
def _put(call: Call) -> Json:
    """Only a new stream takes the tags."""
    own, now = _arn(call, call.params["Name"]), as_date(call.account.now)
    if call.params.get("IncludeFilters") and call.params.get("ExcludeFilters"):
        raise invalid_combination("IncludeFilters and ExcludeFilters cannot both be given.")
    tags, old = call.params.pop("Tags", []), _streams(call).get(own, {})
    if not old:
        call.backend(CloudWatchBackend).tagger.tag_resource(own, tags)
    kept = {"CreationDate": old.get("CreationDate", now), "State": "running"}
    _streams(call)[own] = call.params | kept | {"Arn": own, "LastUpdateDate": now}
    return {"Arn": own}


@hooks.instead("cloudwatch", "GetMetricStream")
def _get(call: Call) -> Json:
    if not (stream := _streams(call).get(_arn(call, call.params["Name"]))):
        raise AwsError("ResourceNotFoundException", f"Metric stream {call.params['Name']} not found.", 404)
    return deepcopy(stream)


@hooks.instead("cloudwatch", "ListMetricStreams")
def _list(call: Call) -> Json:
    return {"Entries": [{name: each[name] for name in _LISTED} for each in _streams(call).values()]}


@hooks.instead("cloudwatch", "DeleteMetricStream")
def _delete(call: Call) -> None:
    _streams(call).pop(own := _arn(call, call.params["Name"]), None)
    call.backend(CloudWatchBackend).tagger.delete_all_tags_for_resource(own)


@hooks.instead("cloudwatch", "TagResource")
def _tag(call: Call) -> Json:
    """moto tags only alarms."""
    if call.params["ResourceARN"] not in _streams(call):
        return ask_moto(call)
    call.backend(CloudWatchBackend).tagger.tag_resource(call.params["ResourceARN"], call.params["Tags"])
    return {}
