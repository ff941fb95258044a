"""The Data Catalog, the schema registry, and the jobs, crawlers and triggers that are stored but never run."""

from typing import Any

from moto.core.utils import camelcase_to_underscores, utcnow
from moto.glue.models import FakeConnection, GlueBackend
from moto.glue.utils import Action, Predicate

from cloudenv.aws.account import Call
from cloudenv.aws.catalog import find_operation
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import one_or_many, without_none
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.models import Json

hooks = Hooks()

# What moto drops or assumes of a job, with AWS's defaults.
_OF_A_JOB = {
    "JobMode": "SCRIPT",
    "JobRunQueuingEnabled": False,
    "MaintenanceWindow": None,
    "ExecutionClass": None,
}


def _required(records: Json, name: str) -> Any:
    if name not in records:
        raise AwsError("EntityNotFoundException", f"{name} was not found.")
    return records[name]


@hooks.before("glue", "PutSchemaVersionMetadata")
def _require_a_pair(call: Call) -> None:
    if not call.params["MetadataKeyValue"].keys() >= {"MetadataKey", "MetadataValue"}:
        raise AwsError("InvalidInputException", "MetadataKeyValue needs a MetadataKey and a MetadataValue.")


@hooks.instead("glue", "CreateJob")
def _create_job(call: Call) -> Json:
    result = ask_moto(call)
    kept = {name: call.params.get(name, usual) for name, usual in _OF_A_JOB.items()}
    call.backend(GlueBackend).jobs[result["Name"]].extras = without_none(kept)
    return result


@hooks.after("glue", "GetJob", "GetJobs", "BatchGetJobs")
def _show_jobs_in_full(call: Call, result: Json) -> None:
    for job in one_or_many(result, "Job", "Jobs"):
        del job["ExecutionClass"]
        job |= call.backend(GlueBackend).jobs[job["Name"]].extras


@hooks.instead("glue", "UpdateJob")
def _update_job(call: Call) -> Json:
    """The whole definition is replaced."""
    jobs, name, definition = call.backend(GlueBackend).jobs, call.params["JobName"], call.params["JobUpdate"]
    old = _required(jobs, name)
    if not definition.keys() >= {"Role", "Command"}:
        raise AwsError("InvalidInputException", "A job needs a Role and a Command.")
    _create_job(
        call._replace(operation=find_operation("glue", "CreateJob"), params=definition | {"Name": name})
    )
    jobs[name].created_on, jobs[name].job_runs = old.created_on, old.job_runs
    return {"JobName": name}


@hooks.instead("glue", "UpdateCrawler")
def _update_crawler(call: Call) -> None:
    crawler = _required(call.backend(GlueBackend).crawlers, call.params["Name"])
    if crawler.status != "READY":
        raise AwsError("CrawlerRunningException", "A crawler cannot be updated while it runs.")
    vars(crawler).update({camelcase_to_underscores(name): each for name, each in call.params.items()})
    crawler.version, crawler.last_updated = crawler.version + 1, utcnow()


@hooks.instead("glue", "UpdateTrigger")
def _update_trigger(call: Call) -> Json:
    trigger = _required(call.backend(GlueBackend).triggers, call.params["Name"])
    given = call.params.pop("TriggerUpdate")
    for name in given.keys() & {"Description", "Schedule", "EventBatchingCondition"}:
        setattr(trigger, camelcase_to_underscores(name), given[name])
    if "Actions" in given:
        trigger.actions = list(map(Action, given["Actions"]))
    if given.get("Predicate"):
        trigger.predicate = Predicate(given["Predicate"])
    return ask_moto(call._replace(operation=find_operation("glue", "GetTrigger")))


@hooks.after("glue", "GetConnection", "GetConnections")
def _show_connections_in_full(call: Call, result: Json) -> None:
    for each in one_or_many(result, "Connection", "ConnectionList"):
        given = call.backend(GlueBackend).connections[each["Name"]].connection_input
        each |= {name: given[name][:] for name in ("ConnectionType", "MatchCriteria") if name in given}


@hooks.instead("glue", "UpdateConnection")
def _update_connection(call: Call) -> None:
    backend, name = call.backend(GlueBackend), call.params["Name"]
    old = _required(backend.connections, name)
    new = FakeConnection(backend, old.catalog_id, call.params["ConnectionInput"] | {"Name": name}, {})
    backend.connections[name], new.created_time = new, old.created_time


@hooks.instead("glue", "DeleteConnection")
def _delete_connection(call: Call) -> None:
    backend, name = call.backend(GlueBackend), call.params["ConnectionName"]
    backend.tagger.delete_all_tags_for_resource(_required(backend.connections, name).arn)
    del backend.connections[name]
