# RUN: %python %s %t
"""A baseline silences what it has, wherever that moves, and nothing else."""

import json
import unittest
from pathlib import Path

from harness import main, run, tools
from sources import build

OLD = "void scan(int *out) {\n    tile[40] = 1;\n}\n"


def check(ptx, *options, status):
    return run(tools().program, "check", *options, "-", input=ptx, status=status)


def new_lines(ptx, baseline="base.json"):
    result = check(ptx, "--format=json", f"--baseline={baseline}", status=None)
    lines = [each["line"] for each in json.loads(result.stdout)["findings"]]
    assert result.returncode == bool(lines), result.stderr
    return lines


class Baseline(unittest.TestCase):
    def setUp(self):
        self.written = check(build(OLD), "--write-baseline=base.json", status=0)

    def test_counts_what_it_silences(self):
        self.assertRegex(self.written.stderr, "^smemfix: .*no new findings, 1 in the baseline\n$")
        result = check(build(OLD), "--format=json", "--baseline=base.json", status=0)
        self.assertEqual([each["line"] for each in json.loads(result.stdout)["silenced"]], [2])

    def test_version_1(self):
        self.assertEqual(
            new_lines(build(OLD), Path(__file__).parent / "Inputs/baseline-1.json"), []
        )

    def test_no_entry_depends_on_wording(self):
        inputs = Path(__file__).parent / "Inputs"
        options = "--format=json", "--werror", f"--baseline={inputs / 'declarations-1.json'}"
        result = check((inputs / "declarations.ptx").read_text(), *options, status=0)
        self.assertEqual(len({each["rule"] for each in json.loads(result.stdout)["silenced"]}), 7)

    def test_survives_moves_and_new_builds(self):
        moved = "\r\n// New.\r\n" + OLD.replace(
            "tile[40] = 1;", "\ttile [ 40 ]=1; /* old */ // yes"
        )
        self.assertEqual(new_lines(build(moved, "other/renamed.cu", "sm_80")), [])
        without_source = build(OLD, "gone.cu")
        Path("gone.cu").unlink()
        self.assertEqual(new_lines(without_source), [])

    def test_survives_the_hashes_in_names(self):
        for name in "_ZN32_INTERNAL_{}_4_s_cu__Z1kPi1fEv", "_ZN34_GLOBAL__N__{}_4_s_cu__Z1kPi1fEv":
            check(
                build(OLD, kernel=name.format("11b5f093")), "--write-baseline=base.json", status=0
            )
            self.assertEqual(new_lines(build(OLD, kernel=name.format("77c0ffee"))), [])

    def test_survives_the_order_of_numba_s_compilations(self):
        first, later = (build(OLD).replace("_ZZ4scanPiE4tile", f"_cudapy_smem_{n}") for n in (1, 7))
        check(first, "--write-baseline=base.json", status=0)
        self.assertEqual(new_lines(later), [])

    def test_new_findings_get_through(self):
        self.assertEqual(new_lines(build("    other[50] = 1;\n" + OLD)), [1])
        self.assertEqual(new_lines(build(OLD.replace("40", "41"))), [2])
        self.assertEqual(new_lines(build(OLD, kernel="_Z4sortPi")), [2])

    def test_an_entry_serves_once(self):
        Path("a.ptx").write_text(build(OLD, "a.cu"))
        Path("b.ptx").write_text(build(OLD, "b.cu"))
        result = run(tools().program, "check", "--baseline=base.json", "a.ptx", "b.ptx", status=1)
        self.assertIn("1 error, 1 in the baseline", result.stderr)

    def test_says_what_is_gone(self):
        result = check(build(OLD.replace("40", "4")), "--baseline=base.json", status=0)
        self.assertIn("1 finding in the baseline did not come up", result.stderr)

    def test_is_not_written_from_a_failed_run(self):
        before = Path("base.json").read_text()
        result = check(build(OLD), "--write-baseline=base.json", "missing", status=2)
        self.assertIn("base.json: error: not written", result.stderr)
        self.assertEqual(Path("base.json").read_text(), before)

    def test_is_not_emptied_by_a_run_that_checked_nothing(self):
        before = Path("base.json").read_text()
        Path("empty").mkdir(exist_ok=True)
        for words in ["check", "empty"], ["exec", "true"], ["exec", tools().nvcc[0], "--version"]:
            run(tools().program, "--write-baseline=base.json", words, status=2)
            self.assertEqual(Path("base.json").read_text(), before)

    def test_overwrites_no_input(self):
        Path("tree").mkdir()
        files = {
            "input": build(OLD),
            "tree/k.ptx": build(OLD),
            "k.cu": OLD,
            "launches.json": '{"version": 1, "launches": []}',
        }
        for name, content in files.items():
            Path(name).write_text(content)
        Path("link").symlink_to("input")
        for name in *files, "link":
            words = f"--write-baseline={name}", "--launches=launches.json", "input", "tree"
            result = run(tools().program, "check", *words, status=2)
            self.assertIn("is not overwritten", result.stderr)
        self.assertEqual({name: Path(name).read_text() for name in files}, files)
        run(tools().program, "exec", "--baseline=base.json", "--report=base.json", "true", status=2)
        self.assertEqual(new_lines(build(OLD)), [])

    def test_as_people_save_it(self):
        text = Path("base.json").read_text()
        for content in (
            text.replace("\n", "\r\n").encode("utf-8-sig"),
            text.encode("utf-16"),
            ("// Accepted for now.\n" + text.replace('"}', '",},') + "// End").encode(),
        ):
            Path("saved.json").write_bytes(content)
            self.assertEqual(new_lines(build(OLD), "saved.json"), [])

    def test_faults_are_named(self):
        text = Path("base.json").read_text()
        for content, message in {
            "": "bad.json:1:1: error: this is not JSON",
            text.replace(
                '  {"rule"', '<<<<<<< HEAD\n  {"rule"'
            ): "bad.json:2:1: error: this is not",
            text + text: "bad.json:4:1: error: this is not JSON: text follows",
            text.replace(": 1,", ": 2,"): "version 2, which needs a newer smemfix",
            '{"version": 1, "findings": []}': 'a baseline has the form {"version": 1, "baseline"',
            text.replace('"error"', '"fatal"'): "baseline[0].severity is missing or not valid",
        }.items():
            Path("bad.json").write_text(content)
            self.assertIn(message, check(build(OLD), "--baseline=bad.json", status=2).stderr)
        self.assertIn("No such file", check(build(OLD), "--baseline=none", status=2).stderr)


main()
