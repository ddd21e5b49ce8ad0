# RUN: %python %s %t
"""The stand-ins answer good and bad calls as a GPU did."""

import unittest

from harness import main
from under_run import INPUTS, build, ran, recorded_calls

# The status and the findings of the parts that have any. Those that launch nothing give 2, and a
# refused launch is a gap.
OUTCOMES = {
    **dict.fromkeys(["launches", "streams", "graphs", "driver"], (0, {"not-checked"})),
    "budgets": (1, {"over-budget", "not-checked"}),
    "stray": (1, {"out-of-bounds"}),
    "misaligned": (1, {"misaligned-offset"}),
    "assertion": (0, {"not-checked"}),
    "trap": (0, {"not-checked"}),
    "bad_modules": (2, set()),
}


class Calls(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.program = build(INPUTS / "calls.cu", "calls", "-lcuda")

    def test_answers(self):
        for part, expected in recorded_calls().items():
            with self.subTest(part):
                result = ran(self.program, part, status=None, timeout=60)
                self.assertEqual(result.stdout, expected)
                rules = {rule for severity, rule in result.found if severity != "note"}
                self.assertEqual(
                    (result.returncode, rules), OUTCOMES.get(part, (0, set())), result.stderr
                )

    def test_assertion_reads_as_on_a_gpu(self):
        self.assertRegex(
            ran(self.program, "assertion", status=None).stderr,
            r"calls.cu:\d+: void demand\(int\): block: \[0,0,0\], thread: \[0,0,0\] "
            r"Assertion `truth` failed.\n",
        )

    def test_refused_launch_is_named(self):
        self.assertIn(
            "a launch of nothing() was refused, as on a GPU: a dimension is zero or too large",
            ran(self.program, "launches").gaps,
        )


main()
