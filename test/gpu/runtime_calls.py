# REQUIRES: gpu
# RUN: %python %s both %t
"""A GPU gives the answers to which test/run/calls.py holds the stand-ins."""

import json
from pathlib import Path

import gpu
from harness import run, tools
from under_run import INPUTS, recorded_calls


def prepare():
    run(tools().nvcc, "-arch=sm_90", INPUTS / "calls.cu", "-lcuda", "-o", "calls")
    Path("expected.json").write_text(json.dumps(recorded_calls()))


def check():
    for part, expected in json.loads(Path("expected.json").read_text()).items():
        printed = run("./calls", part, timeout=60).stdout
        assert printed == expected, f"{part}:\n{printed}"
    print("every answer is as recorded")


gpu.main(prepare, check)
