"""The steps that the rule tests share; lit.cfg.py makes each a substitution.

cases FILE FOLDER          writes each ";--- NAME" part of FILE to FOLDER/NAME as a complete module
repair IN OUT [OPTION...]  fixes and prints the findings. The input must change, the plugin must
                           agree, and a second run must change nothing
untouched IN [OPTION...]   prints the findings. The input must come back byte for byte
ptxas [FILE] [OPTION...]   assembles for the PTX's own target and prints ptxas's messages
dwarf                      prints the debug variables in the cubin of the PTX on standard input
"""

import re
import sys
from pathlib import Path

import dwarf
from harness import assemble, fresh_folder, module, run, tools


def cases(path, folder):
    folder = fresh_folder(folder)
    parts = re.split(r"^(?:;|//)--- (\S+)\n", Path(path).read_text(), flags=re.M)[1:]
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        body = re.sub(r"^\s*(;|//) ?[A-Z-]+[0-9]*(-[A-Z]+)?:.*\n", "", body, flags=re.M)
        is_whole = "target triple" in body or not name.endswith(".ll")
        (folder / name).write_text(body if is_whole else module(body))


def run_fix(path, options):
    result = run(tools().smemfix, "fix", path, *options, status=None, binary=True)
    assert result.returncode == (": error: " in result.stderr), result.stderr
    return result


def canonical(text):
    printed = run(tools().llvm_bin / "opt", "-S", input=text).stdout
    return re.sub(
        r"^(; ModuleID|source_filename|!nvvm.annotations = !\{\}).*\n", "", printed, flags=re.M
    )


def check_plugin_agrees(path, options, expected):
    if tools().llvm == 7 or not path.endswith(".ll"):
        return
    parameters = ";".join(option.removeprefix("--") for option in options)
    result = run(tools().opt, f"-passes=smemfix<{parameters}>", "-S", path)
    assert canonical(result.stdout) == canonical(expected), "the plugin's result differs"


def repair(path, output, *options):
    result = run_fix(path, options)
    print(result.stderr, end="")
    assert result.stdout != Path(path).read_bytes(), "nothing changed"
    Path(output).write_bytes(result.stdout)
    again = run_fix(output, options)
    assert again.stdout == result.stdout and "repaired with" not in again.stderr, again.stderr
    if result.returncode == 0:
        check_plugin_agrees(path, options, result.stdout)


def untouched(path, *options):
    result = run_fix(path, options)
    print(result.stderr + f"exit status {result.returncode}")
    assert result.stdout == Path(path).read_bytes(), "the input changed"


def ptxas(*arguments):
    files = [each for each in arguments if not each.startswith("-")]
    options = [each for each in arguments if each.startswith("-")]
    print(
        assemble(Path(files[0]).read_text() if files else sys.stdin.read(), *options, status=None)
    )


def print_dwarf():
    for name, type_name, address_class, address in dwarf.variables(sys.stdin.read()):
        place = f" in class {address_class} at {address:#x}" if address is not None else ""
        print(f"{name}: {type_name}{place};")


if __name__ == "__main__":
    steps = {
        "cases": cases,
        "repair": repair,
        "untouched": untouched,
        "ptxas": ptxas,
        "dwarf": print_dwarf,
    }
    steps[sys.argv[1]](*sys.argv[2:])
