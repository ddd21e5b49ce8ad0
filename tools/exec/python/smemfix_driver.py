"""Calls the stand-in driver of `smemfix run`. tools/cuda/driver/python.c is the other side."""

from __future__ import annotations

import atexit
import ctypes
import functools
import os
from ctypes import c_bool, c_char_p, c_size_t, c_void_p
from typing import Any

import smemfix_places


class Place(ctypes.Structure):
    _fields_ = (("file", c_char_p), ("line", c_size_t))


@functools.cache
def library() -> ctypes.CDLL:
    """It is preloaded, so the process itself has its functions."""
    return ctypes.CDLL(None)


@functools.cache
def lasting(file: str) -> bytes:
    return os.fsencode(file)


def locate(text: bytes | None, answer: Any) -> None:
    if text is None:
        place = smemfix_places.running_line()
    else:
        place = smemfix_places.place_of_text(text.decode(errors="replace"))
    if place:
        answer[0] = Place(lasting(place[0]), place[1])


LOCATOR = ctypes.CFUNCTYPE(None, c_char_p, ctypes.POINTER(Place))(locate)


def connect() -> bool:
    if not hasattr(library(), "smemfix_set_locator"):
        return False
    library().smemfix_set_locator(LOCATOR)
    atexit.register(library().smemfix_set_locator, None)
    return True


def is_on_gpu() -> bool:
    """Under `run --gpu` the library is the hook on a real driver, which has few of these calls."""
    return hasattr(library(), "smemfix_keep_ptx")


def keep_ptx(cubin: bytes, ptx: str) -> None:
    library().smemfix_keep_ptx(cubin, ptx.encode())


def tell(file: str, reason: str, *, is_failure: bool) -> None:
    library().smemfix_tell(os.fsencode(file), os.fsencode(reason), c_bool(is_failure))


def lend(address: int, size: int, name: str) -> bool:
    """Returns False for memory that the GPU has already."""
    return not library().smemfix_lend(c_void_p(address), c_size_t(size), name.encode())


def take_back(address: int) -> str | None:
    """Waits for the launches so far, and returns the name of their fault."""
    status = library().smemfix_take_back(c_void_p(address))
    name = c_char_p()
    library().cuGetErrorName(status, ctypes.byref(name))
    return (name.value or b"").decode() if status else None


def enter_device() -> int:
    """Gives the calling thread a context, unless it has one. Returns the number of the GPU."""
    context = c_void_p()
    library().cuCtxGetCurrent(ctypes.byref(context))
    if not context:
        library().cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        library().cuCtxSetCurrent(context)
    return 0


def attribute(number: int) -> int:
    value = ctypes.c_int()
    library().cuInit(0)
    library().cuDeviceGetAttribute(ctypes.byref(value), number, 0)
    return value.value


def total_memory() -> int:
    value = c_size_t()
    library().cuDeviceTotalMem_v2(ctypes.byref(value), 0)
    return value.value
