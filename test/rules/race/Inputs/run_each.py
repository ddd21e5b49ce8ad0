"""run_each.py PTX JOBS [BLOCKS]: prints what `smemfix run` finds in each kernel.

There are 8 blocks of 64 threads by default. A kernel's second parameter gets a tensor map.
"""

import os
import re
import sys
from pathlib import Path

import gpu
from harness import fresh_folder
from under_run import ran

path = Path(sys.argv[1]).resolve()
blocks = int(sys.argv[3]) if sys.argv[3:] else 8
launches = [
    dict(
        path=str(path), kernel=name, threads=64, blocks=blocks, words=2048, tensor_map="," in given
    )
    for name, given in re.findall(r"\.entry (\w+)\(([^)]*)", path.read_text())
]
os.chdir(fresh_folder(f"{path}.run"))
result = ran(gpu.launcher(launches), options=[f"--jobs={sys.argv[2]}"], status=None)
for each in sorted(result.report["findings"], key=lambda finding: finding["line"]):
    print(":{line}:{column}: {severity}: {message} [{rule}]".format(**each))
    print(*(place["message"] for place in each["related"]), f"help: {each['help']}", sep="\n")
for kernel in sorted(result.report["kernels"], key=lambda kernel: kernel["name"]):
    assert kernel["simulated"] == "complete", kernel
    print(kernel["name"], dict(sorted(kernel["excuses"].items())))
