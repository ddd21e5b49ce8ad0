# REQUIRES: gpu
# RUN: %python %s both %t
"""Generated copies of each of Hopper's modes give the same memory under `smemfix run` as on the GPU.
This leaves copy-digests.txt, a sample for test/machine/Inputs."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gpu
from copy_kernels.cases import EDGE_CASES, FAMILIES

COUNTS = {**dict.fromkeys(FAMILIES, 500), "encoder": 500, "edges": len(EDGE_CASES)}
SAMPLE = 20


def lines_of(prefix, family):
    command = [*prefix, sys.executable, "-m", "copy_kernels", f"{family}:{COUNTS[family]}"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    assert lines.count("\n") == COUNTS[family], family
    return lines.splitlines()


def check():
    machine = [gpu.installation() / "bin/smemfix", "run", "--quiet", "--"]
    with ThreadPoolExecutor(len(COUNTS)) as pool:
        theirs = dict(zip(COUNTS, pool.map(lambda each: lines_of([], each), COUNTS), strict=True))
    with open("copy-digests.txt", "w") as sample:
        for family, lines in theirs.items():
            print(*lines[: None if family == "edges" else SAMPLE], sep="\n", file=sample)
    wrong = []
    for family, lines in theirs.items():
        wrong += sorted(set(lines_of(machine, family)) - set(lines))
    print(f"{len(wrong)} of {sum(COUNTS.values())} differ", *wrong[:20], sep="\n")
    assert not wrong


gpu.main(lambda: None, check)
