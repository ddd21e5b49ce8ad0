# RUN: %with-module %python %s %t
"""The Python module on text and files. The tool is the judge of what comes through the library."""

import concurrent.futures
import unittest
from pathlib import Path

import smemfix
from harness import assemble, fix, main, run, static_bytes, tools
from samples import FIXED_PTX, SIZED_PTX

EXAMPLE = tools().source / "examples/rust-cuda.ll"

# Thread t stores word t and loads word t ^ shift, with no barrier between.
NEIGHBOURS = """\
.version 8.0
.target sm_90
.address_size 64
.visible .entry neighbours(.param .u64 out, .param .u32 shift) {
  .reg .b32 %r<6>;
  .reg .b64 %rd<2>;
  .shared .align 4 .b8 tile[1024];
  ld.param.u64 %rd1, [out];
  ld.param.u32 %r1, [shift];
  mov.u32 %r2, %tid.x;
  mov.u32 %r3, tile;
  mad.lo.u32 %r3, %r2, 4, %r3;
  st.shared.u32 [%r3], %r2;
  xor.b32 %r4, %r2, %r1;
  mov.u32 %r5, tile;
  mad.lo.u32 %r5, %r4, 4, %r5;
  ld.shared.u32 %r4, [%r5];
  st.global.u32 [%rd1], %r4;
  ret;
}
"""


def saved(text, name="<input>"):
    """Under the name that text in memory has, so that the findings can be equal."""
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return Path(name)


class Text(unittest.TestCase):
    def test_check(self):
        report = smemfix.check(SIZED_PTX)
        self.assertEqual(report, smemfix.check(saved(SIZED_PTX)))
        (fault,) = report.faults
        self.assertEqual(
            (fault.rule, fault.severity, fault.symbol), ("sized-extern", "error", "dyn")
        )
        self.assertEqual(
            [(each.name, each.simulated) for each in report.kernels], [("kernel", "no")]
        )
        printed = run(tools().smemfix, "check", "<input>", status=1).stderr
        with self.assertRaises(AssertionError) as raised:
            report.assert_clean()
        self.assertEqual(str(raised.exception), printed.strip())
        smemfix.check(FIXED_PTX).assert_clean()

    def test_report_cannot_pass_an_assert_by_itself(self):
        self.assertRaises(TypeError, bool, smemfix.check(SIZED_PTX))

    def test_fix(self):
        fixed = smemfix.fix(SIZED_PTX)
        self.assertEqual((fixed.text, fixed.changed, fixed.left.findings), (FIXED_PTX, True, ()))
        self.assertEqual(smemfix.fix(saved(SIZED_PTX)), fixed)
        self.assertEqual(Path("<input>").read_text(), SIZED_PTX)
        self.assertEqual(smemfix.fix(FIXED_PTX), smemfix.Fixed(fixed.data, False, fixed.left))

    def test_layout(self):
        for text in SIZED_PTX, FIXED_PTX, NEIGHBOURS:
            (kernel,) = smemfix.layout(text)
            self.assertEqual([kernel], smemfix.layout(saved(text)))
            self.assertEqual({kernel.name: kernel.static_bytes}, static_bytes(assemble(text)))

    def test_ir_and_bitcode(self):
        text = EXAMPLE.read_text()
        for source in text, EXAMPLE, str(EXAMPLE):
            self.assertEqual([each.rule for each in smemfix.check(source).faults], ["sized-extern"])
            self.assertEqual(smemfix.fix(source).text, fix(text))
        bitcode = run(tools().llvm_bin / "llvm-as", input=text, binary=True).stdout
        fixed = smemfix.fix(bitcode)
        self.assertTrue(fixed.changed and fixed.data.startswith(b"BC"))
        self.assertEqual(smemfix.layout(fixed.data)[0].dynamic_offset, 0x800)

    def test_forms_of_text(self):
        expected = smemfix.check(SIZED_PTX).faults[0]
        for source in (
            SIZED_PTX.encode() + b"\0",
            bytearray(SIZED_PTX.encode()),
            "\ufeff" + SIZED_PTX.replace("\n", "\r\n"),
            SIZED_PTX.replace("comment", "Ω"),
            (SIZED_PTX, None),
            saved(SIZED_PTX, "-o"),
            saved(SIZED_PTX, "two words.ptx"),
        ):
            (fault,) = smemfix.check(source).faults
            self.assertEqual((fault.message, fault.line), (expected.message, expected.line))

    def test_options(self):
        for source in SIZED_PTX, saved(SIZED_PTX):
            self.assertFalse(smemfix.fix(source, keep=["other", "dyn"]).changed)
            self.assertIn(".align 128 .b8 dyn[]", smemfix.fix(source, align=128, werror=False).text)
            smemfix.check(source, disable=["sized-extern", "out-of-bounds"]).assert_clean()
            self.assertEqual(smemfix.layout(source, arch="sm_75")[0].reserved_bytes, 0)

    def test_unusable(self):
        for source, options, message in [
            (SIZED_PTX, {"bogus": True}, "unknown option '--bogus'"),
            (EXAMPLE, {"align": 3}, "power of two"),
            (SIZED_PTX, {"keep": "a\0b"}, "NUL"),
            (EXAMPLE, {"keep": "a\0b"}, "NUL"),
            (SIZED_PTX, {"kernel": "other"}, "other"),
            (SIZED_PTX.replace("}", ""), {}, r"<input>:\d+:\d+: error"),
            ("missing.ptx", {}, "missing.ptx: error: .*No such file"),
            (b"BC\xc0\xde" + bytes(range(60)), {}, "error"),
        ]:
            for call in smemfix.check, smemfix.layout:
                with self.assertRaisesRegex(smemfix.Error, message):
                    call(source, **options)
        self.assertRaisesRegex(smemfix.Error, "No such file", smemfix.fix, "missing.ptx")
        self.assertRaisesRegex(TypeError, "not int", smemfix.check, 3)

    def test_threads(self):
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            texts = {fixed.text for fixed in pool.map(smemfix.fix, [SIZED_PTX] * 32)}
        self.assertEqual(texts, {FIXED_PTX})


class Simulation(unittest.TestCase):
    def test_race(self):
        launch = {"block": 64, "args": ["ptr", 32]}
        report = smemfix.simulate(NEIGHBOURS, **launch)
        self.assertEqual(report, smemfix.simulate(saved(NEIGHBOURS), **launch))
        (race,) = [each for each in report.faults if each.rule == "race"]
        first, second = race.witness.threads
        self.assertEqual(first[0] ^ second[0], 32)
        self.assertEqual({race.line, race.related[0].line}, {13, 17})

    def test_launch_decides(self):
        smemfix.simulate(NEIGHBOURS, block=(64, 1, 1), args="ptr,0").assert_clean()
        report = smemfix.simulate(FIXED_PTX, block=1, dynamic_bytes=512)
        self.assertEqual([each.rule for each in report.faults], ["dynamic-size"])
        smemfix.simulate(FIXED_PTX, block=1, dynamic_bytes=516).assert_clean()

    def test_launch_that_does_not_fit(self):
        for source in NEIGHBOURS, saved(NEIGHBOURS):
            with self.assertRaisesRegex(smemfix.Error, "neighbours"):
                smemfix.simulate(source, args=["ptr", 1, 2])

    def test_gaps_are_not_clean(self):
        outside = NEIGHBOURS.replace(".visible", ".extern .func other();\n.visible")
        report = smemfix.simulate(
            outside.replace("  ret;", "  call other, ();\n  ret;"), block=1, args="ptr,0"
        )
        self.assertRaisesRegex(AssertionError, "not fully simulated", report.assert_clean)
        report.assert_clean(allow_gaps=True)
        self.assertEqual(len(report.gaps), 1)
        self.assertIn("block", smemfix.simulate(NEIGHBOURS).kernels[0].guessed)
        (kernel,) = smemfix.simulate(NEIGHBOURS, block=1, grid=3, args="ptr,0").kernels
        self.assertEqual((kernel.launches, kernel.blocks), (1, 3))
        empty = smemfix.simulate(".version 8.0\n.target sm_90\n")
        self.assertRaisesRegex(AssertionError, "no kernel", empty.assert_clean)


main()
