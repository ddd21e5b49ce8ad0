# REQUIRES: gpu
# RUN: %python %s both %t
"""Two names for the dynamic region: a[0] = 1; b[0] = 2; out[0] = a[0]."""

from pathlib import Path

import gpu
from harness import assemble, run, tools

SOURCE = Path(__file__).resolve().parent / "Inputs" / "two_names.cu"


def prepare():
    for name, clang in ("plain", tools().clang), ("plugin", tools().clang_with_plugin):
        assemble(run(clang, "-O2", "-S", SOURCE, "-o", "-").stdout, output=f"{name}.cubin")


def check():
    results = gpu.launch_all(
        [{"path": f"{name}.cubin", "dynamic": 4} for name in ("plain", "plugin")], 1
    )
    print(f"plain clang -O2: {results[0][0]}, with the plugin: {results[1][0]}")
    assert [out[0] for out in results] == [1, 2]


gpu.main(prepare, check)
