# REQUIRES: gpu
# RUN: %python %s both %t
"""wgmma swizzles by address. A tile off its 1024-byte boundary is scrambled, unless the code that
fills it goes by address too; only the first is repaired."""

from pathlib import Path

import gpu
from harness import assemble, fix, run, tools

SOURCE = Path(__file__).resolve().parent / "Inputs/swizzled_tile.cu"
IS_RIGHT = {
    "BY_ROW.before": False,
    "BY_ROW.after": True,
    "BY_ADDRESS.before": True,
    "BY_ADDRESS.after": True,
}


def prepare():
    for way in "BY_ROW", "BY_ADDRESS":
        run(tools().nvcc, "-arch=sm_90a", f"-D{way}", "-ptx", SOURCE, "-o", "in.ptx")
        before = Path("in.ptx").read_text()
        assert (".align 1024" in fix(before)) == (way == "BY_ROW")
        assemble(before, output=f"{way}.before.cubin")
        assemble(fix(before), output=f"{way}.after.cubin")


def check():
    launches = [{"path": f"{name}.cubin", "threads": 128, "words": 512} for name in IS_RIGHT]
    outputs = dict(zip(IS_RIGHT, gpu.launch_all(launches), strict=True))
    for name, out in outputs.items():
        print(f"{name}: {out if isinstance(out, str) else out.count(16)} of 512 right")
        assert len(out) == 512, name
    assert {name: out == [16] * 512 for name, out in outputs.items()} == IS_RIGHT


gpu.main(prepare, check)
