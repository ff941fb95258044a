"""Functions, and the APIs and state machines that invoke them."""

from dataclasses import replace
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from cloudenv.models import Json
from cloudenv.resources.resource import Resource, Tagged

LATEST = "$LATEST"


class MappingConfig(TypedDict):
    uuid: str
    qualifier: str  # the version or alias that it invokes, if any
    source: str
    enabled: bool
    batch_size: int
    starting_position: str | None
    max_retries: int | None
    filters: list[str]
    on_failure: str | None  # an ARN
    settings: Json


class QualifiedConfig(TypedDict):
    """What a version or an alias has for itself: all that publishing fixes, and its retries and destinations."""

    role: str
    handler: str | None
    runtime: str | None
    code_sha256: str
    timeout: int
    memory: int
    environment: dict[str, str]
    dead_letter: str | None
    retry_attempts: int
    on_failure: str | None
    settings: Json


class FunctionConfig(QualifiedConfig, Tagged):
    concurrency: int | None
    policy: Json | None
    mappings: list[MappingConfig]
    # For each published version, and each alias: its `version`, and the settings in which it now differs.
    # An alias with a second version also has `weighted`: that one's `share`, and the `config` in which it differs.
    versions: dict[str, Json]
    urls: dict[str, str]  # each one's kind of authentication, by qualifier


DEFAULT_ROUTE = "$default"  # the path of the route that takes what an HTTP API's others do not


class ApiMethodConfig(TypedDict):
    resource_id: str
    path: str
    method: str
    integration: str | None
    integration_id: NotRequired[str | None]  # in an HTTP API, whose routes can share one
    integration_method: str | None
    uri: str | None
    role: str | None
    drops_body: bool
    authorization: str
    api_key_required: bool


class StageConfig(TypedDict):
    """An API as it was when it was deployed, with the stage's own settings."""

    methods: list[ApiMethodConfig]
    policy: Json | None
    closed: bool  # to clients on the internet
    throttled: list[str]  # the methods that take no requests, as in "POST /"
    deploys_itself: NotRequired[bool]  # after each change, as an HTTP API's can


class RestApiConfig(Tagged):
    api_id: str
    root_id: str
    methods: list[ApiMethodConfig]  # as they are defined now
    policy: Json | None  # with the statements of any earlier one that a stage still serves
    stages: dict[str, StageConfig]
    settings: Json


class StateMachineConfig(Tagged):
    definition: Json
    role: str


Function = Resource[FunctionConfig, Literal["lambda"]]
RestApi = Resource[RestApiConfig, Literal["apigateway"]]
StateMachine = Resource[StateMachineConfig, Literal["stepfunctions"]]


def is_http(api: Resource) -> bool:
    """An HTTP API is kept in the same terms as a REST API."""
    return "::/apis/" in api.arn


def every_method(resource: Resource | None) -> list[ApiMethodConfig]:
    """An API's, as they are defined and as each stage serves them. Any other resource has none."""
    if resource is None or resource.kind != "apigateway":
        return []
    return [
        method
        for each in (resource.config, *resource.config["stages"].values())
        for method in each["methods"]
    ]


def unqualified(function_arn: str) -> str:
    return ":".join(function_arn.split(":")[:7])


def qualifier_in(function_arn: str) -> str:
    return "".join(function_arn.split(":")[7:])


def roles_run_under(function: Function) -> list[str]:
    published = (each["role"] for each in function.config["versions"].values() if "role" in each)
    return [function.config["role"], *published]


def as_invoked(function: Function, qualifier: str) -> Function:
    """The function with the ARN of one of its versions or aliases, and the settings that were published."""
    if not qualifier:
        return function
    config: Any = {**function.config, **function.config["versions"].get(qualifier, {})}
    return replace(function, arn=f"{function.arn}:{qualifier}", config=config)


def shares_of(invoked: Function) -> list[tuple[Function, float]]:
    """Each version that an invocation of it may run, with its chance. Only an alias with weights has two."""
    config: Any = dict(invoked.config) if "weighted" in invoked.config else None
    if config is None:
        return [(invoked, 1)]
    weighted = config.pop("weighted")
    both = (config, 1 - weighted["share"]), (config | weighted["config"], weighted["share"])
    return [(replace(invoked, config=each), share) for each, share in both if share]


def versions_behind(invoked: Function) -> list[Function]:
    return [version for version, _ in shares_of(invoked)]
