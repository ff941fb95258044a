"""Points each piece of moto's process-wide state at the current episode."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from botocore import awsrequest, handlers, parsers
from moto.core import responses, utils
from moto.core.authorization import ActionAuthenticatorMixin
from moto.core.base_backend import BackendDict
from moto.core.common_models import BaseModel
from moto.iam import models as iam_models
from moto.moto_api._internal import mock_random
from moto.utilities.paginator import Paginator

from cloudenv.aws import catalog
from cloudenv.aws.emulator import ambient, state_size
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.emulator.world import Key

patches = Patches()


class _Regions(Mapping[str, Any]):
    """What `backends[account]` gives during an episode."""

    def __init__(self, backend_dict: Any, account: str) -> None:
        self._kind, self._account = backend_dict.backend, account
        self.regions = _regions_of(backend_dict)

    def __getitem__(self, region: str) -> Any:
        if region not in self:
            raise KeyError(region)
        return ambient.world().backends[
            Key(self._kind, self._account, "aws" if region == "global" else region)
        ]

    def __contains__(self, region: object) -> bool:
        return region in self.regions or region == "global"

    def __iter__(self) -> Iterator[str]:
        keys = ambient.world().backends.existing()
        return iter([key.region for key in keys if key.kind is self._kind and key.account == self._account])

    def __len__(self) -> int:
        return sum(1 for _ in self)


@cache
def _regions_of(backend_dict: Any) -> tuple[str, ...]:
    own = catalog.regions() if backend_dict._use_boto3_regions else ()
    return *own, *(backend_dict._additional_regions or ())


def _accounts(backend_dict: Any) -> dict[str, _Regions]:
    keys = ambient.world().backends.existing()
    return {
        key.account: _Regions(backend_dict, key.account) for key in keys if key.kind is backend_dict.backend
    }


def _on_accounts(method: str) -> Callable[..., Any]:
    return lambda _, self, *args: getattr(_accounts(self), method)(*args)


_PER_EPISODE = "moto has one table of backends for the process, and each episode needs its own."
patches.override(BackendDict, "__getitem__", reason=_PER_EPISODE)(
    lambda _, self, account: _Regions(self, account)
)
for _name in ("__contains__", "__iter__", "__len__", "items", "keys", "values"):
    patches.override(BackendDict, _name, reason=_PER_EPISODE)(_on_accounts(_name))

_SEEDED = "Ids must come from the episode's generator. Every other method of a Random draws on these two."
patches.override(type(mock_random), "random", reason=_SEEDED)(lambda *_: ambient.draw().random())
patches.override(type(mock_random), "getrandbits", reason=_SEEDED)(
    lambda _, self, bits: ambient.draw(bits).getrandbits(bits)
)


@patches.override(type(mock_random), "choice")
def _choice(_: Any, self: Any, among: Any) -> Any:
    """The same draws, without a switch for each. An id is made of dozens."""
    return ambient.draw().choice(among)


@patches.override(Paginator, "_calculate_parameter_checksum")
def _stable_checksum(_: Any, self: Any) -> int:
    """moto puts Python's hash() of the parameters, which changes with the process, in page tokens."""
    return zlib.crc32(ascii(_in_order(self._param_values_to_check)).encode())


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return sorted((key, _in_order(item)) for key, item in value.items()) or None
    if isinstance(value, list | tuple | set):
        return [_in_order(item) for item in value] or None
    return value if value and isinstance(value, str | int | float) else None


patches.silence(
    ActionAuthenticatorMixin,
    "_authenticate_and_authorize_action",
    "_authenticate_and_authorize_normal_action",
    "_authenticate_and_authorize_s3_action",
    reason="Our own evaluator has already authorised the call, and moto's counts requests process-wide.",
)

_BY_PACKAGE = {catalog.moto_package(service): service for service in catalog.SERVICES}


@patches.override(utils, "service_name_from_moto_package_name")
def _service_of(_: Any, package: str) -> str:
    """moto's own look-up makes a boto3 Session, which would read the user's credentials file."""
    return _BY_PACKAGE.get(package, package)


@patches.override(responses.BaseResponse, "_include_in_response", "_exclude_from_response")
def for_this_response_only(original: Any, self: Any, path: str) -> None:
    """moto would change a table of the class's, and so every later response in the process."""
    self.RESPONSE_KEY_PATH_TO_TRANSFORMER = dict(self.RESPONSE_KEY_PATH_TO_TRANSFORMER)
    original(self, path)


patches.silence(
    iam_models,
    "mark_account_as_visited",
    reason="moto notes every request in its IAM backend, by access key; no call of ours carries a real one.",
)


@patches.override(BaseModel, "__new__")
def _untracked(_: Any, cls: type, /, *args: Any, **kwargs: Any) -> Any:
    """moto lists every model object for ever, which would keep each finished episode alive."""
    state_size.note_new(cls, ambient.world().meter)
    return object.__new__(cls)


for _logger in (parsers.LOG, handlers.logger, awsrequest.logger):
    patches.silence(_logger, "handle", reason="What happens during a call stays out of the host's logs.")
