"""Pickles moto's state, which holds locks, keys, lambdas, odd dicts and long chains of references."""

import copyreg
import io
import pickle
import threading
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import FunctionType, NoneType
from typing import Any, NamedTuple

from cryptography import x509
from cryptography.hazmat.bindings import _rust
from cryptography.hazmat.primitives import serialization

Reducers = Mapping[type, Callable[[Any], Any]]
_DER = serialization.Encoding.DER
_BUILT_IN = {NoneType, bool, int, float, str, bytes, bytearray, tuple, list, dict, set, frozenset}
_classes: dict[tuple[str, str], Any] = {}  # importing each again takes longer than the rest of unpickling


class Shared(tuple[Any, ...]):
    """Of things that never change. A copy of the state refers to it, and so costs the same however long it is."""

    __slots__ = ()


class Pickled(bytes):
    """A backend's state, and what it shares with its copies."""

    shared: Sequence[Any] = ()
    count_when_awake: tuple[int, int] | None = None  # its resources and bytes, once someone has counted


def all_reducers() -> dict[type, Callable[[Any], Any]]:
    found = {**copyreg.dispatch_table, **_REDUCERS}
    for kind in (*dict.__subclasses__(), *defaultdict.__subclasses__()):
        if kind.__module__.startswith("moto."):
            found[kind] = _reduce_mapping
    return found


def dumps(state: dict[str, Any], reducers: Reducers) -> Pickled:
    try:
        return _dump(pickle.Pickler, state, reducers)
    except Exception:  # too deep (500 queues, each the dead-letter queue of the one before), or unpicklable
        return _dump(_CarefulPickler, state, reducers)


def loads(pickled: Pickled) -> dict[str, Any]:
    stream = io.BytesIO(pickled)
    unpickler = _Unpickler(stream)
    unpickler.shared = pickled.shared
    state: dict[str, Any] = unpickler.load()
    while stream.tell() < len(pickled):
        hollow, attributes = unpickler.load()
        vars(hollow).update(attributes)
    return state


def _dump(kind: type[pickle.Pickler], state: Any, reducers: Reducers) -> Pickled:
    buffer = io.BytesIO()
    pickler = kind(buffer, pickle.HIGHEST_PROTOCOL)
    shared: list[Any] = []
    pickler.dispatch_table = {**reducers, Shared: partial(_share, shared)}
    if isinstance(pickler, _CarefulPickler):
        pickler.shared = shared
    pickler.dump(state)
    pickled = Pickled(buffer.getbuffer())
    if shared:
        pickled.shared = shared
    return pickled


def is_same(one: Pickled, other: Pickled | None) -> bool:
    return other is not None and one == other and one.shared == other.shared


def _share(shared: list[Any], value: Shared) -> Any:
    shared.append(value)
    return _shared_at, (len(shared) - 1,)


def _shared_at(place: int) -> Any:
    raise pickle.UnpicklingError("only `loads` has what a pickle shares")


class _Unpickler(pickle.Unpickler):
    shared: Sequence[Any]

    def persistent_load(self, place: int) -> Any:
        return self.shared[place]

    def find_class(self, module: str, name: str) -> Any:
        if name == _shared_at.__name__:
            return self.shared.__getitem__
        if (module, name) not in _classes:
            _classes[module, name] = super().find_class(module, name)
        return _classes[module, name]


class _CarefulPickler(pickle.Pickler):
    """Slower, but never deep: moto's objects are written hollow, and their attributes afterwards.

    What cannot be pickled at all, such as a lambda or an open file, is shared between the copies instead.
    """

    shared: list[Any]

    def persistent_id(self, value: Any) -> int | None:
        if type(value) in _BUILT_IN or type(value) in self.dispatch_table:
            return None
        try:
            if isinstance(value, type | FunctionType):
                pickle.dumps(value)
            else:
                value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        except Exception:
            self.shared.append(value)
            return len(self.shared) - 1
        return None

    def dump(self, state: Any) -> None:
        self._hollow: deque[Any] = deque()
        super().dump(state)
        while self._hollow:
            each = self._hollow.popleft()
            super().dump((each, vars(each)))

    def reducer_override(self, value: Any) -> Any:
        kind: Any = type(value)
        ordinary = all(getattr(kind, name) is getattr(object, name) for name in ("__getstate__", "__hash__"))
        is_model = hasattr(kind, "instances_tracked") and kind not in self.dispatch_table
        if not (ordinary and is_model):
            return NotImplemented
        self._hollow.append(value)
        return _empty_object, (kind,)


def _empty_object(kind: type) -> Any:
    return object.__new__(kind)


def _reduce_defaultdict(mapping: defaultdict[Any, Any]) -> Any:
    factory: Any = mapping.default_factory
    if factory and getattr(factory, "__name__", "") == "<lambda>":
        factory = _Copies(pickle.dumps(factory()))
    return defaultdict, (factory,), None, None, iter(mapping.items())


def _reduce_mapping(mapping: dict[Any, Any]) -> Any:
    """moto's own kinds of dict redefine getting and setting items, so pickle must go around them."""
    state = list(dict.items(mapping)), vars(mapping), getattr(mapping, "default_factory", None)
    return _empty_mapping, (type(mapping),), state, None, None, _fill_mapping


def _empty_mapping(kind: type[dict[Any, Any]]) -> dict[Any, Any]:
    return dict.__new__(kind)


def _fill_mapping(mapping: Any, state: Any) -> None:
    items, attributes, default_factory = state
    dict.update(mapping, items)
    vars(mapping).update(attributes)
    if default_factory:
        mapping.default_factory = default_factory


class _Copies(NamedTuple):
    """Stands in for a lambda that makes a default value, since a lambda cannot be pickled."""

    pickled: bytes

    def __call__(self) -> Any:
        return pickle.loads(self.pickled)


def _lock() -> Any:
    return threading.Lock()


def _reduce_key(key: Any) -> Any:
    plain = serialization.NoEncryption()
    return _load_key, (key.private_bytes(_DER, serialization.PrivateFormat.PKCS8, plain),)


def _load_key(der: bytes) -> Any:
    return serialization.load_der_private_key(der, None, unsafe_skip_rsa_key_validation=True)


def _load_certificate(der: bytes) -> x509.Certificate:
    return x509.load_der_x509_certificate(der)


_REDUCERS: Reducers = {
    type(threading.Lock()): lambda _: (_lock, ()),
    type(threading.RLock()): lambda _: (threading.RLock, ()),
    threading.Condition: lambda _: (threading.Condition, ()),
    weakref.WeakValueDictionary: lambda values: (
        weakref.WeakValueDictionary,
        (),
        None,
        None,
        iter(values.items()),
    ),
    defaultdict: _reduce_defaultdict,
    _rust.openssl.rsa.RSAPrivateKey: _reduce_key,
    _rust.openssl.ec.ECPrivateKey: _reduce_key,
    _rust.openssl.ed25519.Ed25519PrivateKey: _reduce_key,
    _rust.x509.Certificate: lambda each: (_load_certificate, (each.public_bytes(_DER),)),
}
