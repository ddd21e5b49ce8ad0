# REQUIRES: gpu, all
# RUN: %python %s both %t
"""cuda-gdb prints the right element after the repair, and before it only where none was needed."""

import re
from pathlib import Path

import gpu
from harness import assemble, llc, module, run, tools

HERE = Path(__file__).resolve().parent

# Each expression's value, and whether it is readable without the repair.
FROM_CLANG = {"fixed[3]": ("103", True), "dyn[3]": ("203", False), "same[4]": ("2.5", False)}
FROM_IR = {
    "window[3]": ("303", False),
    "generic[3]": ("303", True),
    "tagged[3]": ("303", False),
    "shared_array.data[3]": ("303", False),
    "local_array.data[3]": ("403", True),
    "direct[3]": ("303", False),
    "from_two[1]": ("303", False),
    "automatic[3]": ("303", True),
}
PROGRAMS = {
    "clang": ("debugger.cu:9", FROM_CLANG),
    "llc": ("pointers.cu:20", FROM_IR),
    "nvvm": ("pointers.cu:20", FROM_IR),
}


def prepare():
    source = HERE / "Inputs" / "debugger.cu"
    assert "stop here" in source.read_text().splitlines()[8]
    Path("before.ll").write_text(
        module((HERE.parent / "rules/debug-info/Inputs/pointers.ll").read_text())
    )
    run(tools().program, "fix", "before.ll", "-o", "after.ll")
    for stage, clang in ("before", tools().clang), ("after", tools().clang_with_plugin):
        programs = {
            "clang": run(clang, "-O0", "-g", "-S", source, "-o", "-").stdout,
            "llc": llc(Path(f"{stage}.ll").read_text(), "-O0"),
            "nvvm": run(
                tools().nvvm_client, "-arch=compute_90", "-g", "-opt=0", f"{stage}.ll"
            ).stdout,
        }
        for name, ptx in programs.items():
            assemble(ptx, "-g", output=f"{name}.{stage}.cubin")


def debug(name, stage):
    place, expressions = PROGRAMS[name]
    commands = ["set breakpoint pending on", f"break {place}", "run"]
    for expression in expressions:
        commands += [f"echo \\n<{expression}>", f"print {expression}"]
    launch = gpu.launcher([{"path": f"{name}.{stage}.cubin", "dynamic": 64}])
    options = [word for command in commands for word in ("-ex", command)]
    output = run(
        "sh",
        "-c",
        'exec "$@" 2>&1',
        "sh",
        "cuda-gdb",
        "-q",
        "-batch",
        options,
        "--args",
        launch,
        status=None,
        timeout=120,
    ).stdout
    assert "Breakpoint 1," in output, output
    return dict(re.findall(r"^<(\S+)>(?:\$\d+ = )?(.*)", output, re.M))


def check():
    printed = {
        (name, stage): debug(name, stage) for name in PROGRAMS for stage in ("before", "after")
    }
    wrong = []
    for name, (_, expressions) in PROGRAMS.items():
        for expression, (value, readable_before) in expressions.items():
            before, after = (printed[name, stage].get(expression) for stage in ("before", "after"))
            print(f"{name}: {expression}: before: {before}; after: {after}")
            if after != value or (before == value) != readable_before:
                wrong.append((name, expression))
    assert not wrong, wrong


gpu.main(prepare, check)
