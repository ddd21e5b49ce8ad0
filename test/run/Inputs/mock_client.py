"""Launches the kernels of sampled.ptx on the mock driver, as a runtime that is linked statically would.

Each argument names a function here.
"""

import ctypes
import struct
import sys
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

mock = ctypes.CDLL("libcuda.so.1")
mock.allocate.restype = c_uint64
mock.host_view.restype = c_void_p
STREAM = c_void_p(0x1000)


def call(name, *arguments, flags=0):
    function = c_void_p()
    mock.cuGetProcAddress_v2(name.encode(), byref(function), 13000, c_uint64(flags), None)
    return ctypes.CFUNCTYPE(ctypes.c_int)(function.value)(*arguments)


def words(numbers):
    return struct.pack(f"{len(numbers)}i", *numbers)


def upload(data, pieces=1):
    address = c_uint64(mock.allocate(c_size_t(len(data) // pieces), c_size_t(pieces)))
    ctypes.memmove(mock.host_view(address), data, len(data))
    return address


def zeros(count):
    return upload(bytes(4 * count))


def load(image):
    library = c_void_p()
    call("cuLibraryLoadData", byref(library), image, None, None, 0, None, None, 0)
    return library


stride = upload(words([1]))
sampled = load(Path("sampled.ptx").read_bytes())


def launch(name, grid, block, *values, library=sampled, stream=None, dynamic_bytes=0, flags=0):
    kernel = c_void_p()
    call("cuLibraryGetKernel", byref(kernel), library, name.encode())
    values = [c_uint32(each) if isinstance(each, int) else each for each in values]
    pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
    shape = grid, 1, 1, block, 1, 1, dynamic_bytes
    return call("cuLaunchKernel", kernel, *shape, stream, pointers, None, flags=flags)


def count(name):
    return ctypes.c_int.in_dll(mock, name).value


def correct():
    data, out = upload(words(range(100 * 64))), zeros(100 * 64)
    launch("reverse", 100, 64, data, out, zeros(1), 1)
    reads = count("reads")
    for _ in range(9):
        launch("reverse", 100, 64, data, out, zeros(1), 1)
    launch("reverse", 100, 64, data, out, zeros(1), 1, flags=2)
    is_untouched = not any(ctypes.string_at(mock.host_view(out), 4 * 100 * 64))
    print(count("launches"), reads > 0, count("reads") - reads, is_untouched)
    launch("reverse", 2, 64, data, out, zeros(1), 1)


def large():
    launch("reverse", 4, 64, upload(words(range(4 * 200 * 64))), zeros(4 * 64), zeros(1), 200)


def racy():
    launch("last_races", 1000, 64, zeros(1000 * 64), 1)


def overrun():
    launch("last_races", 1000, 64, zeros(1000 * 64 - 1), 0)


def stray():
    launch("last_races", 1, 64, c_uint64(0x7B0000000000), 0)


def too_large():
    print(launch("last_races", 1, 64, zeros(64), 0, dynamic_bytes=60000))


def scatter(rounds=1, last=63):
    """Until the copy has ended, every index is 0."""
    indices, later = zeros(64 * rounds), words([*range(64)] * (rounds - 1) + [*range(63), last])
    mock.copy_later(indices, later, c_size_t(len(later)))
    launch("scatter", 1, 64, upload(bytes(indices)), zeros(64), rounds)


def scatter_too_far():
    scatter(rounds=200, last=64)


def chain(waits_for_host=0):
    launch("chain", 40, 1, zeros(41), zeros(41), waits_for_host)


def wait_for_host():
    chain(1)


def tensor_map():
    """A row of its tensor lies across two mappings."""
    made = (ctypes.c_uint8 * 128)()
    tensor = upload(bytes(1056), pieces=2)
    sizes, strides = (c_uint64 * 2)(16, 16), (c_uint64 * 1)(64)
    box, steps = (c_uint32 * 2)(16, 16), (c_uint32 * 2)(1, 1)
    call("cuTensorMapEncodeTiled", made, 2, 2, tensor, sizes, strides, box, steps, 0, 0, 0, 0)
    return made


def maps(waits=1):
    edited = tensor_map()
    edited[10] ^= 0x20
    launch("by_value", 1, 64, edited, zeros(64), waits)
    across_pages = upload(bytes(4096 - 64) + bytes(tensor_map()))
    launch("by_pointer", 1, 64, c_uint64(across_pages.value + 4096 - 64), zeros(64), 1)


def early_read():
    maps(waits=0)


def unknown_map():
    launch("by_pointer", 1, 64, upload(bytes(range(128))), zeros(64), 1)


def function_pointer():
    launch("call", 1, 1, c_uint64(0x480), zeros(1))


def hang():
    launch("hang", 1, 64, zeros(1))


def graph():
    out = zeros(3 * 64)
    mock.capture(STREAM)
    launch("last_races", 2, 64, out, 0)
    launch("last_races", 2, 64, out, 0, stream=STREAM)
    launch("reverse", 3, 64, out, out, out, 0, stream=STREAM)
    mock.capture(None)
    call("cuGraphInstantiateWithFlags", None, None, c_uint64(0))


def machine_code():
    cubin = load(b"\x7fELF" + bytes(60))
    for name in "first", "second", "first":
        launch(name, 1, 1, library=cubin)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
