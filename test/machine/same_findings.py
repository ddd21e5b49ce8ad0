# RUN: %python %s %t
"""Seeded kernels get the same findings with the handlers for each kind of processor, whose short
cuts differ, and with any number of jobs."""

import os
import random
import sys
from collections import Counter

import gpu
from harness import fresh_folder
from under_run import ran

KERNELS, BLOCKS, THREADS, WORDS = 60, 48, 64, 256


def access(rng, is_global):
    """Mostly of lanes whose words rise, and span about as many as a short cut takes."""
    lanes = rng.choice([2**32 - 1, 2**32 - 1, rng.getrandbits(32), rng.getrandbits(32) << 15])
    stride, shift = rng.choice([(1, 0), (2, 0), (3, 1), (3, 1), (5, 1), (1, 1), (7, 2), (-1, 0)])
    first = rng.randrange(32, 48) + (0 if is_global else 64 * rng.randrange(2))
    lines = [
        f"shl.b32 word, 1, lane; and.b32 word, word, {lanes % 2**32}; setp.ne.u32 p, word, 0;",
        f"mul.lo.s32 word, lane, {stride}; shr.s32 word, word, {shift};",
        f"add.u32 word, word, {first}; mad.lo.u32 word, warp, {rng.choice([0, 1, 64])}, word;",
    ]
    if is_global:
        lines += ["mad.wide.u32 far, word, 4, data;"]
        kinds = ["ld.global.u32 value, [far];"] * 4 + ["st.global.u32 [far], 7;"]
    else:
        lines += ["mov.u32 at, tile; mad.lo.u32 at, word, 4, at;"]
        kinds = ["ld.shared.u32 value, [at];", "st.shared.u32 [at], sum;"] * 2
        kinds += ["st.shared.u32 [at], 7;", "atom.shared.add.u32 value, [at], 1;"]
    return [*lines, f"mov.u32 value, 0; @p {rng.choice(kinds)}", "add.u32 sum, sum, value;"]


def kernel(seed):
    rng = random.Random(seed)
    # So that only the upper lanes of some loads find unwritten words.
    first_words = "mov.u32 at, tile; mad.lo.u32 at, sum, 4, at; st.shared.u32 [at], 1; bar.sync 0;"
    steps = [first_words] if seed % 2 else []
    for _ in range(rng.randrange(2, 7)):
        steps += access(rng, is_global=seed % 4 == 0)
        steps += rng.choice([[], ["bar.warp.sync -1;"], ["bar.sync 0;"]])
    body = "\n".join(steps)
    return f""".entry k{seed}(.param .u64 given) {{
.shared .align 4 .b32 tile[{WORDS + 32}];
.reg .b32 lane, warp, word, at, value, sum, own;
.reg .b64 data, far;
.reg .pred p;
ld.param.u64 data, [given];
mov.u32 sum, %tid.x; mov.u32 own, %ctaid.x; mad.lo.u32 own, own, {THREADS}, sum;
and.b32 lane, sum, 31; shr.u32 warp, sum, 5;
mov.u32 word, 200;
idle: sub.u32 word, word, 1; setp.ne.u32 p, word, 0; @p bra idle;
{body}
mad.wide.u32 far, own, 4, data;
st.global.u32 [far + {4 * WORDS}], sum;
}}
"""


def findings(simd, jobs):
    words = WORDS + BLOCKS * THREADS
    launches = [
        dict(path="all.ptx", kernel=f"k{seed}", threads=THREADS, blocks=BLOCKS, words=words)
        for seed in range(KERNELS)
    ]
    options = [f"--jobs={jobs}"]
    result = ran(gpu.launcher(launches), options=options, env={"SMEMFIX_SIMD": simd}, status=1)
    return result.report["findings"]


os.chdir(fresh_folder(sys.argv[1]))
with open("all.ptx", "w") as module:
    print(".version 8.0\n.target sm_90\n.address_size 64", file=module)
    print(*map(kernel, range(KERNELS)), file=module)
expected = findings("portable", 1)
rules = Counter(each["rule"] for each in expected)
assert all(rules[rule] >= 10 for rule in ("race", "uninitialized", "bank-conflict")), rules
for simd, jobs in ("avx2", 1), ("avx512", 1), ("avx512", 4):
    found = findings(simd, jobs)
    differences = [each for each in expected + found if (each in expected) != (each in found)]
    assert not differences, f"with {simd} and {jobs} jobs: {differences[:2]}"
