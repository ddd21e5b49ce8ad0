# RUN: %python %s
"""In generated kernels, `race` agrees with a comparison of all pairs of accesses."""

import sys

import random_races
from harness import assemble, findings

count = int(sys.argv[1]) if len(sys.argv) > 1 else 120
kernels = [random_races.Kernel(seed) for seed in range(count)]
assemble(random_races.module(kernels[:10]))
found = findings(random_races.module(kernels), "--simulate", "--args=ptr")
assert {each["rule"] for each in found} == {"race", "bank-conflict"}

reported = random_races.reported_races(found)
real = set().union(*(kernel.races() for kernel in kernels))
assert reported <= real, sorted(reported - real)

# A store comes after the atomics that its own thread's atomic has seen, which the comparison of
# pairs does not know.
assert len(real - reported) <= len(real) // 100, sorted(real - reported)
racy = [kernel for kernel in kernels if kernel.races()]
missed = [kernel.name for kernel in racy if not kernel.races() & reported]
assert not missed, missed
assert count / 3 < len(racy) < 2 * count / 3
print(f"{len(racy)} of {count} kernels race; {len(reported)} of {len(real)} pairs are reported")
