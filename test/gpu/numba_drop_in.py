# REQUIRES: gpu, all
# RUN: %python %s both %t
"""Real numba-cuda under the drop-in: the fault is repaired, and nothing else changes."""

import json
import sys
from pathlib import Path

import gpu
from harness import run, tools


def prepare():
    Path("python").write_text(str(tools().toolchain / "numba" / "bin" / "python"))


def check():
    python = Path(Path("python").read_text())
    command = [
        python if python.exists() else sys.executable,
        Path(gpu.__file__).parent / "numba_kernels.py",
        "run",
    ]
    plain = json.loads(run(command).stdout)
    result = run(gpu.installation() / "bin" / "smemfix", "exec", "--", command)
    repaired = json.loads(result.stdout)
    before, after = plain.pop("two_views")["out"][0], repaired.pop("two_views")["out"][0]
    same = [name for name in plain if plain[name] == repaired[name] and any(plain[name]["out"])]
    print(result.stderr.splitlines()[-1])
    print(
        f"two views: {before} without, {after} with; same PTX and results: {len(same)} of {len(plain)}"
    )
    assert (before, after) == (1, 2) and len(same) == len(plain) == 12


gpu.main(prepare, check)
