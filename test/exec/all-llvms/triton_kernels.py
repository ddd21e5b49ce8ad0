# RUN: %python %s %t
"""Real Triton, compiling for a GPU that need not be there."""

import json
import unittest
from pathlib import Path

from harness import main, run, tools
from under_exec import checked

SCRIPT = tools().source / "test/support/triton_matmul.py"
COMPILE = [tools().toolchain / "jit/bin/python", SCRIPT, "compile"]
CLEAN = "smemfix: checked 1 kernel from Triton: no findings\n"


def cache(name):
    return {"TRITON_CACHE_DIR": str(Path(name).resolve()), "TRITON_DEFAULT_FP_FUSION": "1"}


class Triton(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plain = json.loads(run(COMPILE, env=cache("warm")).stdout)
        assert "cp.async.bulk.tensor" in cls.plain["ptx"]

    def test_counts_it_once_and_changes_nothing(self):
        result = checked(COMPILE, env=cache("cold"))
        self.assertTrue(json.loads(result.stdout) == self.plain, "the kernel changed")
        self.assertEqual(result.stderr, CLEAN)

    def test_sees_a_cached_kernel_and_compiles_it_again_for_a_repair(self):
        cubin = next(Path("warm").glob("*/matmul.cubin"))
        written = cubin.stat().st_mtime_ns
        self.assertEqual(checked(COMPILE, env=cache("warm")).stderr, CLEAN)
        self.assertEqual(cubin.stat().st_mtime_ns, written)

        result = checked(COMPILE, options=["--align=1024"], env=cache("warm"))
        self.assertIn(".extern .shared .align 1024", json.loads(result.stdout)["ptx"])
        self.assertEqual(result.closing, "smemfix: checked 1 kernel from Triton: 1 note; 1 repair")

    def test_simulates_with_the_launch_that_it_knows(self):
        result = checked(COMPILE, options=["--simulate"], env=cache("simulated"))
        (kernel,) = result.report["kernels"]
        self.assertLessEqual(set(result.found), {("note", "not-checked")})
        self.assertRegex(kernel["reason"], "^$|^a guessed launch reached")
        self.assertTrue(0 < kernel["dynamic_bytes_used"] <= self.plain["shared"])

        metadata = next(Path("simulated").glob("*/matmul.json"))
        metadata.write_text(json.dumps(json.loads(metadata.read_text()) | {"shared": 1024}))
        result = checked(COMPILE, options=["--simulate"], env=cache("simulated"))
        self.assertIn("dynamic-size", [rule for _, rule in result.found])


main()
