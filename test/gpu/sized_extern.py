# REQUIRES: gpu, all
# RUN: %python %s both %t
"""Rust-CUDA's sized extern destroys a static array, until the tool, plugin or drop-in repairs it."""

from pathlib import Path

import gpu
from harness import assemble, fix, llc, run, tools
from samples import rust_cuda

BEFORE, AFTER = (0x410, 0x400, 252), (0x400, 0x800, 0)
EXPECTED = {
    "llc": BEFORE,
    "nvvm": BEFORE,
    "tool": AFTER,
    "plugin": AFTER,
    "drop-in": AFTER,
    "source": AFTER,
}


def machine_code(cubin):
    tool = tools().toolchain / "cuobjdump" / "bin"
    return run(tool / "cuobjdump", "-sass", cubin, env={"PATH": str(tool)}).stdout


def prepare():
    run(tools().llvm_bins[7] / "llvm-as", "-o", "typed.bc", input=rust_cuda())
    nvvm = [tools().nvvm_client, "-arch=compute_90", "typed.bc"]
    variants = {
        "llc": llc(rust_cuda()),
        "tool": llc(fix(rust_cuda())),
        "plugin": llc(run(tools().opt, "-passes=smemfix", "-S", input=rust_cuda()).stdout),
        "source": llc(rust_cuda("[0 x i8]", ", align 16")),
        "nvvm": run(nvvm).stdout,
        "drop-in": run(nvvm, env={"LD_LIBRARY_PATH": str(tools().private)}).stdout,
    }
    for name, ptx in variants.items():
        assemble(ptx, output=f"{name}.cubin")
    assert "STS" in machine_code("source.cubin")
    assert (
        machine_code("tool.cubin") == machine_code("plugin.cubin") == machine_code("source.cubin")
    )
    assert machine_code("llc.cubin") != machine_code("source.cubin")
    Path("typed.bc").unlink()


def check():
    launches = [{"path": f"{name}.cubin", "threads": 256, "dynamic": 1024} for name in EXPECTED]
    for name, out in zip(EXPECTED, gpu.launch_all(launches, 1), strict=True):
        seen = (out[256], out[257], sum(out[i] != i for i in range(256)))
        print(f"{name}: static at {seen[0]:#x}, dynamic at {seen[1]:#x}, {seen[2]} words lost")
        assert seen == EXPECTED[name]


gpu.main(prepare, check)
