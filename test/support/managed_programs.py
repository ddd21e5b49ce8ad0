"""Programs of two units that share a managed variable, before and after the repair."""

import itertools
from pathlib import Path

import managed_model
from harness import fix, run, tools

RUNTIME = Path(__file__).resolve().parent.parent / "flang" / "Inputs" / "runtime.c"
DEVICE = """
extern "C" {
__managed__ int _QMmEg[4], _QMnEh[4];
__global__ void double_all() { _QMmEg[threadIdx.x] *= 2; _QMnEh[threadIdx.x] *= 2; }
}
"""
IMAGE = """
static const unsigned char fatbin[] __attribute__((aligned(8), section(".nv_fatbin"))) = {%s};
static struct { int magic, version; const void *data, *unused; } wrapper = {0x466243b1, 1, fatbin, 0};
void *device_image(void) { return &wrapper; }
"""
PROGRAMS = {"user": {"_QMmEg": "user"}, "two-definers": {"_QMmEg": "user", "_QMnEh": "definer"}}
CASES = list(itertools.product(PROGRAMS, ["before", "after"], ["first,second", "second,first"]))


def prepare(runtime="-lcudart_static"):
    Path("device.cu").write_text(DEVICE)
    run(tools().nvcc, "-arch=sm_90", "-fatbin", "device.cu")
    Path("image.c").write_text(IMAGE % ",".join(map(str, Path("device.fatbin").read_bytes())))
    run(tools().cc, "-c", "image.c", RUNTIME, "-I", tools().cuda_include)
    libraries = [f"-L{tools().cuda_include.parent / name}" for name in ("lib", "lib64")]
    for program, stage, order in CASES:
        for name, variables in ("first", {"_QMmEg": "definer"}), ("second", PROGRAMS[program]):
            text = managed_model.unit(name, variables)
            llc = [tools().llvm_bin / "llc", "-filetype=obj", "-relocation-model=pic"]
            run(llc, "-o", f"{name}.o", input=fix(text) if stage == "after" else text)
        objects = [f"{name}.o" for name in order.split(",")]
        run(
            tools().cc,
            objects,
            "image.o",
            "runtime.o",
            libraries,
            runtime,
            "-ldl",
            "-lpthread",
            "-lrt",
            "-s",
            "-o",
            f"{program}.{stage}.{order}",
        )


def check(prefix=()):
    for program, stage, order in CASES:
        result = run(*prefix, f"./{program}.{stage}.{order}", status=None)
        print(f"{program}, {stage}, linked as {order}: {result.stdout.strip()}")
        assert result.stdout == ("cudaSuccess 42 8\n" if stage == "after" else "null pointer\n")
