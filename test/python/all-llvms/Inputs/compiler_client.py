"""compiler_client.py make|load: launches cubins of NVRTC and nvJitLink, fresh or from an earlier run."""

import sys
from pathlib import Path

from cuda.core import Device, LaunchConfig, Linker, LinkerOptions, ObjectCode, Program, launch

KERNEL = """
extern __device__ int mirror(int);
extern "C" __global__ void NAME(float *values) {
    __shared__ float tile[128];
    tile[threadIdx.x] = values[threadIdx.x];
    values[threadIdx.x] = tile[mirror(threadIdx.x)];  // RACE
}
"""
MIRROR = "__device__ int mirror(int at) { return 127 - at; }"


def compiled(source, form, **options):
    return Program(source, "c++", {"arch": "sm_90", **options}).compile(form)


def make():
    yield compiled(KERNEL.replace("NAME", "direct") + MIRROR, "cubin")
    for name, form, option in [
        ("of_cubins", "cubin", "relocatable_device_code"),
        ("optimised", "ltoir", "link_time_optimization"),
    ]:
        units = [
            compiled(each, form, **{option: True})
            for each in (KERNEL.replace("NAME", name), MIRROR)
        ]
        options = LinkerOptions(arch="sm_90", link_time_optimization=form == "ltoir" or None)
        yield Linker(*units, options=options).link("cubin")


NAMES = "direct", "of_cubins", "optimised"
device = Device()
device.set_current()
stream = device.create_stream()
values = device.allocate(512, stream=stream)
for name, code in zip(NAMES, make() if sys.argv[1] == "make" else (), strict=False):
    Path(f"{name}.cubin").write_bytes(code.code)
for name in NAMES:
    kernel = ObjectCode.from_cubin(Path(f"{name}.cubin").read_bytes()).get_kernel(name)
    launch(stream, LaunchConfig(grid=1, block=128), kernel, values)
stream.sync()
