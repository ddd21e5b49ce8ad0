# RUN: %python %s %t
"""Users' suites under `pytest --smemfix`, and other Python programs under `smemfix run`."""

import os
import re
import shutil
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import main, run, tools
from pytest_suites import SUITES, caches, packages_of
from under_run import INPUTS, command, mock_gpu, ran


def python_of(environment):
    return tools().toolchain / environment / "bin/python"


def pytest(*words, python="pytest", before=None, env=None, status=1):
    """The result also has `failures`: the message of each test that failed, by its name."""
    path = os.pathsep.join([f"{tools().build}/lib/python", packages_of("pytest")])
    variables = caches() | {"PYTHONPATH": path, "PYTEST_PLUGINS": "smemfix.pytest_plugin"}
    words = [python_of(python), "-m", "pytest", "--junitxml=out.xml", "--rootdir=.", *words]
    Path("out.xml").write_text("<none/>")
    result = run(before or tools().host, words, env=variables | (env or {}), status=status)
    cases = ElementTree.parse("out.xml").iter("testcase")
    result.failures = {
        case.get("name"): each.text for case in cases for each in case.iter("failure")
    }
    return result


def setUpModule():
    shutil.copytree(SUITES, ".", dirs_exist_ok=True)


class Plugin(unittest.TestCase):
    def test_fails_only_the_test_at_fault(self):
        own_python = f"popen//python={python_of('pytest')}"
        for words in [], ["--dist=load", "--tx=popen", f"--tx={own_python}"]:
            result = pytest("--smemfix", "driver_suite.py", *words)
            self.assertEqual(set(result.failures), {"test_overrun", "test_unsupported"})
            self.assertRegex(result.failures["test_overrun"], r"(?s)bounds\].*driver_suite.py:\d+")
            self.assertIn("cannot carry out cuTexObjectCreate", result.failures["test_unsupported"])
            self.assertIn("checked 3 launches of 1 kernel", result.stdout)
            self.assertEqual(result.stderr, "")

    def test_on_a_gpu(self):
        """A faulty shape fails each test that launches it, and a clean one is checked once."""
        words = "--smemfix=gpu", "gpu_suite.py"
        result = pytest(*words, env=mock_gpu() | {"MOCK_CLIENT": str(INPUTS)})
        self.assertEqual(set(result.failures), {"test_racy[0]", "test_racy[1]"})
        self.assertIn("sampled 3 launches of 2 kernels: 0 warnings, 0 gaps", result.stdout)
        self.assertEqual(result.stderr.count("2 kernels with no PTX"), 1)

    def test_does_nothing_without_its_option(self):
        result = pytest("driver_suite.py::test_no_launch", env={"IS_PLAIN": "1"}, status=0)
        self.assertNotIn("= smemfix =", result.stdout)

    def test_nothing_passes_unchecked(self):
        result = pytest("--smemfix=sm_100", "driver_suite.py::test_no_launch", status=2)
        self.assertRegex(result.stdout, "(?s)as on sm_100.*no test launched a kernel")
        result = pytest("--smemfix", "driver_suite.py::test_right", env={"AT_IMPORT": "1"})
        self.assertRegex(result.stdout, r"(?s)\[out-of-bounds\].*1 passed")

    def test_takes_the_options_of_a_run_around_it(self):
        test = "--smemfix", "driver_suite.py::test_overrun"
        pytest(*test, before=command("--write-baseline=known.json"))
        pytest(*test, before=command("--baseline=known.json"), status=0)


class PlantedFaults(unittest.TestCase):
    def assert_found(self, text, suite, mark):
        """`mark` ends in the rule, and stands in a comment at the line to blame."""
        lines = Path(suite).read_text().splitlines()
        found = re.findall(rf"{suite}:(\d+):\d+: (?:error|warning): .*\[(.*)\]", text)
        marked = [lines[int(line) - 1].partition("# FAULT")[2] for line, _ in found]
        pairs = zip(marked, found, strict=True)
        self.assertTrue(any(f"{mark} {rule}" in each for each, (_, rule) in pairs), text)

    def test_numba(self):
        result = pytest("--smemfix", "numba_suite.py", python="numba")
        self.assertIn("11 failed, 6 passed, 1 xfailed", result.stdout)
        for text in result.failures.values():
            self.assert_found(text, "numba_suite.py", "")
        # It works on today's GPUs, so it is only a warning.
        self.assertRegex(result.stdout, r"warning: .*\[barrier-divergence\]")
        self.assertIn("race on rows[", result.failures["test_fault[warp_in_step]"])
        self.assertRegex(
            result.failures["test_fault[no_barrier]"],
            r"(?s)race on tile\[.*no_barrier\[1, 128, 0, 256\].*cuda\.syncthreads\(\)",
        )

    def test_triton_and_gluon(self):
        result = pytest("--smemfix", "triton_suite.py", python="jit")
        self.assertIn("10 failed, 2 passed", result.stdout)
        for name, text in result.failures.items():
            self.assert_found(text, "triton_suite.py", name.partition("[")[2][:-1])
        self.assertIn("of 'x'", result.failures["test_fault[input]"])
        self.assertIn("async_copy.wait_group", result.failures["test_fault[wait]"])
        self.assertRegex(result.stdout, "not checked: total with size: 1024.*Triton rejects")
        # The kernel is in Triton's cache now, with the lines of the first file.
        os.mkdir("other")
        shutil.move("triton_suite.py", "other")
        result = pytest("--smemfix", "other/triton_suite.py::test_fault[wait]", python="jit")
        self.assertRegex(
            result.failures["test_fault[wait]"], r"other/triton_suite.py:\d+:\d+: error"
        )


class Run(unittest.TestCase):
    def test_cubins_fresh_and_cached(self):
        client = python_of("numba"), "compiler_client.py"
        lines = Path("compiler_client.py").read_text().splitlines()
        for step in "make", "load":
            findings = ran(*client, step, env=caches(), status=1).report["findings"]
            self.assertEqual(
                {each["kernel"] for each in findings}, {"direct", "of_cubins", "optimised"}
            )
            for each in findings:
                self.assertEqual(Path(each["file"]).name, "compiler_client.py")
                self.assertIn("// RACE", lines[each["line"] - 1])
        shutil.rmtree("cache")
        self.assertIn(
            "clear the program's cache", ran(*client, "load", env=caches(), status=2).stderr
        )

    def test_says_what_cannot_run(self):
        simulated = {"NUMBA_ENABLE_CUDASIM": "1"}
        result = ran(python_of("numba"), "-c", "import numba.cuda", env=simulated, status=2)
        self.assertIn("NUMBA_ENABLE_CUDASIM is set", result.stderr)
        result = ran(python_of("jit"), "-c", "import cupy; cupy.zeros(1)", env=caches(), status=2)
        self.assertIn("give a RawKernel or RawModule to smemfix.simulate", result.stderr)


main()
