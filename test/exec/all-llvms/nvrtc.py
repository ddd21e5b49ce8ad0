# RUN: %python %s %t
"""Real NVRTC. The judge of a repair is what NVRTC alone makes of the corrected source."""

import json
import re
import unittest
from pathlib import Path

from harness import main, run, tools
from under_exec import CORRECT, FAULTY, checked, compile_c

INPUTS = Path(__file__).resolve().parent.parent / "Inputs"
JIT = tools().toolchain / "jit"
JOBS = [JIT / "bin/python", INPUTS / "nvrtc_jobs.py"]
# What the repaired PTX must carry through NVRTC's front end a second time.
AWKWARD = r"""
__constant__ int table[2] = {1, 2};
extern "C" __global__ void prints(int i) { printf("100%% \"%d\"\n", table[i]); }
"""


def machine_code(cubin):
    """With the static shared bytes and other resources of each kernel."""
    Path("dumped.cubin").write_bytes(bytes.fromhex(cubin))
    folder = tools().toolchain / "cuobjdump/bin"
    options = ["-sass", "-res-usage", "-fun", "kernel", "dumped.cubin"]
    dump = run(folder / "cuobjdump", options, env={"PATH": str(folder)}).stdout
    return re.findall(r"/\* 0x\w+ \*/|SHARED:\d+", dump)


class Nvrtc(unittest.TestCase):
    def compile_thrice(self, *modes):
        """The corrected source alone and under exec, which must agree, and the faulty one."""
        correct, faulty = (
            [[client, source + AWKWARD, options] for client, *options in modes]
            for source in (CORRECT, FAULTY)
        )
        expected = json.loads(run(JOBS, input=json.dumps(correct)).stdout)
        result = checked(JOBS, input=json.dumps(correct + faulty), loads_our_code=True)
        outputs = json.loads(result.stdout)
        self.assertTrue(outputs[: len(modes)] == expected, "a correct program changed")
        self.assertEqual(result.report["unchecked"], [])
        return expected, outputs[len(modes) :], result

    def test_gives_the_bytes_of_the_corrected_source(self):
        expected, repaired, result = self.compile_thrice(
            ["bindings", "-arch=compute_90"],
            ["bindings", "--gpu-architecture=sm_90a", "-maxrregcount=32", "-std=c++17"],
            ["bindings", "-arch=sm_100a", "--fmad=false", "-Xptxas", "-O1"],
            ["cupy", "-arch=sm_90", "-ftz=true", "--device-as-default-execution-space"],
        )
        self.assertEqual([a == b for a, b in zip(expected, repaired, strict=True)], [True] * 4)
        self.assertEqual(result.found, [("note", "alignment")])
        self.assertRegex(result.closing, r"^smemfix: checked \d+ kernels from NVRTC: 1 note; 1 rep")

    def test_gives_its_machine_code_with_line_info_and_rdc(self):
        expected, repaired, _ = self.compile_thrice(
            ["bindings", "-arch=sm_90", "-lineinfo"], ["bindings", "-arch=sm_90", "-rdc=true"]
        )
        for (_, expected_cubin), (ptx, cubin) in zip(expected, repaired, strict=True):
            self.assertIn(".extern .shared .align 128", ptx)
            self.assertEqual(machine_code(cubin), machine_code(expected_cubin))
            self.assertGreater(len(machine_code(cubin)), 20)
        self.assertIn(b".debug_line".hex(), repaired[0][1])

    def test_failures_and_link_time_optimisation(self):
        jobs = [["bindings", "syntax error", []], ["bindings", FAULTY, ["-arch=sm_90", "-dlto"]]]
        result = checked(JOBS, input=json.dumps(jobs), loads_our_code=True)
        self.assertEqual(json.loads(result.stdout)[0], "NVRTC_ERROR_COMPILATION")
        self.assertRegex(result.stderr, r"^k\.cu: warning: not checked: with -dlto")

    def test_a_client_that_links_it(self):
        library = next(JIT.glob("lib/python3.*/site-packages/nvidia/cu13/lib/libnvrtc.so.13"))
        source = (INPUTS / "nvrtc_client.c").read_text()
        client = compile_c(source, "client", library, f"-Wl,-rpath,{library.parent}")
        result = checked(client, FAULTY, "-arch=compute_90", loads_our_code=True)
        self.assertEqual(result.stdout, run(client, CORRECT, "-arch=compute_90").stdout)


main()
