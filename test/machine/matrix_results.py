# RUN: %python %s %t
"""Hopper's matrix instructions leave the bytes that they left on a GPU, and Blackwell's those that
the manual promises. None gets a warning, with the handlers for any kind of processor."""

import itertools
import pickle
import sys
from pathlib import Path

import gpu
import under_run
from generated_kernels import results
from harness import fresh_folder, run, tools
from matrix_kernels import blackwell, hopper

ARCHES = "sm_90", "sm_100", "sm_103", "sm_120"


def launch_all(path):
    """Under `smemfix run`."""
    launches = pickle.loads(path.read_bytes())
    path.with_suffix(".out").write_bytes(pickle.dumps([*results.outputs(gpu.Driver(), launches)]))


def outputs(folder, launches, simd):
    """In the order of ARCHES."""
    for arch in ARCHES:
        own = [each for each in launches if f"{arch}a" in each.preamble]
        (folder / arch).write_bytes(pickle.dumps(own))
        # Some matrices start off their swizzle's pattern on purpose.
        rules = "--disable=bank-conflict,misaligned-offset"
        command = under_run.command("--werror", rules, f"--arch={arch}")
        run(command, sys.executable, __file__, "launch", folder / arch, env={"SMEMFIX_SIMD": simd})
        found = pickle.loads((folder / f"{arch}.out").read_bytes())
        yield from zip((each.name for each in own), found, strict=True)


def compare(folder):
    lines = (Path(__file__).parent / "Inputs" / "matrix-digests.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    groups, references = hopper.groups_by_opcode(), blackwell.cases()
    texts = [[name, results.digest(map(results.fingerprint, groups[name]))] for name in groups]
    assert texts == [row[:2] for row in rows], "record the digests again"
    launches = [*itertools.chain(*groups.values()), *(launch for _, launch, _ in references)]
    # A sanitizer's build has only the portable handlers.
    for simd in ["portable", "avx2", "avx512"][: 1 if tools().asan_runtime else 3]:
        found = dict(outputs(folder, launches, simd))
        wrong = [name for name, launch, right in references if found[launch.name] != right]
        for name, _, recorded in rows:
            wrong += [name] * (
                results.digest(found[each.name] for each in groups[name]) != recorded
            )
        assert not wrong, f"with {simd}, these differ: {wrong}"


if sys.argv[1] == "launch":
    launch_all(Path(sys.argv[2]))
else:
    compare(fresh_folder(sys.argv[1]))
