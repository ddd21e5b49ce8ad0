# RUN: %python %s %t
"""`run --gpu` before a mock driver, and what `check` makes of the launches that `run` records."""

import json
import sys
import unittest
from pathlib import Path

from harness import main, run, tools
from under_run import INPUTS, command, mock_gpu, ran

SOURCE = INPUTS / "sampled.cu"
MOCK = {}
CLIENT = sys.executable, "-S", INPUTS / "mock_client.py"


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def compile_as(name, *flags):
    run(tools().to_ptx, SOURCE, "-o", name, *flags)
    return name


def setUpModule():
    MOCK.update(mock_gpu())


def on_gpu(*steps, options=(), status=0):
    options = ["--gpu", "--jobs=2", "--write-launches=l.json", *options]
    return ran(*CLIENT, *steps, options=options, env=MOCK, status=status)


def replay(ptx="sampled.ptx", status=0):
    """Only the kernels that were recorded."""
    names = {each["kernel"] for each in recorded()}
    options = "--format=json", "--launches=l.json", *(f"--kernel={name}" for name in names)
    result = run(tools().program, "check", *options, ptx, status=status)
    result.report = json.loads(result.stdout)
    return result


def recorded():
    return json.loads(Path("l.json").read_text())["launches"]


def faults(result):
    found = [each for each in result.report["findings"] if each["severity"] != "note"]
    return sorted((each["severity"], each["rule"], each["message"]) for each in found)


def rules(result):
    return [each[:2] for each in faults(result)]


def lines(result):
    found = next(each for each in result.report["findings"] if each["severity"] == "error")
    return {found["line"], *(each["line"] for each in found["related"])}


def kernel(result):
    return result.report["kernels"][0]


class Sampling(unittest.TestCase):
    def test_each_shape_is_checked_once_and_nothing_changes(self):
        result = on_gpu("correct")
        self.assertEqual(result.stdout, "1010 True 0 True\n")
        self.assertEqual(
            result.closing, "smemfix: sampled 2 launches of 1 kernel (1 in part): no findings"
        )
        self.assertEqual((kernel(result)["blocks"], kernel(result)["blocks_run"]), (102, 6))

    def test_faults_are_found_and_replayed(self):
        for step, rule, mark in (
            ("racy", "race", "races"),
            ("overrun", "out-of-bounds", "races"),
            ("scatter_too_far", "out-of-bounds", "scatters"),
            ("early_read", "race", "reads early"),
        ):
            with self.subTest(step):
                result = on_gpu(step, status=1)
                self.assertEqual(rules(result), [("error", rule)])
                self.assertIn(line_of(mark), lines(result))
                self.assertEqual(faults(replay(status=1)), faults(result))

    def test_correct_launches_are_quiet_and_whole(self):
        for result in on_gpu("scatter", "chain", "maps"), replay():
            self.assertEqual(faults(result), [])
            self.assertEqual(
                [each["simulated"] for each in result.report["kernels"]], ["complete"] * 4
            )

    def test_what_a_copy_cannot_show_is_a_gap(self):
        for step, words in {
            "wait_for_host": "memory that the host or another stream may change",
            "unknown_map": "not one that a cuTensorMapEncode call was seen to make",
            "function_pointer": "its function pointer was made outside this launch",
            "stray": "in no allocation known to the driver",
            "graph": "a launch of reverse is in a graph",
        }.items():
            with self.subTest(step):
                result = on_gpu(step)
                self.assertEqual(rules(result), [("warning", "not-checked")])
                self.assertIn(words, result.stderr)

    def test_a_launch_that_the_gpu_refuses(self):
        result = on_gpu("too_large", status=1)
        self.assertEqual((result.stdout, rules(result)), ("1\n", [("error", "over-budget")]))
        self.assertEqual(rules(replay(status=1)), rules(result))

    def test_a_deadlock_is_told_before_the_gpu_hangs(self):
        self.assertRegex(
            on_gpu("hang", status=1).stderr, "^smemfix: note: hang may now hang the GPU"
        )

    def test_kernels_with_no_ptx_are_one_line(self):
        result = on_gpu("machine_code", "scatter")
        self.assertEqual(result.stderr.count("no PTX"), 1)
        self.assertRegex(result.stderr, "(?s)2 kernels with no PTX for sm_90, .*code=compute_90")

    def test_an_earlier_recording_outlives_a_run_with_none(self):
        Path("l.json").write_text("earlier")
        self.assertIn("no kernel that has PTX", on_gpu("machine_code", status=2).stderr)
        self.assertEqual(Path("l.json").read_text(), "earlier")

    def test_bad_arguments(self):
        for options, words in (
            (["--gpu", "--arch=sm_80"], "leave out --arch"),
            (["--write-launches=absent/l.json"], "No such file"),
            (["--write-launches=sampled.ptx"], "holds code"),
        ):
            self.assertIn(words, run(command(*options), "true", status=2).stderr)


class Recordings(unittest.TestCase):
    def test_only_what_was_read_is_kept(self):
        on_gpu("correct")
        memory = next(each for each in recorded() if each["grid"][0] == 100)["recorded"]["memory"]
        kept = [
            [(part["offset"], len(part["hex"]) // 2) for part in each.get("contents", [])]
            for each in memory
            if "variable" not in each
        ]
        self.assertEqual(kept, [[(0, 512), (49 * 256, 256), (99 * 256, 256)], [], []])

    def test_data_that_decides_nothing_is_left_out(self):
        on_gpu("large")
        self.assertLess(Path("l.json").stat().st_size, 2000)
        self.assertEqual(
            (kernel(replay())["simulated"], kernel(replay())["guessed"]), ("complete", ["data"])
        )
        result = replay(compile_as("later.ptx", "-DNO_BARRIER"), status=1)
        self.assertEqual(rules(result), [("error", "race")])
        self.assertIn(line_of("reverses"), lines(result))

    def test_a_fault_that_needs_made_up_data_is_a_warning(self):
        on_gpu("correct")
        result = replay(compile_as("later.ptx", "-DBRANCHES_ON_MORE"))
        self.assertEqual(rules(result), [("warning", "race")])
        self.assertIn("data that was not recorded decides", kernel(result)["reason"])

    def test_a_new_variable_is_made_up(self):
        """As a true 0, it would send every thread to one place."""
        on_gpu("scatter")
        result = replay(compile_as("later.ptx", "-DNEW_VARIABLE"))
        self.assertEqual((faults(result), kernel(result)["simulated"]), ([], "partial"))

    def test_other_kernels_are_guessed_only_if_asked(self):
        on_gpu("correct")
        words = tools().program, "check", "--launches=l.json", "sampled.ptx"
        self.assertIn("no launch of it was recorded", run(*words, "--werror").stderr)
        self.assertNotIn("matches no kernel", run(*words, "--kernel=scatter").stderr)
        self.assertIn("with a guessed launch", run(*words, "--simulate", status=None).stderr)

    def test_under_exec(self):
        on_gpu("correct")
        build = *tools().to_ptx, "-DNO_BARRIER", SOURCE, "-o", "later.ptx"
        words = "exec", "--error-exitcode=1", "--launches=l.json", "--"
        result = run(tools().host, tools().program, *words, *build, status=1)
        self.assertIn("in reverse<<<2, 64>>>", result.stderr)

    def test_parameters_that_no_longer_fit(self):
        on_gpu("correct")
        result = replay(compile_as("later.ptx", "-DCOUNT=long"), status=2)
        self.assertIn("its parameter 4 has 8 bytes, and had 4; record it again", result.stderr)

    def test_a_kernel_whose_name_has_other_parameters(self):
        on_gpu("correct")
        Path("l.json").write_text(Path("l.json").read_text().replace('"reverse"', '"reverse(int)"'))
        Path("later.ptx").write_text(
            Path("sampled.ptx").read_text().replace("reverse", "_Z7reversef")
        )
        result = run(tools().program, "check", "--launches=l.json", "later.ptx", status=2)
        self.assertIn("the kernel is now 'reverse(float)'", result.stderr)

    def test_long_names_are_told_apart_in_every_build(self):
        def build(anonymous, last):
            name = f"_ZN{len(anonymous)}{anonymous}1kI{'Li1E' * 300}Li{last}EEEvv"
            text = Path("sampled.ptx").read_text().replace("last_races", name)
            Path("long/sampled.ptx").write_text(text)
            return name

        Path("long").mkdir()
        name = build("_GLOBAL__N__11_a_cu_22", 1)
        launch = f"from mock_client import *; launch('{name}', 1, 64, zeros(64), 1)"
        options = "--gpu", "--write-launches=../l.json"
        variables = MOCK | {"PYTHONPATH": str(INPUTS), "PYTHONDONTWRITEBYTECODE": "1"}
        run(command(*options), sys.executable, "-Sc", launch, env=variables, cwd="long", status=1)
        words = tools().program, "check", "--launches=l.json", "long/sampled.ptx"
        build("_GLOBAL__N__333_a_cu_44", 1)
        self.assertNotIn("matches no kernel", run(*words, status=1).stderr)
        build("_GLOBAL__N__11_a_cu_22", 2)
        self.assertIn("matches no kernel", run(*words).stderr)

    def test_faults_in_the_file_are_named(self):
        on_gpu("scatter", "maps")
        text = Path("l.json").read_text()
        for old, new, words in (
            ('"hex": "', '"hex": "x', "hex: expected two hexadecimal digits"),
            ('"offset": 0, "hex"', '"offset": 4, "hex"', "do not lie inside their memory"),
            ('"box": [16', '"box": [999', "a size of the box is zero or too large"),
            ('"gpu": "sm_90"', '"gpu": "H100"', "recorded.gpu: expected a GPU architecture"),
            ('"sample": [0', '"sample": [1, 0', "sample[1]: expected a number from 2"),
        ):
            Path("bad.json").write_text(text.replace(old, new))
            result = run(tools().program, "check", "--launches=bad.json", "sampled.ptx", status=2)
            self.assertIn(words, result.stderr)


main()
