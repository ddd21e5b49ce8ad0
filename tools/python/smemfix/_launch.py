"""Writes Python values in the notation of the launch options."""

import ctypes
import math
import numbers
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from ._results import Error

Shape = int | Sequence[int]


def shape(value: Shape | None) -> str | None:
    if value is None:
        return None
    sizes = value if isinstance(value, Sequence) else [value]
    return ",".join(str(operator.index(size)) for size in sizes)


def in_order(values: Mapping[str, object], names: Sequence[str]) -> list[object]:
    """One that is left out is None."""
    for name in values.keys() - set(names):
        raise Error(f"the kernel has no parameter '{name}'; it has {', '.join(names)}")
    return [values.get(name) for name in names]


def _bytes_of(array: Any) -> bytes | None:
    """From its first element to its last, as they lie in memory; None if they cannot be had."""
    if hasattr(array, "untyped_storage"):
        if not array.is_cpu:
            return None
        address, item = array.data_ptr(), array.element_size()
        strides = [item * stride for stride in array.stride()]
    elif hasattr(array, "__array_interface__"):
        address, item = array.__array_interface__["data"][0], array.itemsize
        strides = array.strides
    else:
        return None
    if 0 in array.shape or min(strides, default=0) < 0:
        return None
    size = item + sum((n - 1) * stride for n, stride in zip(array.shape, strides, strict=True))
    return bytes((ctypes.c_char * size).from_address(address))


def _argument(value: Any) -> str | bytes:
    if value is None:
        return "_"
    if isinstance(value, str):
        return value
    if getattr(value, "shape", None) == () and isinstance(value, numbers.Number):
        value = value.item()  # type: ignore[attr-defined]
    elif type(value).__name__ in ("bool", "bool_"):
        value = bool(value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else "_"
    if any(hasattr(value, mark) for mark in ("__array_interface__", "data_ptr")):
        return _bytes_of(value) or "ptr"
    if hasattr(value, "__cuda_array_interface__"):
        return "ptr"
    raise TypeError(f"smemfix cannot pass a {type(value).__name__} to a kernel; None is unknown")


def arguments(values: Sequence[object] | None) -> list[str | bytes] | None:
    """Each is in the notation, or else the contents of a buffer."""
    return [_argument(value) for value in values] if values else None
