"""What the tests of `smemfix run` share."""

import json
import re
from pathlib import Path

from harness import run, tools

INPUTS = Path(__file__).resolve().parent.parent / "run" / "Inputs"


def command(*options):
    """The words that come before a program."""
    return [*tools().host, tools().program, "run", *options, "--"]


def ran(*words, options=(), **keywords):
    """Runs the words under run. The result also has the `report`, and from it the `found` severities
    and rules and the `gaps`, and the `closing` line."""
    report = Path("report.json").resolve()
    result = run(command(f"--report={report}", *options), *words, **keywords)
    result.report = json.loads(report.read_text())
    result.found = [(each["severity"], each["rule"]) for each in result.report["findings"]]
    result.gaps = [each["reason"] for each in result.report["unchecked"]]
    result.closing = result.stderr.rstrip("\n").rpartition("\n")[2]
    return result


def build(source, output, *flags):
    run(tools().nvcc, "-arch=sm_90", "-lineinfo", "-cudart", "shared", source, "-o", output, *flags)
    return Path(output).resolve()


def mock_gpu():
    """Builds the mock driver, and the PTX that its client loads. Returns the variables it needs."""
    Path("mock").mkdir()
    flags = "-shared", "-fPIC", "-w", "-Wl,-Bsymbolic,-soname,libcuda.so.1", "-ldl"
    source = INPUTS / "mock_driver.c", "-I", tools().source / "tools"
    run(tools().cc, *source, *flags, "-o", "mock/libcuda.so.1")
    run(tools().to_ptx, INPUTS / "sampled.cu", "-o", "sampled.ptx")
    return {"LD_LIBRARY_PATH": str(Path("mock").resolve())}


def recorded_calls():
    """What each part of calls.cu printed on a GPU."""
    text = (INPUTS / "calls.expected").read_text()
    return dict(re.findall(r"^== (\w+)\n((?:(?!== ).*\n)*)", text, re.M))
