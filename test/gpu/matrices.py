# REQUIRES: gpu
# RUN: %python %s both %t
"""Each form of Hopper's matrix instructions leaves the same bytes on the machine as on the GPU.

It leaves matrix-digests.txt, which test/machine/matrix_results.py reads where there is no GPU.
"""

import itertools
import pickle
import subprocess
import sys
from pathlib import Path

import gpu
from generated_kernels import results
from matrix_kernels import hopper

HEADING = """\
# Written by test/gpu/matrices.py on a Hopper GPU. For each group of kernels: a digest of the texts
# and inputs, and one of the outputs. After a change to the generator, run that test again and copy
# its matrix-digests.txt here.
"""


def run_all(groups):
    launches = [*itertools.chain(*groups.values())]
    names = (each.name for each in launches)
    return dict(zip(names, results.outputs(gpu.Driver(), launches), strict=True))


def check():
    groups = hopper.groups_by_opcode()
    theirs = run_all(groups)
    Path("gpu.pickle").write_bytes(pickle.dumps(theirs))
    with Path("matrix-digests.txt").open("w") as file:
        file.write(HEADING)
        for name, group in groups.items():
            output = results.digest(theirs[each.name] for each in group)
            print(name, results.digest(map(results.fingerprint, group)), output, file=file)
    smemfix = gpu.installation() / "bin" / "smemfix"
    subprocess.run(
        [smemfix, "run", "--", sys.executable, Path(__file__).resolve(), "machine"], check=True
    )
    ours = pickle.loads(Path("machine.pickle").read_bytes())
    wrong = [name for name in theirs if ours[name] != theirs[name]]
    print(f"{len(theirs) - len(wrong)} of {len(theirs)} agree")
    assert not wrong, wrong


if __name__ == "__main__":
    if sys.argv[1:] == ["machine"]:
        Path("machine.pickle").write_bytes(pickle.dumps(run_all(hopper.groups_by_opcode())))
    else:
        gpu.main(lambda: None, check)
