"""Turns boto3's arguments straight into moto's parameters, instead of into a form or JSON and back."""

from collections.abc import Callable
from functools import cache
from typing import Any

from cloudenv.aws.emulator.fast import UnusualError

_Convert = Callable[[Any], Any]
_AS_THEY_ARE = {"string": str, "integer": int, "long": int, "boolean": bool, "blob": bytes}


@cache
def converter(shape: Any, is_form: bool, mapping: type) -> _Convert:
    """It raises UnusualError for a value that the wire would change: a form has no way to say "empty"."""
    kind = shape.type_name
    if kind == "structure" and not shape.is_document_type:
        place = {name: number for number, name in enumerate(shape.members)}

        def member(name: str, value: Any) -> Any:
            return converter(shape.members[name], is_form, mapping)(value)

        def convert(given: Any) -> Any:
            return mapping({name: member(name, given[name]) for name in sorted(given, key=place.__getitem__)})

        return _only(dict, convert, is_form)
    if kind == "list":
        item = converter(shape.member, is_form, mapping)
        return _only(list, lambda given: list(map(item, given)), is_form)
    if kind == "map":
        value = converter(shape.value, is_form, mapping)
        return _only(dict, lambda given: mapping({key: value(given[key]) for key in given}), is_form)
    plain = _AS_THEY_ARE.get(kind)

    def keep(given: Any) -> Any:
        if type(given) is not plain:
            raise UnusualError
        return given

    return keep


def _only(kind: type, convert: _Convert, is_form: bool) -> _Convert:
    def checked(given: Any) -> Any:
        if not isinstance(given, kind) or (is_form and not given):
            raise UnusualError
        return convert(given)

    return checked
