# RUN: %python %s %t
import unittest

from harness import findings, main, run, tools
from samples import SIZED_PTX

HEAD = ".version 8.0\n.target sm_90\n"
BODY = HEAD + ".entry k() {\n"
CASES = {
    ".target sm_90\n": "1:1: error: malformed PTX: a PTX module starts with .version",
    HEAD + "/* open": "3:1: error: malformed PTX: this comment is never closed",
    HEAD + '.file 1 "open\n': "3:9: error: malformed PTX: this string is never closed",
    HEAD
    + ".shared .b8 a[4]\n.shared .b8 b;": "4:1: error: malformed PTX: expected ';' after the declaration",
    HEAD + ".shared .b8 a[x];": "3:15: error: malformed PTX: expected a number",
    HEAD + ".shared .b8 a[0];": "3:13: error: malformed PTX: only an .extern array can be empty",
    HEAD + ".shared a;": "3:9: error: malformed PTX: expected a type",
    HEAD
    + ".shared .align 3 .b8 a;": "3:16: error: malformed PTX: an alignment must be a power of two",
    HEAD + ".shared .b8 a[65536][65537];": "at most 4 GiB",
    HEAD + ".shared .b8 a[99999999999999999999];": "expected a number",
    HEAD + "}": "3:1: error: malformed PTX: expected a directive",
    HEAD + ".global .b8 a[2] = {1,": "the input ends inside a directive",
    BODY
    + "  mov.u32 a, b\n  ret;\n}": "5:3: error: malformed PTX: expected ',' or ';' before this",
    BODY + "  ld.u32 a, [b;\n}": "4:15: error: malformed PTX: a bracket is still open here",
    BODY + "  add.u32 a, , b;\n}": "4:14: error: malformed PTX: expected an operand",
    BODY + "  ret;\0\n}": "4:7: error: malformed PTX: PTX cannot contain this byte",
    HEAD
    + ".extern .shared /* \0 */ .b8 a[4];": "3:20: error: malformed PTX: PTX cannot contain this byte",
    BODY + "  ret;\n": "5:1: error: malformed PTX: the input ends inside a function",
    BODY + "{" * 100_000: "at most 1024 deep",
    BODY + "mov " + "a, " * 2000: "at most 1024 operands",
    BODY + ".param .b8 p[1.5];}": "4:14: error: malformed PTX: expected a number",
    BODY + ".reg .b32 r<99999999>;}": "at most 16777216 registers",
}


class Malformed(unittest.TestCase):
    def test_messages(self):
        for text, message in CASES.items():
            for command in "fix", "check", "layout":
                with self.subTest(message, command=command):
                    result = run(tools().smemfix, command, "-", input=text, status=2)
                    self.assertIn(message, result.stderr)
                    self.assertEqual(result.stdout, "")

    def test_cut_anywhere_in_a_kernel(self):
        for length in range(SIZED_PTX.index(".visible") + 1, SIZED_PTX.rindex("}")):
            result = run(tools().smemfix, "check", "-", input=SIZED_PTX[:length], status=2)
            self.assertRegex(result.stderr, r"^<stdin>:\d+:\d+: error: malformed PTX")

    def test_deep_but_within_the_limits(self):
        self.assertEqual(
            findings(
                BODY + "{" * 1000 + "mov.u32 a, " + "(" * 5000 + "1" + ")" * 5000 + ";" + "}" * 1001
            ),
            [],
        )


main()
