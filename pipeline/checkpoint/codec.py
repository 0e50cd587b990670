"""Object graphs as JSON and raw arrays, so that rules and measurements need no saving code of their own.

Unlike pickle, loading calls nothing that the data names: objects are made empty and given their
attributes, and only of the classes in `names.py`. Shared references and cycles survive. Sets keep their
members but not their order.
"""

import json
import zlib
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from datetime import datetime, timedelta
from enum import Enum
from fractions import Fraction
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from pipeline.checkpoint.names import find, name_of, slots_of
from sinks.checkpoint import CheckpointError


def _done(result: Any) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(result)
    return future


_ATOMS = frozenset({type(None), bool, int, float, str})
_MAPPINGS: dict[str, Any] = {kind.__name__: kind for kind in (dict, Counter, OrderedDict, defaultdict)}
_VALUES: dict[type, tuple[Callable[[Any], Iterable[Any]], Callable[..., Any]]] = {
    tuple: (iter, lambda *parts: parts),
    frozenset: (iter, lambda *parts: frozenset(parts)),
    slice: (lambda value: (value.start, value.stop, value.step), slice),
    range: (lambda value: (value.start, value.stop, value.step), range),
    datetime: (lambda value: (value.isoformat(),), datetime.fromisoformat),
    timedelta: (lambda value: (value.days, value.seconds, value.microseconds), timedelta),
    Fraction: (lambda value: (value.numerator, value.denominator), Fraction),
    Future: (lambda value: (value.result(),), _done),
    MethodType: (lambda value: (value.__func__, value.__self__), MethodType),
}
"""Immutable types: how to take each apart, and how to put it together."""
_MAKERS = {kind.__name__: make for kind, (_, make) in _VALUES.items()}
_LARGE_BYTES = 16_000
_SAMPLE_BYTES = 4000


def encode(value: Any, outside: Sequence[object] = ()) -> bytes:
    """Raises `CheckpointError` for anything that is not plain data, such as a file or a user's own class.

    Objects in `outside` are only referred to. `decode` is given their counterparts.
    """
    encoder = _Encoder(outside)
    try:
        tree = json.dumps(encoder.node(value), separators=(",", ":"), check_circular=False)
    except RecursionError:
        raise CheckpointError("its state is nested too deeply") from None
    return b"".join([tree.encode(), b"\n", *encoder.buffers])


def decode(data: bytes, outside: Sequence[object] = ()) -> Any:
    try:
        tree, _, buffers = data.partition(b"\n")
        return _Decoder(buffers, outside).value(json.loads(tree))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, zlib.error) as error:
        raise CheckpointError("it is damaged") from error


class _Encoder:
    """A node is an atom, or a list that starts with a tag. Mutable objects are numbered as they are met."""

    def __init__(self, outside: Sequence[object]) -> None:
        self.buffers: list[bytes] = []
        self._length = 0
        self._numbers = {id(value): number for number, value in enumerate(outside)}
        self._met = list(outside)
        """Kept alive, so that no id is used twice."""

    def node(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind in _ATOMS:
            return value
        if kind in _VALUES:
            return [kind.__name__, *self._nodes(_VALUES[kind][0](value))]
        if kind is bytes:
            return ["bytes", *self._buffer(value)]
        if isinstance(value, np.generic):
            return ["scalar", _dtype(value), value.tobytes().hex()]
        if isinstance(value, type | FunctionType):
            return ["name", name_of(value)]
        if isinstance(value, Enum):
            return ["enum", name_of(kind), value.name]
        if isinstance(value, tuple):
            return ["fields", name_of(kind), *self._nodes(value)]
        if id(value) in self._numbers:
            return ["again", self._numbers[id(value)]]
        self._numbers[id(value)] = len(self._met)
        self._met.append(value)
        return self._mutable(value, kind)

    def _mutable(self, value: Any, kind: type) -> list[Any]:
        if kind in (list, set):
            return [kind.__name__, *self._nodes(value)]
        if kind is deque:
            return ["deque", value.maxlen, *self._nodes(value)]
        if _MAPPINGS.get(kind.__name__) is kind:
            factory = self.node(value.default_factory) if kind is defaultdict else None
            return [kind.__name__, factory, self._nodes(value), self._nodes(value.values())]
        if kind is np.ndarray:
            return self._array(value)
        name = name_of(kind)
        if isinstance(value, list | dict | set | deque | int | float | str | np.ndarray):
            raise CheckpointError(f"{name} extends a built-in type")
        attributes = {slot: getattr(value, slot) for slot in slots_of(kind) if hasattr(value, slot)}
        attributes |= getattr(value, "__dict__", {})
        return ["object", name, list(attributes), self._nodes(attributes.values())]

    def _nodes(self, values: Iterable[Any]) -> list[Any]:
        return [value if type(value) in _ATOMS else self.node(value) for value in values]

    def _array(self, array: np.ndarray) -> list[Any]:
        base, dtype = array.base, _dtype(array)
        # A view stays one, since writing to it must still change its base.
        if type(base) is np.ndarray and base.flags.forc and array.size:
            offset = array.__array_interface__["data"][0] - base.__array_interface__["data"][0]
            return ["view", dtype, array.shape, self.node(base), offset, array.strides]
        order: Any = "F" if array.flags.fnc else "C"
        return ["array", dtype, array.shape, order, *self._buffer(array.tobytes(order))]

    def _buffer(self, data: bytes) -> tuple[int, int, bool]:
        # Masks and maps compress well and quickly. Pictures do neither.
        sample = memoryview(data)[len(data) // 2 :][:_SAMPLE_BYTES] if len(data) > _LARGE_BYTES else b""
        if packed := bool(sample) and len(zlib.compress(sample, 1)) < _SAMPLE_BYTES / 3:
            data = zlib.compress(data, 1)
        self.buffers.append(data)
        self._length += len(data)
        return self._length - len(data), self._length, packed


class _Decoder:
    def __init__(self, buffers: bytes, outside: Sequence[object]) -> None:
        self._buffers = buffers
        self._met: list[Any] = list(outside)

    def value(self, node: Any) -> Any:
        if type(node) is not list:
            return node
        tag, *parts = node
        if tag in _MAKERS:
            return _MAKERS[tag](*map(self.value, parts))
        match node:
            case ["again", number]:
                return self._met[number]
            case ["bytes", *place]:
                return self._buffer(*place)
            case ["scalar", dtype, digits]:
                return np.ndarray((), _checked(dtype), bytes.fromhex(digits))[()]
            case ["name", name]:
                return find(name)
            case ["enum", name, member]:
                return find(name).__members__[member]
            case ["fields", name, *fields]:
                return tuple.__new__(find(name), map(self.value, fields))
        return self._mutable(node)

    def _mutable(self, node: list[Any]) -> Any:
        """Each is numbered before it is filled, because it may contain itself."""
        number, made = len(self._met), self._met
        made.append(None)
        match node:
            case ["list", *items]:
                made[number] = []
                made[number].extend(map(self.value, items))
            case ["set", *items]:
                made[number] = set()
                made[number].update(map(self.value, items))
            case ["deque", longest, *items]:
                made[number] = deque(maxlen=longest)
                made[number].extend(map(self.value, items))
            case ["array", dtype, shape, order, *place]:
                stored = np.ndarray(shape, _checked(dtype), self._buffer(*place), order=order)
                made[number] = stored.copy(order)
            case ["view", dtype, shape, base, offset, strides]:
                made[number] = np.ndarray(shape, _checked(dtype), self.value(base), offset, strides)
            case ["object", name, attributes, values]:
                made[number] = object.__new__(find(name))
                for attribute, value in zip(attributes, values, strict=True):
                    object.__setattr__(made[number], attribute, self.value(value))
            case [kind, factory, keys, values]:
                made[number] = _MAPPINGS[kind]()
                if factory:
                    made[number].default_factory = self.value(factory)
                for key, value in zip(list(map(self.value, keys)), values, strict=True):
                    made[number][key] = self.value(value)
            case _:
                raise ValueError(node[0])
        return made[number]

    def _buffer(self, start: int, end: int, packed: bool) -> bytes:
        return zlib.decompress(self._buffers[start:end]) if packed else self._buffers[start:end]


def _dtype(array: np.ndarray | np.generic) -> str:
    if array.dtype.kind in "OVT":
        raise CheckpointError(f"an array of {array.dtype} is not plain data")
    return array.dtype.str


def _checked(name: str) -> np.dtype:
    """Raw bytes read as Python objects would be pointers."""
    if (dtype := np.dtype(name)).kind in "OVT":
        raise ValueError(name)
    return dtype
