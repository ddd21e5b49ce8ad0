# RUN: %python %s %t
"""The faults that smemfix was made for, and their repairs, give what they give on a GPU."""

import json
import unittest
from pathlib import Path

import gpu
import managed_programs
from harness import fix, llc, main, run, tools
from samples import rust_cuda
from under_exec import GPU_INPUTS
from under_run import command, ran


def launch(ptx, status, **shape):
    Path("kernel.ptx").write_text(ptx)
    result = ran(gpu.launcher([{"path": "kernel.ptx", **shape}]), status=status)
    return json.loads(result.stdout), result.found


class FoundingFaults(unittest.TestCase):
    def test_rust_cuda_loses_252_words_and_then_none(self):
        def outcome(ir, status):
            out, found = launch(llc(ir), status, threads=256, dynamic=1024)
            return out[256], out[257], sum(out[i] != i for i in range(256)), found

        *before, found = outcome(rust_cuda(), 1)
        self.assertEqual(before, [0x410, 0x400, 252])
        self.assertIn(("error", "sized-extern"), found)
        self.assertEqual(outcome(fix(rust_cuda()), 0), (0x400, 0x800, 0, []))

    def test_two_dynamic_names_give_1_and_then_2(self):
        def outcome(clang):
            ptx = run(clang, "-O2", "-S", GPU_INPUTS / "two_names.cu", "-o", "-").stdout
            out, found = launch(ptx, 0, dynamic=4)
            return out[0], found

        self.assertEqual(outcome(tools().bare_clang), (1, [("warning", "dynamic-alias")]))
        self.assertEqual(outcome(tools().bare_clang_with_plugin), (2, []))

    def test_two_dynamic_names_are_shown_where_they_are_used(self):
        ptx = run(tools().to_ptx, GPU_INPUTS / "two_names.cu", "-o", "-").stdout
        Path("kernel.ptx").write_text(ptx)
        result = ran(
            gpu.launcher([{"path": "kernel.ptx", "dynamic": 4}]), options=["--arch=sm_90a"]
        )
        self.assertRegex(result.stderr, r"two_names.cu:6:\d+: warning: .*\[dynamic-alias\]")

    def test_flangs_managed_pointer_is_null_and_then_right(self):
        managed_programs.prepare("-lcudart")
        managed_programs.check(command())


main()
