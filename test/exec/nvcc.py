# RUN: %python %s %t
"""Real nvcc. The judge of a repair is what nvcc alone makes of the corrected source."""

import re
import unittest
from pathlib import Path

from harness import main, run, tools
from under_exec import CORRECT, FAULTY, OVERRUN, TWO_NAMES, checked, compile_c

SEVERAL = ["-t2", "-gencode=arch=compute_90,code=[sm_90,compute_90]"]
SEVERAL += ["-gencode=arch=compute_100a,code=sm_100a"]
REPAIRED = [("note", "alignment")]


def nvcc(source, *options):
    """Without -keep, an object holds the names of temporary files."""
    Path("k.cu").write_text(source)
    return [*tools().nvcc, "-keep", *options, "k.cu", "-o", "out"]


def plain_output(source, *options):
    run(nvcc(source, *options))
    return Path("out").read_bytes()


class Nvcc(unittest.TestCase):
    def assert_made(self, expected):
        self.assertTrue(Path("out").read_bytes() == expected, "the outputs differ")

    def test_changes_nothing_in_a_correct_build(self):
        options = ["-arch=sm_90", "-c", "-MD", "-MF", "k.d"]
        expected, dependencies = plain_output(CORRECT, *options), Path("k.d").read_text()
        result = checked(nvcc(CORRECT, *options))
        self.assert_made(expected)
        self.assertEqual(Path("k.d").read_text(), dependencies)
        self.assertEqual(result.stderr, "smemfix: checked 1 kernel from nvcc: no findings\n")

    def test_mends_each_cubin_and_the_embedded_ptx(self):
        expected = plain_output(CORRECT, "-fatbin", *SEVERAL)
        result = checked(nvcc(FAULTY, "-fatbin", *SEVERAL))
        self.assert_made(expected)
        self.assertEqual(result.found, REPAIRED)
        self.assertEqual(result.report["findings"][0]["arch"], "sm_90,sm_100a")
        self.assertEqual(result.closing, "smemfix: checked 1 kernel from nvcc: 1 note; 1 repair")

    def test_repairs_ptx_on_standard_output(self):
        expected = plain_output(CORRECT, "-arch=sm_90", "-ptx")
        result = checked(nvcc(FAULTY, "-arch=sm_90", "-ptx")[:-1], "-", binary=True)
        self.assertEqual(result.stdout, expected)

    def test_debug_build(self):
        """Its cubin differs from run to run, and no declaration aligns its dynamic region."""
        expected = plain_output(CORRECT, "-arch=sm_90", "-ptx", "-G").decode()
        result = checked(nvcc(CORRECT, "-arch=sm_90", "-cubin", "-G"))
        self.assertEqual(read("k.ptx"), expected)
        self.assertRegex(result.stderr, r"(warning|error): with debug info .*\[alignment\]")

    def test_leaves_a_correct_kernel_that_fix_would_tidy(self):
        source = FAULTY.replace("barriers[6]", "barriers[16]")
        expected = plain_output(source, "-arch=sm_90", "-ptx")
        self.assertIn("repaired", run(tools().program, "fix", "out").stderr)
        checked(nvcc(source, "-arch=sm_90", "-ptx"))
        self.assert_made(expected)

    def test_rdc_keeps_a_sized_extern_that_another_unit_defines(self):
        source = """extern __shared__ int one;
            extern "C" __global__ void k(int *out) { one = out[0]; __syncthreads(); out[1] = one; }"""
        expected = plain_output(source, "-arch=sm_90", "-rdc=true", "-ptx")
        self.assertRegex(expected.decode(), r"\.extern \.shared .* one;")
        result = checked(nvcc(source, "-arch=sm_90", "-rdc=true", "-ptx"))
        self.assertEqual(result.found, [("note", "sized-extern")])
        self.assert_made(expected)

    def test_merges_two_names_before_the_optimiser(self):
        one_name = TWO_NAMES.replace("b[0]", "a[0]")
        for options in ["-arch=sm_90", "-lineinfo"], ["-arch=sm_100a", "-use_fast_math"]:
            expected = plain_output(one_name, "-ptx", *options).decode()
            result = checked(nvcc(TWO_NAMES, "-cubin", *options))
            self.assertEqual(result.found, [("note", "dynamic-alias")])
            stores = [re.findall(r"\t(?:mov|st)\..*", each) for each in (expected, read("k.ptx"))]
            self.assertEqual(stores[0], stores[1])
            self.assertIn(", 2;", expected)

    def test_lists_what_goes_to_link_time_optimisation(self):
        result = checked(nvcc(FAULTY, "-arch=sm_90", "-dlto", "-dc"))
        self.assertIn("[alignment]", result.stderr)
        self.assertNotIn("repaired", result.stderr)
        self.assertRegex(result.stderr, r"k\.cu: note: not checked: with -dlto")
        result = checked(nvcc(FAULTY, "-gencode=arch=compute_90,code=lto_90", "-dc"))
        self.assertEqual(result.closing, "smemfix: checked 0 kernels: 1 warning; 1 not checked")

    def test_an_error_fails_the_build_only_if_asked(self):
        command = nvcc(OVERRUN, "-arch=sm_90", "-ptx", "-lineinfo")
        result = checked(command, env={"SMEMFIX_LOG": "log"})
        self.assertRegex(result.stderr, r"k\.cu:6:\d+: error: .*\[out-of-bounds\]\n +6 \| ")
        self.assertRegex(read("log"), r"^\S*k\.cu:6:\d+: error: .*\n  note: .*\n  help: .*\n\n$")
        by_check = run(tools().program, "check", "--format=json", "out", status=1).stdout
        self.assertEqual(
            by_check.partition('"kernels"')[0], read("report.json").partition('"kernels"')[0]
        )
        checked(command, options=["--error-exitcode=9"], status=9)

    def test_the_build_goes_on_if_smemfix_crashes(self):
        saboteur = """
            #include <signal.h>
            #include <string.h>
            __attribute__((constructor)) static void crash(int count, char **words) {
                if (count > 1 && strcmp(words[1], "worker") == 0) raise(SIGKILL);
            }"""
        library = compile_c(saboteur, "crash.so", "-shared", "-fPIC")
        expected = plain_output(FAULTY, "-arch=sm_90", "-cubin")
        command = nvcc(FAULTY, "-arch=sm_90", "-cubin")
        result = checked("sh", "-c", f'LD_PRELOAD=$LD_PRELOAD:{library} exec "$@"', "sh", command)
        self.assert_made(expected)
        self.assertRegex(
            result.stderr, r"^\S*k\.cu: warning: not checked: smemfix failed \(Killed\)"
        )

    def test_an_assembler_that_rejects_nvccs_repaired_ptx_gets_the_original(self):
        compile_c(read(Path(__file__).parent / "Inputs/choosy_ptxas.c"), "ptxas")
        result = checked(
            "sh", "-c", '"$@" && ./ptxas out', "sh", nvcc(FAULTY, "-arch=sm_90", "-ptx")
        )
        self.assertIn(("error", "alignment"), result.found)
        self.assertRegex(result.stderr, r"(?s)^assembled .*not checked: ptxas rejects the repaired")

    def test_a_failing_compilation_is_as_it_was(self):
        command = nvcc("__global__ void k() { missing(); }", "-ptx")
        plain = run(command, status=None)
        result = run(tools().program, "exec", "--quiet", "--", command, status=plain.returncode)
        self.assertEqual(result.stderr, plain.stderr)
        self.assertIn("missing", plain.stderr)


def read(path):
    return Path(path).read_text()


main()
