# RUN: %python %s %t
"""Following registers from a symbol to its uses. ptxas takes every case."""

import unittest

from harness import alignments, assemble, findings, fix, main

HEAD = """.version 8.0
.target sm_90
.address_size 64
.shared .align 1 .b8 s[256];
.shared .align 1 .b8 other[256];
.func late(.param .b32 p); .func leave() { exit; }
.func (.param .b32 result) plus16(.param .b32 p) {
  .reg .b32 r; ld.param.b32 r, [p]; add.s32 r, r, 16; st.param.b32 [result], r; ret;
}
.visible .entry kernel(.param .u32 n) {
  .reg .b32 a, b, c, t; .reg .b64 d, e, %SP; .reg .pred p;
  mov.u32 t, %tid.x; setp.eq.u32 p, t, 0;
"""
TAIL = """
}
.func late(.param .b32 p) { .reg .b32 r; ld.param.b32 r, [p]; st.shared.u64 [r+8], 0; ret; }
"""
USE = "st.shared.u64 [a], 0;"
RAISED = ("alignment", "note")

# The findings, which are all about s.
CASES = {
    "by name": ([RAISED], "st.shared.u64 [s+8], 0;"),
    "generic": ([RAISED], "mov.u64 d, s; cvta.shared.u64 d, d; mul.wide.u32 e, t, 8; add.s64 d, d, e; st.u64 [d], 0;"),
    "multiply and add": ([RAISED], f"mov.u32 b, s; mad.lo.s32 a, t, 24, b; {USE}"),
    "register reused": ([RAISED], f"mov.u32 a, other; st.shared.u8 [a+1], 0; mov.u32 a, s; {USE}"),
    "loop": ([RAISED], f"mov.u32 a, s; again: {USE} add.s32 a, a, 8; @p bra again;"),
    "call result": ([RAISED], f"mov.u32 b, s; {{ .param .b32 x; .param .b32 y; st.param.b32 [x], b; call (y), plus16, (x); ld.param.b32 a, [y]; }} {USE}"),
    "callee defined later": ([RAISED], "mov.u32 b, s; { .param .b32 x; st.param.b32 [x], b; call late, (x); }"),
    "stack slot": ([RAISED], f"mov.u32 b, s; st.u32 [%SP+8], b; mov.u32 c, other; st.u32 [%SP+12], c; ld.u32 a, [%SP+8]; {USE}"),
    "rounds itself": ([], f"mov.u32 a, s; add.s32 a, a, 7; and.b32 a, a, -8; {USE}"),
    "pads itself": ([], f"mov.u32 a, s; and.b32 b, a, 7; sub.s32 c, 8, b; add.s32 a, a, c; {USE}"),
    "misaligned": ([("misaligned-offset", "error")], f"mov.u32 b, s; shl.b32 c, t, 3; or.b32 c, c, 4; add.s32 a, b, c; {USE}"),
    "address tested": ([], f"mov.u32 a, s+4; and.b32 b, a, 7; setp.eq.u32 p, b, 0; @p {USE}"),
    "misaligned in a callee": ([("misaligned-offset", "error")], "mov.u32 b, s+2; { .param .b32 x; st.param.b32 [x], b; call late, (x); }"),
    "misaligned on one path": ([("misaligned-offset", "warning")], f"ld.param.u32 a, [n]; @p mov.u32 a, s+4; {USE}"),
    "launch argument": ([RAISED, ("misaligned-offset", "warning")], f"ld.param.u32 b, [n]; shl.b32 b, b, 2; mov.u32 a, s; add.s32 a, a, b; {USE}"),
    "past the end": ([("out-of-bounds", "error")], "mov.u32 a, s; add.s32 a, a, 250; st.shared.u8 [a+6], 0;"),
    "by subscript": ([("out-of-bounds", "error")], "ld.shared.u8 a, s[256];"),
    "past the end behind a branch": ([("out-of-bounds", "warning")], "@p bra over; ld.shared.u8 a, [s+256]; over:"),
    "past the end after a branch": ([("out-of-bounds", "error")], "@p bra over; ld.shared.u8 a, [s]; over: ld.shared.u8 a, [s+256];"),
    "past the end after a trap": ([("out-of-bounds", "warning")], "@p trap; ld.shared.u8 a, [s+256];"),
    "past the end after a callee's exit": ([("out-of-bounds", "warning")], "call leave; ld.shared.u8 a, [s+256];"),
    "past the end after a later function": ([("out-of-bounds", "warning")], "{ .param .b32 x; call late, (x); } ld.shared.u8 a, [s+256];"),
    "misaligned after a trap on its low bits": ([("misaligned-offset", "error")], f"mov.u32 a, s+4; and.b32 b, a, 7; setp.ne.u32 p, b, 0; @p trap; {USE}"),
    "before the start": ([("out-of-bounds", "error")], "ld.shared.u8 a, [s+-1];"),
    "back from the end": ([], "mov.u32 a, s; add.s32 a, a, 256; again: st.shared.u8 [a+-1], 0; add.s32 a, a, -1; @p bra again;"),
    "overwritten by a load": ([], "mov.u32 a, s; ld.shared.u8 a, [a]; st.shared.u64 [a+4], 0;"),
}  # fmt: skip


class Flow(unittest.TestCase):
    def test_cases(self):
        for name, (expected, body) in CASES.items():
            with self.subTest(name):
                text = HEAD + body + TAIL
                assemble(text)
                found = findings(text)
                self.assertEqual(
                    [(each["rule"], each["severity"], each["symbol"]) for each in found],
                    [(*each, "s") for each in expected],
                )
                self.assertEqual(
                    fix(text), text.replace("1 .b8 s[", "8 .b8 s[") if RAISED in expected else text
                )
                self.assertEqual(alignments(fix(text))["other"], 1)

    def test_unoptimised_branches_may_be_dead(self):
        text = HEAD + "@p bra over; st.shared.u64 [s+4], 0; over:" + TAIL
        self.assertEqual([each["severity"] for each in findings(text)], ["error"])
        self.assertEqual(
            [each["severity"] for each in findings(text.replace("sm_90", "sm_90, debug"))],
            ["warning"],
        )

    def test_position_in_the_ptx_or_the_source(self):
        text = HEAD + "  ld.shared.u8 a, [s+256];" + TAIL
        (found,) = findings(text)
        self.assertEqual(
            (found["file"], found["line"], found["column"], found["function"]),
            ("<stdin>", 13, 3, "kernel"),
        )
        (found,) = findings(
            text.replace("  ld.shared", "  .loc 2 70 9\n  ld.shared") + '.file 2 "k.cu"\n'
        )
        self.assertEqual((found["file"], found["line"], found["column"]), ("k.cu", 70, 9))


main()
