# RUN: %python %s %t
"""A launch file reaches the simulator, and a fault in one is named by its place."""

import json
import re
import unittest
from pathlib import Path

from harness import main, run, tools

INPUTS = Path(__file__).parent / "Inputs"
VERSION_1 = (INPUTS / "version-1.json").read_text()


def check(content, *options, status):
    Path("l.json").write_bytes(content.encode() if isinstance(content, str) else content)
    command = "check", "--format=json", "--launches=l.json", *options, INPUTS / "kernels.ptx"
    return run(tools().program, *command, status=status)


def errors(content, *options):
    found = json.loads(check(content, *options, status=None).stdout)["findings"]
    return [(each["rule"], each["symbol"]) for each in found if each["severity"] == "error"]


def one(**fields):
    return json.dumps({"version": 1, "launches": [{"kernel": "by_argument", **fields}]})


ALL = [("dynamic-size", "dyn"), ("out-of-bounds", "first"), ("out-of-bounds", "second")]


class Files(unittest.TestCase):
    def test_version_1(self):
        self.assertEqual(errors(VERSION_1), ALL)
        mended = VERSION_1.replace('"dynamic_bytes": 64', '"dynamic_bytes": 256')
        self.assertEqual(errors(mended.replace("40]", "31]").replace("50}", "31}")), [])

    def test_options_override_it(self):
        self.assertEqual(errors(VERSION_1, "--dynamic-bytes=256"), ALL[1:])

    def test_contents(self):
        for buffer, expected in (
            ({"ptr": "u32", "fill": 32}, ALL[1:2]),
            ({"ptr": "u32", "values": "iota"}, []),
            ({"ptr": "u32", "values": "fill=32"}, ALL[1:2]),
            ({"ptr": "u32", "values": ["0", "0x20"]}, ALL[1:2]),
            ("ptr(u32:0,0x20)", ALL[1:2]),
        ):
            arguments = [buffer, {"struct": {"8": {"u32": 0}}}, None, None]
            self.assertEqual(errors(one(block=1, args=arguments)), expected)

    def test_as_people_save_it(self):
        for content in (
            VERSION_1.replace("\n", "\r\n").encode("utf-8-sig"),
            VERSION_1.encode("utf-16"),
            re.sub(r"(?<=[ [])(\d+)(?=[],}])", r"\1.0", VERSION_1),
            re.sub(r"(?<=[ [])(\d+)(?=[],}])", r'"\1"', VERSION_1),
            VERSION_1.replace("[32, 2]", '"32 x 2"').replace(": 64", ": [64]"),
            "// Ours.\n" + VERSION_1.replace("null]", "null,]"),
        ):
            self.assertEqual(errors(content), ALL)

    def test_the_manual_s_example(self):
        page = (tools().source / "docs/launch-files.md").read_text()
        result = check(re.search(r"```json\n(.*?)```", page, re.S)[1], status=0)
        gaps = [each["reason"] for each in json.loads(result.stdout)["unchecked"]]
        self.assertEqual(len(gaps), 3)
        self.assertIn("the launch for 'gather*' matches no kernel", gaps)

    def test_faults_are_named(self):
        for content, message in {
            VERSION_1.replace("[32, 2],", "[32, 2]"): "l.json:2:44: error: this is not JSON",
            VERSION_1.replace(": 1, ", ": 3, ", 1): "version 3, which needs a newer smemfix",
            "[]": 'a launch file has the form {"version": 1, "launches": [...]}',
            one(kernel=None): 'launches[0]: it needs "kernel"',
            one(threads=32): "launches[0]: unknown field 'threads'; the fields are kernel, block",
            one(block=[64, 32]): "launches[0].block: expected at most 1024",
            one(block="1,024"): "launches[0].block: '1,024' could be one number or several",
            one(block=1.5): "launches[0].block: expected a whole number, not 1.5",
            one(grid=[1, None]): "launches[0].grid[1]: expected a number, not null",
            one(args=[1, "pointer"]): "launches[0].args[1]: in 'args=pointer', expected ptr",
            one(args=["1,024"]): "launches[0].args[0]: expected one argument",
            one(args=["1;block=2"]): "launches[0].args[0]: in 'args=1;block=2', expected ','",
            one(args=[{"ptr": "u32"}]): "launches[0].args[0]: give either 'values' or 'fill'",
            one(args=[{"ptr": "u32", "values": [1, []]}]): "launches[0].args[0].values[1]: ",
            one(args=[{"struct": {"size": 1}}]): "args[0].struct: 'size' is not a byte offset",
            one(args=[{"struct": {"8": {"int": 1}}}]): "args[0].struct.8: unknown field 'int'",
            one(args=[{"tensormap": {"box": 8}}]): "expected both 'box' and 'element'",
        }.items():
            with self.subTest(message):
                self.assertIn(message, check(content, status=2).stderr)

    def test_a_launch_that_does_not_fit(self):
        result = check(one(args=["ptr"]), status=2)
        self.assertRegex(result.stderr, "kernels.ptx.*: error: .*by_argument")
        self.assertIn("by_argument", json.loads(result.stdout)["unchecked"][0]["reason"])


main()
