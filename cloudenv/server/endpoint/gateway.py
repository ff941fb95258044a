"""One episode's endpoint: a request is a step."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import inf
from urllib.parse import urlsplit

from cloudenv import actions, provider_reads
from cloudenv.aws import catalog, wire
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.wire import Envelope, HttpRequest, HttpResponse
from cloudenv.episode import Episode
from cloudenv.models import Json
from cloudenv.server.endpoint.addresses import Addresses, AddressForm
from cloudenv.server.endpoint.keys import Keys, Register
from cloudenv.server.endpoint.message_sums import with_the_clients_sums
from cloudenv.server.endpoint.translation import Translation

NOTICE_HEADER = "x-cloudenv-notice"
_REMEMBERED_ERRORS = 64
# The CLI keeps longer-lived credentials in ~/.aws/cli/cache, and would offer them to the next episode.
_CLI_LIFETIME = 900


class Gateway:
    """Not for two threads at once. `report` gives the agent's reasoning, which has no place on the wire.

    `warn` is given each notice once, since few clients show a response's headers. With
    `spares_provider_reads`, the reads of Terraform's provider use up no steps.
    """

    def __init__(
        self,
        episode: Episode,
        url: str,
        register: Register = lambda draw: draw(),
        report: Callable[[], str] = str,
        warn: Callable[[str], None] = lambda notice: None,
        spares_provider_reads: bool = False,
    ) -> None:
        self._spares_provider_reads = spares_provider_reads
        self._episode = episode
        self._report = report
        self._warn = warn
        self._warned: set[str] = set()
        self._keys = Keys(episode, register)
        self._addresses = Addresses(url)
        self._translation = Translation(self._addresses)
        self._hosts = {"localhost", urlsplit(url).hostname}
        self._errors: dict[tuple[str, str], HttpResponse] = {}
        self.variables = {
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": self._keys.root,
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(20),
            "AWS_REGION": DEFAULT_REGION,
            "AWS_DEFAULT_REGION": DEFAULT_REGION,
            # Or Step Functions' synchronous calls would go to the host sync-127.0.0.1.
            "AWS_DISABLE_HOST_PREFIX_INJECTION": "true",
            "AWS_MAX_ATTEMPTS": "1",
        }

    def answer(self, request: HttpRequest, envelope: Envelope) -> HttpResponse:
        """SDKs retry some codes whatever their status. A retry gets the first answer, and costs no step."""
        invocation = request.headers.get("amz-sdk-invocation-id", "")[:100]
        attempt = envelope.access_key or "", invocation
        if attempt in self._errors:
            return self._errors[attempt]
        try:
            return self._call(self._in_path_style(request, envelope), envelope)
        except AwsError as error:
            response = wire.error_response(envelope, error.code, *self._translation.error(error))
        if invocation:
            self._errors[attempt] = response
            if len(self._errors) > _REMEMBERED_ERRORS:
                del self._errors[next(iter(self._errors))]
        return response

    def _in_path_style(self, request: HttpRequest, envelope: Envelope) -> HttpRequest:
        """Moves a bucket's name from the host, as in BUCKET.localhost, to the path."""
        host = request.headers.get("host", "").partition(":")[0]
        if envelope.service != "s3" or host in self._hosts:
            return request
        for own in self._hosts:
            if host.endswith(f".{own}"):
                return replace(request, path=f"/{host.removesuffix(f'.{own}')}{request.path}")
        return request

    def _call(self, request: HttpRequest, envelope: Envelope) -> HttpResponse:
        principal_arn = self._keys.principal_arn(envelope.access_key) if envelope.access_key else None
        action, sent = self._action(request, envelope)
        if envelope.access_key is None and not _needs_no_signature(action):
            raise AwsError("MissingAuthenticationToken", "Sign the request with the episode's access key.")
        if principal_arn:
            action = {**action, "principal_arn": principal_arn}
        result = self.step(action, provider_read=self._is_spared(request, action))
        operation = catalog.find_operation(action["service"], action["operation"])
        self._translation.remember(operation, sent)
        # Terraform imports only a queue whose URL is spelt like AWS's, and never follows one.
        usual = AddressForm.DEAD if _is_from_a_provider(request) else AddressForm.LIVE
        result = with_the_clients_sums(operation, sent, self._translation.outward(operation, result, usual))
        if operation.service in ("iam", "sts"):
            by_cli = request.headers.get("user-agent", "").startswith("aws-cli/")
            result = self._keys.outward(result, _CLI_LIFETIME if by_cli else inf)
        return self._with_notices(wire.result_response(request, envelope.protocol, operation, result))

    def _with_notices(self, response: HttpResponse) -> HttpResponse:
        outcome = self._episode.observation.operation_result
        if outcome and outcome.notices:
            response.headers[NOTICE_HEADER] = " ".join(outcome.notices)
            for notice in outcome.notices:
                self.warn_once(notice)
        return response

    def warn_once(self, notice: str) -> None:
        if notice not in self._warned:
            self._warned.add(notice)
            self._warn(notice)

    def _is_spared(self, request: HttpRequest, action: Json) -> bool:
        episode = self._episode
        has_steps_to_spare = (
            self._spares_provider_reads and episode.observation.max_steps and not episode.done
        )
        if not (has_steps_to_spare and _is_from_a_provider(request) and provider_reads.is_one(action)):
            return False
        if episode.provider_reads >= provider_reads.LIMIT:
            cause = (
                f"Terraform's provider has made the {provider_reads.LIMIT:,} reads that an episode allows it."
            )
            self.warn_once(cause)
            raise AwsError("TooManyProviderReads", f"{cause} Other clients can use the steps that are left.")
        return True

    def _action(self, request: HttpRequest, envelope: Envelope) -> tuple[Json, Json]:
        """The action, and its payload as the client sent it."""
        sent: Json = {}
        if catalog.squash(envelope.service) == "internal":
            return actions.refusal("The endpoint serves AWS's services only."), sent
        try:
            with wire.parsing():
                name, labels = wire.route(request, envelope)
                action: Json = {"service": envelope.service, "operation": name[:200]}
                with suppress(AwsError):  # The episode says what it does not know.
                    operation = catalog.find_operation(envelope.service, name)
                    sent = wire.payload_of(request, envelope.protocol, operation, labels)
                    action["payload"] = self._keys.inward(self._translation.inward(operation, sent))
        except wire.MalformedRequest as error:
            return actions.refusal(str(error)), sent
        return action if envelope.region == DEFAULT_REGION else {**action, "region": envelope.region}, sent

    def step(self, action: Json, *, provider_read: bool = False) -> Json:
        seen = self._episode.observation
        if self._episode.done:
            why = "reached its step limit" if seen.step_count == seen.max_steps else "ended"
            raise AwsError("EpisodeDone", f"The episode has {why}, after {seen.step_count} steps.")
        # No step will be left to submit the report with.
        is_the_last = seen.step_count + 1 == seen.max_steps and not provider_read
        if is_the_last and "service" in action and (report := self._report()):
            action = {**action, "reasoning": self._addresses.inward(report)}
        outcome = self._episode.step(action, provider_read=provider_read).operation_result
        assert outcome is not None
        if outcome.error:
            raise AwsError(outcome.error.code, outcome.error.message, **outcome.error.details)
        return outcome.result or {}


def _is_from_a_provider(request: HttpRequest) -> bool:
    return "terraform-provider-aws/" in request.headers.get("user-agent", "")


def _needs_no_signature(action: Json) -> bool:
    if "payload" not in action:
        return False
    return bool(catalog.find_operation(action["service"], action["operation"]).model.auth_type == "none")
