"""Runs kernels through the CUDA driver, with nothing but Python.

A GPU test is a file with prepare(), which compiles into the current folder and needs the
toolchain, and check(), which needs only that folder and a GPU.
"""

import ctypes
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import fresh_folder, tools

OUTPUT_WORDS = 1024
TILE = 32


class Driver:
    def __init__(self):
        self.library = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *arguments):
        status = getattr(self.library, name)(*arguments)
        if status:
            text = ctypes.c_char_p()
            self.library.cuGetErrorName(status, ctypes.byref(text))
            raise RuntimeError(text.value.decode())

    def upload(self, data):
        address = ctypes.c_void_p()
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(len(data)))
        self.call("cuMemcpyHtoD_v2", address, data, ctypes.c_size_t(len(data)))
        return address

    def tensor_map(self):
        """For one TILE x TILE box of the 32-bit numbers 0, 1, 2 and so on."""
        count = TILE * TILE
        numbers = self.upload(bytes((ctypes.c_uint32 * count)(*range(count))))
        room = ctypes.create_string_buffer(256)
        aligned = (ctypes.addressof(room) + 127) & ~127
        sizes, strides = (ctypes.c_uint64 * 2)(TILE, TILE), (ctypes.c_uint64 * 1)(4 * TILE)
        box, steps = (ctypes.c_uint32 * 2)(TILE, TILE), (ctypes.c_uint32 * 2)(1, 1)
        uint32_type, rank = 2, 2
        self.call(
            "cuTensorMapEncodeTiled",
            ctypes.c_void_p(aligned),
            uint32_type,
            rank,
            numbers,
            sizes,
            strides,
            box,
            steps,
            0,
            0,
            0,
            0,
        )
        return self.upload(ctypes.string_at(aligned, 128))

    def launch(
        self,
        path,
        kernel="kernel",
        threads=1,
        dynamic=0,
        words=OUTPUT_WORDS,
        tensor_map=False,
        blocks=1,
    ):
        """The kernel takes a zeroed output array, and a tensor map if asked."""
        module, function = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoad", ctypes.byref(module), os.fsencode(path))
        self.call("cuModuleGetFunction", ctypes.byref(function), module, kernel.encode())
        values = [self.upload(bytes(4 * words))] + ([self.tensor_map()] if tensor_map else [])
        arguments = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        self.call(
            "cuLaunchKernel", function, blocks, 1, 1, threads, 1, 1, dynamic, None, arguments, None
        )
        self.call("cuCtxSynchronize")
        output = (ctypes.c_int32 * words)()
        self.call("cuMemcpyDtoH_v2", output, values[0], ctypes.c_size_t(4 * words))
        return list(output)


def launch_until_fault(launches):
    driver = Driver()
    for each in launches:
        try:
            print(json.dumps(driver.launch(**each)), flush=True)
        except RuntimeError as fault:
            print(json.dumps(str(fault)))
            return


def launcher(launches):
    return [sys.executable, __file__, json.dumps(launches)]


def launch_in_order(launches):
    results = []
    while len(results) < len(launches):  # a fault ends a process's use of the GPU
        output = subprocess.run(
            launcher(launches[len(results) :]), stdout=subprocess.PIPE, check=True, timeout=120
        )
        results += map(json.loads, output.stdout.splitlines())
    return results


def launch_all(launches, processes=4):
    """For each launch, its output words or the name of its fault."""
    shares = [launches[i::processes] for i in range(processes)]
    with ThreadPoolExecutor(processes) as pool:
        results = list(pool.map(launch_in_order, shares))
    return [results[i % processes][i // processes] for i in range(len(launches))]


def installation():
    """The smemfix that a check runs: the build, or the copy in a pack."""
    return Path(os.environ["SMEMFIX_PREFIX"])


def main(prepare, check):
    step, folder = sys.argv[1:]
    os.chdir(folder if step == "check" else fresh_folder(folder))
    if step != "check":
        prepare()
    if step == "both":
        os.environ["SMEMFIX_PREFIX"] = str(tools().build)
    if step != "prepare":
        check()


if __name__ == "__main__":
    launch_until_fault(json.loads(sys.argv[1]))
