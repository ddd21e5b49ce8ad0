"""python -m copy_kernels FAMILY:COUNT...: prints a line for each of a family's first cases, with a
digest of what it leaves in memory, or the error of its launch. "encoder" counts in hundreds."""

import hashlib
import subprocess
import sys

from .launch import Launcher, case_of


def result(launcher, family, seed):
    if family == "encoder":
        refusals = [launcher.encode(each) for each in range(100 * seed, 100 * seed + 100)]
        assert set(refusals) == {0, 1}
        return f"{sum(refused << i for i, refused in enumerate(refusals)):025x}"
    memory = launcher.run(case_of(family, seed))
    assert memory != b"refused", (family, seed)
    return hashlib.sha256(memory).hexdigest()[:12]


def work(names):
    launcher = Launcher()
    for name in names:
        family, seed = name.split()
        try:
            print(name, result(launcher, family, int(seed)))
        except RuntimeError as error:
            print(name, error)
            return


def main(requests):
    pairs = [each.split(":") for each in requests]
    names = [f"{family} {seed}" for family, count in pairs for seed in range(int(count))]
    while names:  # a failed launch ends a process's use of the GPU
        command = [sys.executable, "-S", "-m", "copy_kernels", "--work", *names]
        lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        print(lines, end="", flush=True)
        names = names[lines.count("\n") :]


if sys.argv[1] == "--work":
    work(sys.argv[2:])
else:
    main(sys.argv[1:])
