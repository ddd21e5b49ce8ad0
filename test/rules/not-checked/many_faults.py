# RUN: %python %s %t
"""Any finding may be silenced, so each fault has its own, or a warning says that some have none."""

import unittest
from collections import Counter

from harness import findings, main, module, run, tools

HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n.shared .align 16 .b8 tile[128];\n"
GAP = ("not-checked", "warning")


def kinds(text, *options):
    return Counter((each["rule"], each["severity"]) for each in findings(text, *options))


def stores(base, offsets):
    return "".join(f"st.shared.u32 [{base}+{offset}], 0;\n" for offset in offsets)


def kernel(body):
    return f".entry kernel() {{\n.reg .b32 t, at;\n{body}}}\n"


def by_thread(count):
    start = "mov.u32 t, %tid.x; mov.u32 at, tile; mad.lo.u32 at, t, 4, at;\n"
    return HEAD + kernel(start + stores("at", [4] * count))


class ManyFaults(unittest.TestCase):
    def test_constant_overruns_between_others(self):
        text = HEAD + kernel(stores("tile", [200, 160, 0, 180, -8, -4, 124]))
        self.assertEqual(kinds(text), {("out-of-bounds", "error"): 5})

    def test_constant_overruns_in_a_callee(self):
        body = stores("at", [200, 160, 0, 180])
        callee = f".func f(.reg .b32 at) {{\n{body}}}\n"
        text = HEAD + callee + kernel("mov.u32 at, tile; call f, (at);\n")
        self.assertEqual(kinds(text), {("out-of-bounds", "error"): 3})

    def test_constant_overruns_in_a_callee_in_ir(self):
        pointer = "i32 addrspace(3)*"
        body = "".join(
            f"%p{i} = getelementptr i32, {pointer} %p, i32 {i}\n"
            f"store i32 0, {pointer} %p{i}, align 4\n"
            for i in (50, 40, 0, 45)
        )
        text = module(
            "@word = internal addrspace(3) global i32 undef, align 4\n"
            f"define internal void @f({pointer} %p) {{\n{body}ret void\n}}\n"
            f"define void @kernel() {{\ncall void @f({pointer} @word)\nret void\n}}"
        )
        self.assertEqual(kinds(text), {("out-of-bounds", "error"): 3})

    def test_misaligned_offsets(self):
        text = HEAD + kernel(stores("tile", [2, 10, 6, 14]))
        self.assertEqual(kinds(text), {("misaligned-offset", "error"): 4})

    def test_one_source_line_is_one_finding(self):
        body = ".loc 1 7 0\n" + stores("tile", [128, 132, 136])
        text = HEAD + '.file 1 "unrolled.cu"\n' + kernel(body)
        self.assertEqual(kinds(text), {("out-of-bounds", "error"): 1})

    def test_too_many_constant_overruns(self):
        self.assertIn(GAP, kinds(HEAD + kernel(stores("tile", range(128, 4096, 4)))))

    def test_simulated_overruns(self):
        stopped = ("not-checked", "note")  # the overrun leaves the window, which ends a launch
        found = kinds(by_thread(40), "--block=32")
        self.assertEqual(found, {("out-of-bounds", "error"): 40, stopped: 1})

    def test_text_sums_up_repeats(self):
        command = [tools().smemfix, "check", "--block=32", "-"]
        text = run(*command, input=by_thread(40), status=1).stderr
        self.assertEqual(text.count("[out-of-bounds]"), 8)
        self.assertIn("32 more like these", text)

    def test_too_many_simulated_overruns(self):
        self.assertIn(GAP, kinds(by_thread(2000), "--block=32"))


main()
