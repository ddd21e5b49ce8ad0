# RUN: %with-module %toolchain/numba/bin/python %s %t
"""numba kernels that have never been launched, on a machine that may have no GPU."""

import inspect
import re
import runpy
import unittest
from pathlib import Path

import numpy
import smemfix
from harness import main, tools
from numba import cuda, float32, int32

VALUES = numpy.zeros(128, "float32")


@cuda.jit
def reverse(values, waits):
    tile = cuda.shared.array(128, float32)
    t = cuda.threadIdx.x
    tile[t] = values[t]
    if waits:
        cuda.syncthreads()
    values[t] = tile[127 - t]  # the load


@cuda.jit
def scatter(pair, z, places, matrix):
    words = cuda.shared.array(0, int32)
    words[places[cuda.threadIdx.x] + pair[1] + matrix.shape[1]] = pair[0] + z.real


@cuda.jit
def excused(values):
    tile = cuda.shared.array(32, float32)
    tile[cuda.threadIdx.x] = values[0]
    cuda.syncthreads()
    values[0] = tile[32]  # smemfix: ignore[out-of-bounds]


@cuda.jit
def count(places, out):
    bins = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    bins[t] = 0
    cuda.syncthreads()
    bins[int32(places[300_000 - t]) % 128] += 1
    cuda.syncthreads()
    out[t] = bins[t]


class Kernels(unittest.TestCase):
    def test_layout_by_values_or_types(self):
        for args in [VALUES, True], [float32[::1], int32]:
            (kernel,) = smemfix.layout(reverse, args=args, arch="sm_80")
            self.assertEqual((kernel.static_bytes, kernel.arch), (512, "sm_80"))
        compiled = cuda.compile_ptx(reverse.py_func, (float32[::1], int32), cc=(9, 0))
        self.assertEqual(smemfix.layout(compiled)[0].static_bytes, 512)

    def test_says_what_is_missing(self):
        self.assertRaisesRegex(smemfix.Error, "pass args=", smemfix.check, reverse)
        device_function = cuda.jit(device=True)(lambda: None)
        self.assertRaisesRegex(smemfix.Error, "no kernel", smemfix.check, device_function)

    def test_the_manuals_example(self):
        blocks = re.findall(
            r"(?s)```python\n(.*?)```", (tools().source / "docs/python.md").read_text()
        )
        code = next(each for each in blocks if "smemfix.simulate(reverse" in each)
        Path("right.py").write_text(code)
        runpy.run_path("right.py")["test_reverse"]()
        Path("wrong.py").write_text(code.replace("cuda.syncthreads()", ""))
        with self.assertRaisesRegex(AssertionError, r"wrong.py:\d+.*\[race\]\n.*wrong.py:\d+"):
            runpy.run_path("wrong.py")["test_reverse"]()

    def test_large_array_by_name_and_findings_in_python(self):
        for step, rules in (1, []), (2, ["race"]):
            places = numpy.arange(300_001, dtype="float32") // step
            report = smemfix.simulate(count[1, 128], args={"out": VALUES, "places": places})
            self.assertEqual([each.rule for each in report.faults], rules)
        (race,) = report.faults
        self.assertEqual(race.demangled, "bins")
        self.assertIn("cuda.atomic.add", race.help)

    def test_ignore_comment(self):
        smemfix.check(excused, args=[VALUES]).assert_clean()

    def test_race_at_its_source_line(self):
        smemfix.simulate(reverse[128, 128], args=[VALUES, numpy.True_]).assert_clean()
        report = smemfix.simulate(reverse[128, 128], args=[VALUES, False])
        (race,) = [each for each in report.faults if each.rule == "race"]
        lines, first = inspect.getsourcelines(reverse.py_func)
        load = first + next(i for i, line in enumerate(lines) if "# the load" in line)
        self.assertEqual(race.severity, "error")
        self.assertIn((__file__, load), [(p.file, p.line) for p in (race, *race.related)])

    def test_launch_and_arguments_reach_the_kernel(self):
        def simulate(places, dynamic_bytes, **launch):
            args = [(1, numpy.int16(2)), 1j, numpy.array(places, "int32"), numpy.zeros((5, 3))]
            return smemfix.simulate(scatter[128, 2, 0, dynamic_bytes], args=args, **launch)

        def rules(report):
            return [each.rule for each in report.faults]

        report = simulate([0, 10], 64)
        report.assert_clean()
        self.assertEqual(report.kernels[0].dynamic_bytes_used, 4 * (10 + 2 + 3 + 1))
        self.assertEqual(rules(simulate([0, 11], 64)), ["dynamic-size"])
        self.assertEqual(rules(simulate([0, 11], 64, block=1)), [])


main()
