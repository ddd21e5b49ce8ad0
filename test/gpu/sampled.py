# REQUIRES: gpu
# RUN: %python %s both %t
"""`run --gpu` checks a PyTorch extension, Triton and CuPy in one suite, and disturbs no program."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gpu
from harness import run, tools

INPUTS = Path(__file__).parent / "Inputs" / "sampled"
HOPPER = "-gencode", "arch=compute_90a,code=[sm_90a,compute_90a]"

# With the rules of the findings that are no notes.
HAZARDS = {
    "streams": [],
    "kinds_of_memory": [],
    "virtual_memory": [],
    "beside_a_capture": [],
    "variables": [],
    "waits_between_blocks": [],
    "clusters": [],
    "refused": ["over-budget"],
    "heap": ["not-checked"],
    "overrun": ["out-of-bounds"],
}


def prepare():
    shutil.copytree(INPUTS, ".", dirs_exist_ok=True)
    nvcc = [*tools().nvcc, "-lineinfo", "-O2"]
    run(nvcc, *HOPPER, "-Xcompiler=-fPIC", "-shared", "product.cu", "-o", "libproduct.so")
    run(nvcc, *HOPPER, "-DNO_BARRIER", "-c", "product.cu", "-o", "later.o")
    stubs = f"-L{tools().cuda}/lib/stubs"
    flags = "-arch=sm_90", "-g", "--default-stream=per-thread", stubs, "-lcuda"
    run(nvcc, *flags, "hazards.cu", "-o", "hazards")


def smemfix(*words, **options):
    return run(gpu.installation() / "bin/smemfix", *words, status=None, timeout=120, **options)


def faults(report):
    found = [each for each in json.loads(report)["findings"] if each["severity"] != "note"]
    return sorted((each["rule"], Path(each["file"]).name, each["line"]) for each in found)


def check_hazard(name):
    result = smemfix("run", "--gpu", f"--report={name}.json", "--", "./hazards", name)
    print(f"-- {name}\n{result.stdout}{result.stderr}", end="")
    found = [each[0] for each in faults(Path(f"{name}.json").read_text())]
    wanted = int(name in ("overrun", "refused")), HAZARDS[name], "once\n" * (name == "clusters")
    return (result.returncode, found, result.stdout) == wanted


def build_extension():
    """PyTorch's headers are only on the GPU's machine."""
    from importlib.util import find_spec

    torch = Path(find_spec("torch").origin).parent
    libraries = f"-L{torch}/lib", "-ltorch_cpu", "-lc10", "-L.", "-lproduct", "-Wl,-rpath,$ORIGIN"
    flags = "-std=c++20", "-shared", "-fPIC", f"-I{torch}/include"
    run("c++", *flags, "binding.cc", *libraries, "-o", "extension.so")


def check_suite():
    build_extension()
    packages = gpu.installation() / "lib/python"
    variables = {"PYTHONPATH": str(packages), "PYTEST_PLUGINS": "smemfix.pytest_plugin"}
    variables |= {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "TRITON_CACHE_DIR": os.path.abspath("triton"),
    }
    options = "--gpu", "--report=suite.json", "--write-launches=launches.json"
    pytest = sys.executable, "-m", "pytest", "--smemfix", "--durations=0", "suite.py"
    result = smemfix("run", *options, "--", *pytest, env=variables)
    print(result.stdout, result.stderr)
    assert "1 failed, 6 passed" in result.stdout and "FAILED suite.py::test_faulty" in result.stdout
    live = faults(Path("suite.json").read_text())
    assert {each[:2] for each in live} == {("race", "product.cu")}, live
    kernels = [each["demangled"] for each in json.loads(Path("suite.json").read_text())["kernels"]]
    assert {"matmul", "softmax", "transpose"} <= set(kernels), kernels

    replay = "check", "--format=json", "--launches=launches.json", "--disable=not-checked"
    assert faults(smemfix(*replay, "libproduct.so", "triton").stdout) == live
    assert faults(smemfix(*replay, "--kernel=*product<true>*", "later.o").stdout)


def check():
    with ThreadPoolExecutor(4) as pool:
        suite = pool.submit(check_suite)
        outcomes = dict(zip(HAZARDS, pool.map(check_hazard, HAZARDS), strict=True))
    print(outcomes)
    suite.result()
    assert all(outcomes.values())


gpu.main(prepare, check)
