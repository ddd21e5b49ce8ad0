# REQUIRES: gpu
# RUN: %python %s both %t
"""Under-aligned variables fault, and after the repair they give the right values."""

from pathlib import Path

import gpu
from harness import alignments, assemble, fix, run, tools

INPUTS = Path(__file__).resolve().parent / "Inputs"
KERNELS = {
    "barriers_then_tma": (128, {"dynamic": 4096, "tensor_map": True, "words": 1024}),
    "wide_store": (16, {"words": 128}),
}
COMPILERS = ["clang-O0", "clang-O2", "clang-O2-ir", "nvcc"]


def compile_both(compiler, source):
    if compiler == "nvcc":
        run(tools().nvcc, "-arch=sm_90", "-ptx", source, "-o", "nvcc.ptx")
        before = Path("nvcc.ptx").read_text()
        return before, fix(before)
    level = "-" + compiler.split("-")[1]
    before = run(tools().clang, level, "-S", source, "-o", "-").stdout
    if not compiler.endswith("-ir"):
        return before, run(tools().clang_with_plugin, level, "-S", source, "-o", "-").stdout
    optimised = run(tools().clang, level, "-S", "-emit-llvm", source, "-o", "-").stdout
    return run(tools().llc, input=optimised).stdout, run(tools().llc, input=fix(optimised)).stdout


def prepare():
    for name, (need, _) in KERNELS.items():
        for compiler in COMPILERS:
            before, after = compile_both(compiler, INPUTS / f"{name}.cu")
            assert max(alignments(after).values()) == need, after
            assemble(before, output=f"{name}.{compiler}.before.cubin")
            assemble(after, output=f"{name}.{compiler}.after.cubin")


def check():
    launches = [
        {"path": f"{name}.{compiler}.{stage}.cubin", "threads": 32, **launch}
        for name, (_, launch) in KERNELS.items()
        for compiler in COMPILERS
        for stage in ("before", "after")
    ]
    wrong = []
    for launch, out in zip(launches, gpu.launch_all(launches), strict=True):
        outcome = "right values" if out == list(range(launch["words"])) else str(out)[:60]
        print(f"{launch['path']}: {outcome}")
        if outcome != (
            "right values" if "after" in launch["path"] else "CUDA_ERROR_MISALIGNED_ADDRESS"
        ):
            wrong.append(launch["path"])
    assert not wrong, wrong


gpu.main(prepare, check)
