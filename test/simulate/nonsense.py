# RUN: %python %s
"""Instructions with any modifiers and operands, which ptxas would refuse, do the simulator no harm."""

import json
import random
import re

from harness import run, tools

words = str.split
TABLE = (tools().source / "pass" / "isa" / "table.c").read_text()
ROWS = [name for row in re.findall(r'^ +[A-Z]+\("([\w. ]+)', TABLE, re.M) for name in row.split()]
ROWS = [name for name in ROWS if name not in ("bra", "brx")]
# Those whose operands say the most are tried the most.
ROWS += 3 * [
    name for name in ROWS if re.match("ld|st|atom|red|cp|mbar|w|tc|call|mov|bar|mma", name)
]
MODIFIERS = words("""
shared shared shared::cluster global local param const to sync aligned trans v2 v4 v8 x1 x4 x128
m8n8 m16n16 m16n8k16 m64n256k16 m999n999k999 m64n8k1 a b c row col and popc cas exch add inc lt
hi wide sat rni ftz up all any ballot arrive init inval expect_tx complete_tx try_wait parity
noinc arrive_drop pending_count wait wait_group commit_group read 1d 2d 5d im2col sp
multicast::cluster bulk_group mbarrier::complete_tx::bytes proxy async relaxed acquire volatile
cta_group::2 kind::f16 red ld st""")
TYPES = words("""
pred b1 s4 s8 b8 b16 f16 f16x2 u32 s32 b32 f32 tf32 e4m3 s64 b64 f64 b128 b999""")
VALUES = words("""
%zero %lane %own %own %generic %unknown %unwritten %descriptor %huge %p %q !%p _ tile gate
dynamic stack input given inner %tid.x %clock 0 1 4 16 32 128 255 -1 65536 2147483647 0f7FC00000
0x8000000000000000""")
PLACES = words("""
%own %own %generic tile tile+4088 gate gate dynamic stack input %unknown %huge 0""")
PLACES += ["%generic, {%lane, 0}", "input, {0}", "tile+-1", "stack+63", "%own+1"]
HEADER = """.version 8.7
.target sm_100a
.address_size 64
.extern .shared .align 16 .b8 dynamic[];
.func (.param .b8 result[3]) inner(.reg .b32 %a, .param .align 1 .b8 bytes[13]) { ret; }
.func given() { .local .b8 big[9000]; call given; }
"""
START = """(.param .u64 input) {
.shared .align 1024 .b8 tile[4096]; .shared .align 8 .b64 gate; .local .align 8 .b8 stack[64];
.reg .b64 %zero, %lane, %own, %generic, %unknown, %unwritten, %descriptor, %huge; .reg .pred %p, %q;
mov.u32 %zero, 0; mov.u32 %lane, %tid.x; mad.lo.u32 %own, %lane, 16, tile; not.b64 %huge, %lane;
cvta.shared.u64 %generic, %own; ld.param.u64 %unknown, [input]; ld.shared.u32 %unwritten, [%own];
mov.b64 %descriptor, 0x4000004000010040; setp.lt.u32 %p, %lane, 5; setp.eq.u32 %q, %unknown, 64;
setp.eq.u32 %p, %lane, 0; @%p mbarrier.init.shared.b64 [gate], 1; setp.lt.u32 %p, %lane, 5;
"""
END = """st.shared.v4.u32 [%own], {%zero, %lane, %unknown, %huge}; @%p st.u32 [%generic], %unwritten;
@%q st.shared.b64 [tile], %descriptor; }
"""


def operand(chance):
    values = chance.choices(VALUES, k=chance.choice([1, 2, 3, 4, 8, 40]))
    listed = ", ".join(values)
    address = f"[{chance.choice(PLACES)}]"
    forms = values[0], address, f"{{{listed}}}", f"({listed})", "|".join(values[:2])
    return chance.choices(forms, [10, 5, 2, 0.5, 0.5])[0]


def instruction(chance):
    parts = [chance.choice(ROWS), *chance.choices(MODIFIERS, k=chance.randrange(6))]
    parts += chance.choices(TYPES, k=chance.choice([0, 1, 1, 1, 2, 3]))
    operands = ", ".join(operand(chance) for _ in range(chance.randrange(7)))
    return f"{chance.choice(['', '', '', '@%p ', '@!%q '])}{'.'.join(parts)} {operands};\n"


def module(seeds):
    bodies = ("".join(map(instruction, [random.Random(seed)] * 3)) for seed in seeds)
    return HEADER + "".join(f".entry k{i}{START}{body}{END}" for i, body in enumerate(bodies))


if __name__ == "__main__":
    COUNT = 1500
    command = tools().smemfix, "check", "--format=json", "--block=40", "-"
    result = run(*command, input=module(range(COUNT)), status=None, timeout=300)
    assert result.returncode in (0, 1), result.stderr
    kernels = json.loads(result.stdout)["kernels"]
    assert len(kernels) == COUNT
    assert sum(each["launches"] for each in kernels) > COUNT / 2
