# RUN: %python %s %t
"""Generated copies leave in memory what they left on an H200, and the same tensor maps are refused.
test/gpu/copies.py compares many more, and writes the digests."""

import collections
import sys
import unittest
from pathlib import Path

import harness
from harness import run, tools

RECORDED = (Path(__file__).parent / "Inputs/copy-digests.txt").read_text().splitlines()


class Copies(unittest.TestCase):
    maxDiff = None

    def compare(self, lines, status):
        counts = collections.Counter(line.split()[0] for line in lines)
        requests = [f"{family}:{count}" for family, count in counts.items()]
        program = [sys.executable, "-S", "-m", "copy_kernels", *requests]
        result = run(tools().smemfix, "run", "--werror", "--", program, status=status)
        self.assertEqual(result.stdout.splitlines(), lines)

    def test_correct_copies_are_exact_and_get_no_finding(self):
        self.compare([line for line in RECORDED if not line.startswith("edges")], 0)

    def test_doubtful_copies_fail_or_pass_as_there(self):
        self.compare([line for line in RECORDED if line.startswith("edges")], 1)


harness.main()
