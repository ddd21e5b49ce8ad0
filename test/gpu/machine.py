# REQUIRES: gpu
# RUN: %python %s both %t
"""Generated kernels leave the same bytes on the machine as on the GPU.

It leaves gpu-digests.txt, which test/machine/as_on_gpu.py reads where there is no GPU.
"""

import ctypes
import multiprocessing
import pickle
import subprocess
import sys
from pathlib import Path

import gpu
from generated_kernels import results, sweeps

PROGRAMS, RECORDED, PROCESSES = 6000, 100, 16
NAMES = [name for group in results.groups(PROGRAMS).values() for name in group]
HEADING = """\
# Written by test/gpu/machine.py on an {}. For each program, and for the sweeps of each
# instruction: a digest of the text and inputs, and one of the output. After a change to the
# generator, run that test again and copy its gpu-digests.txt here.
"""


def run_batch(names, optimisation):
    """A fault ends a process's use of the GPU, so its name is the last of the outputs."""
    launches, outputs = [results.generate(name).launch() for name in names], []
    try:
        outputs += results.outputs(gpu.Driver(), launches, optimisation)
    except RuntimeError as fault:
        outputs.append(str(fault))
    pairs = zip(launches, outputs, strict=False)
    return {launch.name: (results.fingerprint(launch), output) for launch, output in pairs}


def run_all(names, optimisation=4):
    found = {}
    while left := [name for name in names if name not in found]:
        batches = [(left[i::PROCESSES], optimisation) for i in range(min(PROCESSES, len(left)))]
        with multiprocessing.get_context("fork").Pool(PROCESSES, maxtasksperchild=1) as pool:
            for batch in pool.starmap(run_batch, batches, 1):
                found |= batch
    return found


def record(found):
    name = ctypes.create_string_buffer(100)
    gpu.Driver().call("cuDeviceGetName", name, len(name), 0)
    lines = [
        " ".join([group, *map(results.digest, zip(*map(found.get, names), strict=True))]) + "\n"
        for group, names in results.groups(RECORDED).items()
    ]
    Path("gpu-digests.txt").write_text(HEADING.format(name.value.decode()) + "".join(lines))


def check():
    smemfix = gpu.installation() / "bin" / "smemfix"
    command = [sys.executable, Path(__file__).resolve(), "machine"]
    subprocess.run(
        [smemfix, "run", "--werror", "--disable=bank-conflict", "--jobs=1", "--", *command],
        check=True,
    )
    ours, theirs = pickle.loads(Path("machine.pickle").read_bytes()), run_all(NAMES)
    # A few come out differently with NVIDIA's optimiser than without it.
    again = [name for name in NAMES if ours[name] != theirs[name]]
    theirs |= run_all(again[: len(NAMES) // 100], optimisation=0)
    wrong = [name for name in again if ours[name] != theirs[name]]
    print(f"{len(NAMES) - len(wrong)} of {len(NAMES)} agree, {len(sweeps.EXACT)} being sweeps")
    print(f"compiled again without optimisation: {again}")
    for name in wrong[:3]:
        pair = ours[name][1], theirs[name][1]
        faults = [each for each in pair if isinstance(each, str)]
        print(name, faults or results.generate(name).first_difference(*pair))
    record(theirs)
    assert not wrong


if __name__ == "__main__":
    if sys.argv[1:] == ["machine"]:
        Path("machine.pickle").write_bytes(pickle.dumps(run_all(NAMES)))
    else:
        gpu.main(lambda: None, check)
