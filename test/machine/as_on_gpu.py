# RUN: %python %s %t
"""Generated kernels leave the bytes that they left on a GPU, and get no warning, with the handlers
for each kind of processor. Approximate instructions are within the manual's error."""

import pickle
import sys
from pathlib import Path

import gpu
import under_run
from generated_kernels import results, sweeps
from harness import fresh_folder, run, tools


def launch_all(folder):
    """Under `smemfix run`."""
    groups, inexact = pickle.loads((folder / "launches").read_bytes())
    every = [each for group in groups.values() for each in group]
    outputs = results.outputs(gpu.Driver(), every + inexact)
    digests = {name: results.digest(next(outputs) for _ in group) for name, group in groups.items()}
    (folder / "outputs").write_bytes(pickle.dumps((digests, list(outputs))))


def compare(folder):
    lines = (Path(__file__).parent / "Inputs" / "gpu-digests.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    names = results.groups(sum(row[0].startswith("kernel") for row in rows))
    groups = {each: [results.generate(name).launch() for name in names[each]] for each in names}
    texts = [[name, results.digest(map(results.fingerprint, groups[name]))] for name in groups]
    assert texts == [row[:2] for row in rows], "record the digests again"
    inexact = [sweeps.Sweep(*each) for each in list(enumerate(sweeps.FORMS))[len(sweeps.EXACT) :]]
    (folder / "launches").write_bytes(pickle.dumps((groups, [each.launch() for each in inexact])))

    checked, smemfix = set(), under_run.command("--werror", "--disable=bank-conflict")
    # One that the processor lacks gives the next best, and a sanitized build has only the first.
    for simd in ["portable", "avx2", "avx512"][: 1 if tools().asan_runtime else 3]:
        command = [sys.executable, __file__, "launch", folder]
        run(smemfix, command, env={"SMEMFIX_SIMD": simd})
        digests, outputs = pickle.loads((folder / "outputs").read_bytes())
        wrong = [name for name, _, recorded in rows if digests[name] != recorded]
        assert not wrong, f"with {simd}, these differ: {wrong}"
        for sweep, output in set(zip(inexact, outputs, strict=True)) - checked:
            assert not (misses := sweep.misses(output)), f"with {simd}, {sweep.form}: {misses[:3]}"
            checked.add((sweep, output))


if sys.argv[1] == "launch":
    launch_all(Path(sys.argv[2]))
else:
    compare(fresh_folder(sys.argv[1]))
