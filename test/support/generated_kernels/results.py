"""Runs generated kernels through the driver API, which is a GPU's or that of `smemfix run`."""

import ctypes
import functools
import hashlib
import itertools
import re

from . import Kernel, sweeps

JIT_OPTIMIZATION_LEVEL = 7
MODULE_LENGTH = 50


def in_modules(launches):
    for _, group in itertools.groupby(launches, lambda each: each.preamble):
        while some := list(itertools.islice(group, MODULE_LENGTH)):
            yield some


def outputs(driver, launches, optimisation=4):
    """Yields what each leaves in its output buffer."""
    uploaded, function = {}, ctypes.c_void_p()
    options = 1, (ctypes.c_int * 1)(JIT_OPTIMIZATION_LEVEL), (ctypes.c_void_p * 1)(optimisation)
    out = driver.upload(bytes(max(each.output_bytes for each in launches)))
    for some in in_modules(launches):
        module, text = ctypes.c_void_p(), some[0].preamble + "".join(each.text for each in some)
        driver.call("cuModuleLoadDataEx", ctypes.byref(module), text.encode(), *options)
        for launch in some:
            driver.call("cuModuleGetFunction", ctypes.byref(function), module, launch.name.encode())
            for data in set(launch.buffers) - uploaded.keys():
                uploaded[data] = driver.upload(data)
            values = [out, *map(uploaded.get, launch.buffers)]
            values += map(ctypes.create_string_buffer, launch.scalars)
            pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
            output = ctypes.create_string_buffer(launch.output_bytes)
            driver.call("cuMemsetD8_v2", out, 0, ctypes.c_size_t(len(output)))
            driver.call("cuLaunchKernel", function, *launch.shape, None, pointers, None)
            driver.call("cuMemcpyDtoH_v2", output, out, ctypes.c_size_t(len(output)))
            yield output.raw
        driver.call("cuModuleUnload", module)


def digest(parts):
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


@functools.cache
def buffer_digest(data):
    return digest([data])


def fingerprint(launch):
    """Of all that decides its output."""
    parts = [launch.preamble, launch.text, *map(buffer_digest, launch.buffers)]
    return digest(each.encode() for each in parts).encode()


def groups(programs):
    """What has a recorded digest: the first programs, and the exact sweeps of each instruction."""
    found = {f"kernel{seed}": [f"kernel{seed}"] for seed in range(programs)}
    for seed, form in enumerate(sweeps.EXACT):
        found.setdefault(form.name, []).append(f"sweep{seed}")
    return found


def generate(name):
    seed = int(re.sub(r"\D", "", name))
    return Kernel(seed) if name.startswith("kernel") else sweeps.Sweep(seed, sweeps.FORMS[seed])
