"""Prints each speed ratio, in processor time, beside its goal."""

import argparse
import contextlib
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import launches
import modules
from harness import fresh_folder, run, tools, unoptimised_ir

ONE_CORE = ["taskset", "-c", min(os.sched_getaffinity(0))]
LIBRARIES = tools().source / "test/real-code/Inputs/libraries.cu"


def row(name, figures, goal, detail):
    """`figures` has one for this build, and perhaps one for the build beside it."""
    columns = "".join(f"{each:>9}" for each in figures)
    print(f"{name:<50}{columns:<18}  {goal:<9} {detail}", flush=True)


def seconds_of(*words):
    process = subprocess.Popen(
        [str(word) for word in words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return usage.ru_utime + usage.ru_stime


def pass_costs(builds, *cases):
    """For each build, and each file and stage, the best seconds and the peak heap. All take turns,
    so that a busy spell of the machine slows them all."""
    commands = [(build / "test/bin/pass-time", *case) for build in builds for case in cases]
    rounds = [[run(*command).stdout.split() for command in commands] for _ in range(11)]
    costs = [
        (min(float(seconds) for seconds, _ in results), int(results[0][1]))
        for results in zip(*rounds, strict=True)
    ]
    return [costs[start : start + len(cases)] for start in range(0, len(costs), len(cases))]


def against_the_compiler(builds, name, source):
    Path("in.ll").write_text(unoptimised_ir(source))
    theirs = seconds_of(
        tools().llvm_bin / "opt", "-O2", "-S", "in.ll", "-o", "out.ll"
    ) + seconds_of(*tools().llc, "out.ll", "-o", f"{Path(source).stem}.ptx")
    ours = [
        early + late
        for (early, _), (late, _) in pass_costs(builds, ("in.ll", "fix"), ("out.ll", "late"))
    ]
    row(
        f"pass / (opt -O2 + llc), {name}",
        [f"{each / theirs:.2%}" for each in ours],
        "<= 1%",
        f"{ours[0] * 1e3:.1f} ms / {theirs:.1f} s",
    )


def growth(builds, generate, count, goal):
    Path("small.ll").write_text(generate(count))
    Path("large.ll").write_text(generate(10 * count))
    costs = pass_costs(builds, ("small.ll", "fix"), ("large.ll", "fix"))
    (time, heap), (more_time, more_heap) = costs[0]
    [[(llvm, _), (more_llvm, _)]] = pass_costs(
        builds[:1], ("small.ll", "verify"), ("large.ll", "verify")
    )
    detail = f"{time * 1e3:.2f} -> {more_time * 1e3:.2f} ms; memory {more_heap / heap:.1f}x"
    detail += f"; LLVM's verifier {more_llvm / llvm:.1f}x"
    row(
        f"{count} -> {10 * count} {generate.__name__.replace('_', ' ')}",
        [f"{large / small:.1f}x" for (small, _), (large, _) in costs],
        goal,
        detail,
    )


def peak_mib(*words):
    # Through a small parent, since a child's peak starts at its parent's.
    return int(run(tools().build / "test/bin/peak-memory", *words).stdout) / 1024


def against_ptxas(builds, path):
    text = Path(path).read_text()
    arch = text.split(".target ")[1].split()[0].rstrip(",")
    theirs = seconds_of(tools().cuda / "bin/ptxas", f"-arch={arch}", path, "-o", os.devnull)
    rounds = [
        [seconds_of(each / "bin/smemfix", "check", path) for each in builds] for _ in range(5)
    ]
    ours = [min(times) for times in zip(*rounds, strict=True)]
    mib = len(text) / 2**20
    detail = f"{theirs:.1f} s / {ours[0] * 1e3:.0f} ms"
    detail += f"; {peak_mib(tools().program, 'check', path):.0f} of {2 * mib + 61:.0f} MiB"
    row(
        f"ptxas / check, {Path(path).name[:24]} ({mib:.0f} MiB)",
        [f"{theirs / each:.0f}x" for each in ours],
        ">= 200x",
        detail,
    )
    simulated = seconds_of(*ONE_CORE, tools().program, "check", "--simulate", path)
    row(
        "  with --simulate, on one core",
        [f"{theirs / simulated:.0f}x"],
        ">= 10x",
        f"{simulated:.2f} s",
    )
    return theirs, simulated


def times_of(*words):
    """The least wall and processor seconds of five runs."""
    runs = []
    for _ in range(5):
        start = perf_counter()
        processor = seconds_of(*words)
        runs.append((perf_counter() - start, processor))
    return [min(each) for each in zip(*runs, strict=True)]


def against_cuobjdump(path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, contextlib.chdir(folder):
        theirs = times_of(tools().toolchain / "cuobjdump/bin/cuobjdump", "-xptx", "all", path)
    ours = times_of(tools().program, "check", path)
    row(
        f"cuobjdump / check, {path.name[:24]}, wall time",
        [f"{theirs[0] / ours[0]:.1f}x"],
        ">= 2x",
        f"{theirs[0]:.2f} s / {ours[0]:.2f} s; processor time {theirs[1] / ours[1]:.1f}x",
    )


def on_one_core(*commands):
    """Runs them at once, so that the core's changing speed is the same for all. Returns the output
    and the seconds of each."""
    processes = [
        subprocess.Popen(
            [str(word) for word in (*ONE_CORE, *command)],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        for command in commands
    ]
    results = []
    for process in processes:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, process.args
        results.append((output, usage.ru_utime + usage.ru_stime))
    return results


def against_libnvvm(builds, name, module, tries, rounds, goal):
    Path("in.ll").write_text(module)
    libdevice = next(tools().cuda.glob("nvvm/libdevice/*.bc"))
    command = [tools().build / "test/bin/nvvm-time", rounds, "-arch=compute_90", "in.ll", libdevice]
    through = [["env", f"LD_LIBRARY_PATH={build}/lib/smemfix", *command] for build in builds]
    times = [
        [[float(each) for each in output.split()] for output, _ in on_one_core(command, *through)]
        for _ in range(tries)
    ]
    ratios = zip(
        *([median(each) / median(plain) for each in ours] for plain, *ours in times), strict=True
    )
    first = median(ours[0] / plain[0] for plain, ours, *_ in times)
    alone = median(median(plain) for plain, *_ in times)
    row(
        f"drop-in / libNVVM, {name}",
        [f"{median(each) - 1:+.1%}" for each in ratios],
        goal,
        f"{alone * 1e3:.1f} ms; a process's first: {first - 1:+.1%}",
    )


def against_nvcc(source, pairs=3):
    build = [*tools().nvcc, "-arch=sm_90", "-c", source, "-o"]
    ratios = []
    for _ in range(pairs):
        (_, plain), (_, checked) = on_one_core(
            [*build, "plain.o"], [tools().program, "exec", "--", *build, "checked.o"]
        )
        ratios.append(checked / plain)
    detail = f"{plain:.1f} s; from {min(ratios) - 1:+.1%} to {max(ratios) - 1:+.1%}"
    row("exec / nvcc, CUB and others", [f"{median(ratios) - 1:+.1%}"], "<= +3%", detail)


def on_files(builds, paths):
    times = [against_ptxas(builds, path) for path in paths if path.suffix == ".ptx"]
    if len(times) > 1:
        theirs, ours = (sum(each) for each in zip(*times, strict=True))
        detail = f"{theirs:.0f} s / {ours:.1f} s"
        row("ptxas / check --simulate, all files", [f"{theirs / ours:.0f}x"], ">= 10x", detail)
    for path in paths:
        if path.suffix != ".ptx":
            against_cuobjdump(path)


def main():
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="PTX or LIBRARY")
    parser.add_argument("--beside", type=Path, metavar="BUILD", help="measure this build too")
    parser.add_argument("--only", choices=["launches", "checks"], help="measure one half")
    arguments = parser.parse_args()
    files = [each.resolve() for each in arguments.files]
    builds = [tools().build]
    if arguments.beside:
        if not (arguments.beside / "test/bin/pass-time").is_file():
            parser.error(f"{arguments.beside} is no build folder that 'tools/dev test' made")
        builds.append(arguments.beside.resolve())

    os.chdir(fresh_folder(tools().build / "bench"))
    row("", ["measured", "beside"][: len(builds)], "goal", "")
    if arguments.only != "checks":
        launches.measure(row)
    if arguments.only == "launches":
        return
    Path("kernels.cu").write_text(modules.cuda_source(2000))
    against_the_compiler(builds, "2000 kernels", "kernels.cu")
    against_the_compiler(builds, "CUB and others", LIBRARIES)
    against_nvcc(LIBRARIES)
    growth(builds, modules.without_shared, 20_000, "flat")
    for generate in modules.kernels, modules.symbols, modules.call_depth, modules.uses:
        growth(builds, generate, 2000, "<= 12x")
        growth(builds, generate, 20_000, "<= 12x")  # the larger is far beyond the processor's cache
    on_files(builds, files or [Path("kernels.ptx")])
    for state, dynamic_type in ("clean", "[0 x i8]"), ("repaired", "i128"):
        one, many = (modules.for_libnvvm(count, dynamic_type) for count in (1, 300))
        against_libnvvm(builds, f"1 kernel, {state}", one, 31, 21, "<= +10%")
        against_libnvvm(builds, f"300 kernels, {state}", many, 5, 3, "<= +5%")


if __name__ == "__main__":
    main()
