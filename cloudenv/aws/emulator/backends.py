"""One episode's moto backends. Each stays pickled until it is first used, so a copy costs almost nothing."""

import copyreg
import io
import pickle
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cryptography.hazmat.bindings._rust import openssl
from cryptography.hazmat.primitives import serialization
from cryptography.x509 import Certificate, load_der_x509_certificate

from cloudenv.aws import services
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.world import World, current


class Key(NamedTuple):
    """Names a backend: moto's class for it, or one of our own for state that moto has no place for."""

    kind: type
    account: str
    region: str

    @property
    def package(self) -> str:
        return self.kind.__module__.split(".")[1]


class Backends:
    def __init__(self, stored: Mapping[Key, bytes]) -> None:
        self.stored = stored
        self.awake: dict[Key, Any] = {}
        self.used: dict[Key, None] = {}  # an ordered set, for whoever wants to know what a call touched

    def existing(self) -> list[Key]:
        return list({**self.stored, **self.awake})

    def __contains__(self, key: Key) -> bool:
        return key in self.awake or key in self.stored

    def __getitem__(self, key: Key) -> Any:
        self.used[key] = None
        if key not in self.awake:
            # Registered before it is filled, because backends refer to each other in circles.
            backend: Any = object.__new__(key.kind)
            self.awake[key] = backend
            try:
                if key in self.stored:
                    vars(backend).update(pickle.loads(self.stored[key]))
                else:
                    self._create(key, backend)
            except BaseException:
                del self.awake[key]
                raise
        return self.awake[key]

    def _create(self, key: Key, backend: Any) -> None:
        services.load_for(key.kind)
        ambient.cover_new_modules()
        # A new backend's ids (the default VPC's, say) must not depend on which call came first.
        world = World(self, ambient.world().now)
        world.reseed(f"{key.kind.__name__} {key.account} {key.region}")
        token = current.set(world)
        try:
            backend.__init__(key.region, key.account)
        finally:
            current.reset(token)

    def store(self) -> Mapping[Key, bytes]:
        """Pickles what is awake, and returns the whole state."""
        keys = {id(backend): key for key, backend in self.awake.items()}
        reducers = {**copyreg.dispatch_table, **_REDUCERS}
        for kind in (*dict.__subclasses__(), *defaultdict.__subclasses__()):
            if kind.__module__.startswith("moto."):
                reducers[kind] = _reduce_mapping
        for key in self.awake:
            reducers[key.kind] = lambda backend: (_backend, (keys[id(backend)],))
        self.stored = {
            **self.stored,
            **{key: _dump(vars(each), reducers) for key, each in self.awake.items()},
        }
        return self.stored


def _backend(key: Key) -> Any:
    return ambient.world().backends[key]


def _dump(state: Any, reducers: Mapping[type, Callable[[Any], Any]]) -> bytes:
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = reducers
    pickler.dump(state)
    return buffer.getvalue()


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


def _reduce_private_key(key: Any) -> Any:
    encoding = serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return _private_key, (key.private_bytes(*encoding),)


def _private_key(encoded: bytes) -> Any:
    # The key is our own, and checking an RSA key takes longer than a whole step.
    return serialization.load_der_private_key(encoded, None, unsafe_skip_rsa_key_validation=True)


def _certificate(encoded: bytes) -> Certificate:
    return load_der_x509_certificate(encoded)


_REDUCERS: dict[type, Callable[[Any], Any]] = {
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
    openssl.rsa.RSAPrivateKey: _reduce_private_key,
    openssl.ec.ECPrivateKey: _reduce_private_key,
    Certificate: lambda each: (_certificate, (each.public_bytes(serialization.Encoding.DER),)),
}
