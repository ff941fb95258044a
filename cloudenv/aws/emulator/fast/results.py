"""Turns moto's objects straight into boto3's response, instead of into XML or JSON and back.

moto finds each field of an object by trying its aliases afresh. Here that is worked out once for each class
and shape. Anything out of the ordinary is left to the ordinary path.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from moto.core import serialize
from moto.core.responses import ActionResult
from moto.core.utils import get_value

from cloudenv.aws import catalog
from cloudenv.aws.emulator import fast
from cloudenv.aws.emulator.fast import UnusualError
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.patches import Patches
from cloudenv.models import Json

patches = Patches()

RESULT = "cloudenv.result"  # where a direct result is left, in the request's environ
TRIED = "is_result_unusual"  # set on a handler whose result could not be converted, so that it is tried once

_Transformers = Mapping[str, Callable[[Any], Any]]
_Convert = Callable[[Any, _Transformers], Any]
_Path = tuple[str, ...]
_XML = (serialize.EC2Serializer, serialize.QuerySerializer, serialize.S3Serializer)
_SERIALIZERS = (*_XML, serialize.JSONSerializer, serialize.RestJSONSerializer)
_LONGEST_TRANSFORMER_PATH = 8
_CHANGED_BY_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_ABSENT: Any = object()


class _Field(NamedTuple):
    member: str
    names: tuple[str, ...]  # what moto may have called it, in the order in which they are tried
    look_up: Callable[..., Any]
    transformer: str | None
    convert: _Convert


@patches.override(ActionResult, "execute_result")
def _execute(original: Any, self: Any, context: Any) -> Any:
    """moto would write the result as XML or JSON, only for botocore to parse it again."""
    operation, handler = context.operation_model, context.response
    if TRIED in vars(handler):
        return original(self, context)
    try:
        result = convert(operation, context.serializer_class, self.result, handler)
    except Exception:  # the ordinary path then raises whatever it raises
        return original(self, context)
    handler.normalized_request.environ[RESULT] = result
    return operation.http.get("responseCode", 200), {}, ""


def convert(operation: Any, serializer: type, result: Any, handler: Any) -> Json:
    if not fast.enabled.get() or serializer not in _SERIALIZERS or isinstance(result, Exception):
        raise UnusualError
    transformers = handler.RESPONSE_KEY_PATH_TO_TRANSFORMER
    return _converter(operation, serializer, tuple(transformers))(result, transformers) or {}


@lru_cache(maxsize=4096)
def _converter(operation: Any, serializer: Any, transformed: tuple[str, ...]) -> _Convert:
    shape = operation.output_shape
    if shape is None:
        return lambda *_: None
    # boto3 reads a bucket's location from the raw XML.
    if (
        operation.has_event_stream_output
        or "payload" in shape.serialization
        or operation.name == "GetBucketLocation"
    ):
        return _unusual
    return _Compiler(operation, serializer, transformed).structure(shape, (operation.name, shape.name))


def _unusual(*_: Any) -> Any:
    raise UnusualError


def _present(fields: list[_Field], kind: type, keys: tuple[str, ...]) -> list[_Field]:
    """Without the names that an object of that class, with those keys, cannot have. That is most of them."""
    if kind is not dict and any(hasattr(kind, each) for each in ("__getitem__", "__getattr__")):
        return fields
    has = {*keys, *(() if kind is dict else dir(kind))}
    narrowed = (
        each._replace(names=tuple(name for name in each.names if name.partition(".")[0] in has))
        for each in fields
    )
    return [each for each in narrowed if each.names or each.transformer]


class _Compiler:
    """Makes a function for each shape. `path` is what moto matches a response class's transformers against."""

    def __init__(self, operation: Any, serializer: Any, transformed: tuple[str, ...]) -> None:
        self._is_xml = serializer in _XML
        self._times = serialize.TimestampSerializer(serializer.DEFAULT_TIMESTAMP_FORMAT)
        self._botocore = catalog.service_model(operation.service_model.service_name)
        self._transformed = transformed
        self._structures: dict[tuple[str, _Path], _Convert] = {}

    def any(self, shape: Any, path: _Path) -> _Convert:
        if shape.serialization.keys() & {"location", "xmlAttribute", "xmlNamespace"}:
            return _unusual
        match shape.type_name:
            case "structure":
                return self.structure(shape, path)
            case "list":
                return self._list(shape, path)
            case "map":
                return self._map(shape, path)
            case "timestamp":
                return lambda value, _: self._time(value, shape)
            case "integer" | "long":
                return lambda value, _: int(value)
            case "float" | "double":
                return lambda value, _: float(value)
            case "blob":
                return _blob
            case "boolean":
                return _xml_boolean if self._is_xml else _json_boolean
        return _xml_string if self._is_xml else _json_string

    def structure(self, shape: Any, path: _Path) -> _Convert:
        if shape.is_document_type or shape.is_tagged_union:
            return _unusual
        # Only the end of a path matters, which is what lets a recursive shape have one function.
        path = path[-_LONGEST_TRANSFORMER_PATH:] if self._transformed else ()
        if (shape.name, path) in self._structures:
            return self._structures[shape.name, path]
        fields_by_class: dict[type, list[_Field]] = {}
        work = len(shape.members) + 3

        @lru_cache(maxsize=32)
        def fields_in(kind: type, keys: tuple[str, ...]) -> list[_Field]:
            return _present(fields_by_class[kind], kind, keys)

        def convert(value: Any, transformers: _Transformers) -> Any:
            if value is None:
                return None
            charge(work)
            kind: Any = type(value)
            if kind not in fields_by_class:
                fields_by_class[kind] = list(self._fields(shape, path, value))
            result = {}
            keys = tuple(value if kind is dict else getattr(value, "__dict__", ()))
            for member, names, look_up, transformer, convert_member in fields_in(kind, keys):
                for name in names:
                    if (found := look_up(value, name, _ABSENT)) is not _ABSENT:
                        break
                else:
                    found = None
                if transformer:
                    found = transformers[transformer](found)
                if found is not None and (found := convert_member(found, transformers)) is not _ABSENT:
                    result[member] = found
            return result

        self._structures[shape.name, path] = convert
        return convert

    def _fields(self, shape: Any, path: _Path, example: Any) -> Iterator[_Field]:
        kind = type(example)
        plain = dict.get if kind is dict else get_value if hasattr(kind, "__getitem__") else getattr
        known = self._botocore.shape_for(shape.name).members  # moto's models have a few of their own
        for member, member_shape in shape.members.items():
            if member in known:
                member_shape.parent = shape
                context = serialize.AttributePickerContext(example, member, member_shape)
                names = tuple(dict.fromkeys(serialize.XFormedAttributePicker().get_possible_keys(context)))
                whole_path = ".".join((*path, member))
                transformer = next((each for each in self._transformed if whole_path.endswith(each)), None)
                convert = self.any(member_shape, (*path, member))
                look_up = get_value if any("." in name for name in names) else plain
                yield _Field(member, names, look_up, transformer, convert)

    def _list(self, shape: Any, path: _Path) -> _Convert:
        convert_item = self.any(shape.member, (*path, shape.member.name))
        empty = _ABSENT if self._is_xml and shape.is_flattened else None

        def convert(items: Any, transformers: _Transformers) -> Any:
            if hasattr(items, "__next__"):  # what is read here would be lost to the ordinary path
                raise UnusualError
            result = [convert_item(item, transformers) for item in items]
            charge(len(result))
            if self._is_xml:
                result = [item for item in result if item is not None and item != {}]
            return result or empty or []

        return convert

    def _map(self, shape: Any, path: _Path) -> _Convert:
        convert_value = self.any(shape.value, (*path, "value"))

        def convert(mapping: Any, transformers: _Transformers) -> Any:
            charge(len(mapping))
            if shape.is_flattened and self._is_xml:
                raise UnusualError
            result = {}
            for key, value in mapping.items():
                if type(key) is not str or (value is None and not self._is_xml):
                    raise UnusualError
                if value is not None:
                    result[_xml_string(key, {}) if self._is_xml else key] = convert_value(value, transformers)
            return result

        return convert

    def _time(self, value: Any, shape: Any) -> datetime:
        """Through moto's own formatting, which may drop a fraction of a second."""
        if isinstance(value, str) and value.endswith("Z"):
            value = datetime.fromisoformat(value)  # which moto would read with dateutil, slowly
        written: dict[str, Any] = {}
        self._times.serialize(written, value, shape, "time")
        if isinstance(written["time"], str):
            return datetime.fromisoformat(written["time"])
        return datetime.fromtimestamp(written["time"], UTC)


def _xml_string(value: Any, _: _Transformers) -> str:
    text = str(value)
    if len(text) > 200:
        charge(len(text) // 25)
    if not text.isprintable() and _CHANGED_BY_XML.search(text):
        raise UnusualError
    return text


def _json_string(value: Any, _: _Transformers) -> str:
    if type(value) is str:
        if len(value) > 200:
            charge(len(value) // 25)
        return value
    if isinstance(value, Enum) or value in (None, {}, []):
        raise UnusualError
    return str(value)


def _xml_boolean(value: Any, _: _Transformers) -> bool:
    return value is True or str(value).lower() == "true"


def _json_boolean(value: Any, _: _Transformers) -> bool:
    if not isinstance(value, bool):
        raise UnusualError
    return value


def _blob(value: Any, _: _Transformers) -> bytes:
    charge(len(value) // 25)
    return value.encode() if isinstance(value, str) else bytes(value)
