# RUN: %python %s %t
"""What `smemfix run` says and returns, for programs that are right, wrong or beyond it."""

import json
import re
import shutil
import signal
import unittest
from pathlib import Path

from harness import main, run, tools
from under_exec import compile_c
from under_run import INPUTS, build, command, ran

SOURCE = INPUTS / "program.cu"
RACE = [("error", "race")]


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def setUpModule():
    build(SOURCE, "program.o", "-c", "-g", "-O2")
    build("program.o", "program")


class Statuses(unittest.TestCase):
    def test_correct_program_keeps_its_streams(self):
        result = ran("./program", "correct", "correct", "guarded")
        self.assertEqual(result.stdout, "63\n63\ncudaSuccess\n")
        self.assertEqual(result.stderr, "smemfix: checked 3 launches of 2 kernels: no findings\n")
        kernel = next(k for k in result.report["kernels"] if "reverse" in k["name"])
        wanted = {"simulated": "complete", "guessed": [], "launches": 2, "blocks": 2}
        wanted |= {"blocks_run": 2, "accesses": 2, "accesses_reached": 2}
        self.assertEqual({key: kernel[key] for key in wanted}, wanted)

    def test_launches_are_recorded_for_check(self):
        live = ran("./program", "correct", "racy", options=["--write-launches=l.json"], status=1)
        words = "check", "--format=json", "--launches=l.json", "--kernel=reverse", "program"
        replayed = json.loads(run(tools().program, *words, status=1).stdout)["findings"]
        wanted = [(each["message"], each["line"], each["help"]) for each in live.report["findings"]]
        self.assertEqual(
            [(each["message"], each["line"], each["help"]) for each in replayed], wanted
        )

    def test_status_is_the_commands_own(self):
        ran("./program", "correct", "fail", status=7)
        ran("./program", "correct", "crash", status=-signal.SIGABRT)

    def test_error_comes_before_all_else(self):
        self.assertEqual(ran("./program", "racy", "unsupported", "fail", status=1).found, RACE)

    def test_nothing_launched(self):
        self.assertIn("the command launched no kernel", ran("./program", status=2).stderr)
        self.assertIn("cannot run './absent'", ran("./absent", status=2).stderr)

    def test_call_that_is_not_carried_out_is_named_once(self):
        twice = "./program unsupported unsupported; ./program unsupported correct"
        result = ran("sh", "-c", twice, status=2)
        self.assertEqual(result.stdout.count("cudaErrorNotSupported"), 3)
        self.assertEqual(result.stderr.count("cannot carry out cudaIpcGetMemHandle"), 1)

    def test_bad_arguments(self):
        for options, words in [
            (["--format=sarif"], "needs --report=FILE"),
            (["--block=32"], "only 'check', 'layout' and 'exec' take"),
            (["--arch=sm_9"], "takes a GPU architecture"),
            (["--report=absent/report.json"], "No such file"),
        ]:
            result = run(command(*options), "./program", "correct", status=2)
            self.assertEqual(result.stdout, "")
            self.assertIn(words, result.stderr)
        result = run(command(), "true", env={"SMEMFIX_SIMD": "mmx"}, status=2)
        self.assertIn("SMEMFIX_SIMD takes", result.stderr)


class Findings(unittest.TestCase):
    def test_appears_once_with_its_launch(self):
        shutil.copy("program", "twin")
        result = ran("sh", "-c", "./program racy & ./twin racy racy; wait", status=1)
        (finding,) = result.report["findings"]
        lines = {finding["line"], *(each["line"] for each in finding["related"])}
        self.assertLessEqual({line_of("WRITES"), line_of("READS")}, lines)
        self.assertEqual(finding["space"], "shared")
        launch = rf"in reverse<false><<<1, 64>>>, launched at \S*program.cu:{line_of('LAUNCHES')}\n"
        self.assertRegex(result.stderr, launch)
        self.assertIn("9 launches", result.closing)

    def test_says_how_to_get_the_host_line(self):
        run("strip", "program", "-o", "stripped")
        result = ran("./stripped", "racy", status=1)
        self.assertIn("unknown line (build with -g to see it)", result.stderr)

    def test_global_memory(self):
        overrun = ran("./program", "overrun", status=1)
        self.assertEqual(overrun.stdout, "cudaErrorIllegalAddress\n")
        (finding,) = overrun.report["findings"]
        self.assertEqual((finding["space"], finding["line"]), ("global", line_of("POKES")))
        self.assertEqual(finding["related"][-1]["line"], line_of("OVERRUNS"))
        self.assertIn("freed", ran("./program", "freed", status=1).report["findings"][0]["message"])

    def test_too_many_bytes_are_the_launchs_fault(self):
        (finding,) = ran("./program", "greedy", status=1).report["findings"]
        self.assertEqual((finding["rule"], finding["line"]), ("over-budget", line_of("ASKS")))

    def test_comment_speaks_for_its_own_launch(self):
        self.assertIn("1 ignored", ran("./program", "excused").closing)
        self.assertEqual(ran("./program", "excused", "racy", status=1).found, RACE)

    def test_options_choose_what_is_checked(self):
        both = "./program", "racy", "guarded"
        ran(*both, options=["--disable=race,uninitialized"])
        chosen = ran(*both, options=["--kernel=guarded(int*, unsigned int)", "--jobs=1"])
        self.assertEqual(len(chosen.report["kernels"]), 1)
        self.assertIn("matches no kernel", ran(*both, options=["--kernel=x"], status=2).stderr)
        self.assertEqual(ran("./program", "correct", options=["--quiet"]).stderr, "")
        self.assertNotIn(" | ", ran(*both, options=["--brief"], status=1).stderr)

    def test_baseline(self):
        ran("./program", "racy", options=["--write-baseline=known.json"])
        known = ["--baseline=known.json"]
        self.assertIn("1 in the baseline", ran("./program", "racy", options=known).closing)
        found = ran("./program", "racy", "overrun", options=known, status=1).found
        self.assertEqual(found, [("error", "out-of-bounds")])

    def test_accepted_fault_leaves_a_gap_if_it_ends_its_launch(self):
        ran("./program", "overrun", options=["--write-baseline=all.json"])
        ran("./program", "overrun", options=["--werror", "--baseline=all.json"])
        known = json.loads(Path("all.json").read_text())
        known["baseline"] = [each for each in known["baseline"] if each["rule"] != "not-checked"]
        Path("fault.json").write_text(json.dumps(known))
        result = ran(
            "./program", "overrun", options=["--werror", "--baseline=fault.json"], status=1
        )
        self.assertRegex(result.stderr, r"not checked to its end: a fault .*\[not-checked\]")

    def test_closing_line_counts_excuses(self):
        self.assertIn("no findings; 1 idiom excused", ran("./program", "alike").closing)

    def test_other_formats(self):
        run(command("--format=sarif", "--report=out.sarif"), "./program", "racy", status=1)
        results = json.loads(Path("out.sarif").read_text())["runs"][0]["results"]
        self.assertEqual([each["ruleId"] for each in results], ["race"])
        run(command("--format=html", "--report=out.html"), "./program", "racy", status=1)
        data = json.loads(re.search(r'id="results">(.*?)</', Path("out.html").read_text(), re.S)[1])
        self.assertEqual([each["size"] for each in data["kernels"][0]["variables"]], [256])
        self.assertEqual([each["module"] for each in data["sightings"]], [0])


class Processes(unittest.TestCase):
    def test_threads(self):
        result = ran("./program", "threads")
        self.assertEqual(result.stdout, "100 100 100 100\ncudaSuccess\n")
        self.assertIn("400 launches", result.closing)

    def test_fork(self):
        self.assertEqual(ran("./program", "forks").stdout, "2 2 2 cudaSuccess\n")

    def test_crash_loses_no_finding(self):
        self.assertEqual(ran("./program", "racy", "crash", status=1).found, RACE)

    def test_launch_that_never_ends_does_not_pass(self):
        result = ran("sh", "-c", "./program correct die; true", status=2)
        self.assertIn("a launch of linger(int volatile*) was not checked", result.stderr)

    def test_untouched_memory_costs_nothing(self):
        self.assertEqual(ran("./program", "untouched").stdout, "1 small\ncudaSuccess\n")

    def test_host_cannot_read_device_memory(self):
        self.assertEqual(ran("./program", "dereference", status=None).stdout, "")

    def test_stand_in_refuses_to_run_unchecked(self):
        environment = {"LD_LIBRARY_PATH": str(tools().private / "cuda")}
        result = run(tools().host, "./program", "correct", env=environment, status=9)
        self.assertIn("works only under 'smemfix run'", result.stderr)


class Code(unittest.TestCase):
    def test_architectures(self):
        newer = ran("./program", "describe", "correct", options=["--arch=sm_120"])
        self.assertEqual(newer.stdout, "12.0 101376\n63\ncudaSuccess\n")
        older = ran("./program", "correct", options=["--arch=sm_80"], status=2)
        self.assertIn("an sm_80 GPU cannot run; give --arch=sm_90", older.stderr)

    def test_static_runtime(self):
        run(tools().nvcc, "-arch=sm_90", "program.o", "-o", "static")
        self.assertIn("link it with nvcc -cudart shared", ran("./static", status=2).stderr)
        link = [*tools().nvcc, "-arch=sm_90", "program.o", "-o", "relinked"]
        script = '"$@" && ./relinked correct'
        self.assertEqual(ran("sh", "-c", script, "sh", link).stdout, "63\ncudaSuccess\n")

    def test_vendor_library(self):
        """It asks for the private part of NVIDIA's driver, as cublasCreate does."""
        library = """
            int cuGetExportTable(const void **table, const void *id);
            int create(void) { const void *table; return !cuGetExportTable(&table, &table); }"""
        for name, words in ("libcublas.so", "needs a real GPU"), ("libnvrtc.so", "launched no"):
            path = compile_c(library, name, "-shared", "-fPIC")
            client = "int create(void); int main(void) { return create(); }"
            compile_c(client, "client", path, "-Wl,--allow-shlib-undefined")
            (gap,) = ran("./client", status=2).gaps
            self.assertIn(words, gap)


main()
