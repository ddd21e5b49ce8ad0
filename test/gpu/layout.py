# REQUIRES: gpu
# RUN: %python %s both %t
"""`smemfix layout` gives the addresses that kernels see."""

import json
import random
from pathlib import Path

import gpu
import random_ptx
from harness import assemble, layout


def prepare():
    cases = []
    for seed in range(40):
        module = random_ptx.Module(random.Random(seed), "sm_90")
        assemble(module.text, output=f"{seed}.cubin")
        for name, kernel in layout(module.text).items():
            offsets = [(module.slots[each["name"]], each["offset"]) for each in kernel["variables"]]
            cases.append(
                ({"path": f"{seed}.cubin", "kernel": name, "dynamic": 16, "words": 64}, offsets)
            )
    Path("cases.json").write_text(json.dumps(cases))


def check():
    cases = json.loads(Path("cases.json").read_text())
    results = gpu.launch_all([launch for launch, _ in cases], 1)
    pairs = [
        (launch, out[slot], offset)
        for (launch, offsets), out in zip(cases, results, strict=True)
        for slot, offset in offsets
    ]
    wrong = [each for each in pairs if each[1] != each[2]]
    print(f"{len(pairs) - len(wrong)} of {len(pairs)} addresses agree, in {len(cases)} kernels")
    assert pairs and not wrong, wrong[:5]


gpu.main(prepare, check)
