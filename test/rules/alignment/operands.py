# RUN: %python %s %t
"""The operand table, by way of inline assembly and of PTX. ptxas vouches for each instruction."""

import unittest

from harness import alignments, assemble, fix, main, module

TENSOR_LOAD = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
REGISTERS = ".reg .b32 r<8>; .reg .b64 g; .reg .f32 f<8>; .reg .b16 h; .reg .pred p;"

# A and B are addresses, D is a matrix descriptor of A; then what A and B need.
CASES = [
    ("ld.shared.u8 h, [A]", 1, 1),
    ("ld.volatile.shared::cta.v2.b16 {h, h}, [A+4]", 4, 1),
    ("st.shared.v4.f32 [A], {f0, f1, f2, f3}", 16, 1),
    ("atom.shared.add.noftz.f16x2 r0, [A], r1", 4, 1),
    ("atom.shared.cas.b64 g, [A], g, g", 8, 1),
    ("red.shared.add.u32 [A], 1", 4, 1),
    ("cp.async.ca.shared.global [A], [g], 4", 4, 1),
    ("cp.async.ca.shared.global [A], [g], 8, r0", 8, 1),
    ("cp.async.cg.shared.global.L2::128B [A+16], [g], 16", 16, 1),
    ("cp.async.mbarrier.arrive.noinc.shared.b64 [A]", 8, 1),
    ("mbarrier.init.shared::cta.b64 [A], 1", 8, 1),
    ("@p mbarrier.try_wait.parity.shared.b64 p, [A], r0", 8, 1),
    ("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r0, r1}, [A]", 16, 1),
    ("stmatrix.sync.aligned.m8n8.x1.shared.b16 [A], {r0}", 16, 1),
    ("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [A], [g], 64, [B]", 16, 8),
    ("cp.async.bulk.global.shared::cta.bulk_group [g], [A], r0", 16, 1),
    ("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [g], [A], 32", 16, 1),
    (f"{TENSOR_LOAD} [A], [g, {{r0, r1}}], [B]", 128, 8),
    ("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [g, {r0}], [A]", 128, 1),
    ("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [g, {r0}], [A]", 128, 1),
    (
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [A], {r0, r1, r2, r3}, [B]",
        16,
        8,
    ),
    (
        "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [A], r0, [B]",
        4,
        8,
    ),
    (
        "wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {r0, r1, r2, r3, r4, r5, r6, r7}, [A]",
        32,
        1,
    ),
    ("wmma.load.b.sync.aligned.col.m16n16k16.shared.s8 {r0, r1}, [A]", 8, 1),
    ("wmma.store.d.sync.aligned.row.m16n16k16.shared.f16 [A], {r0, r1, r2, r3}", 16, 1),
    (
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {f0, f1, f2, f3}, D, D, p, 1, 1, 0, 0",
        16,
        1,
    ),
    ("tensormap.replace.tile.rank.shared::cta.b1024.b32 [A], r0", 128, 1),
    (
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [g], [A], 128",
        128,
        1,
    ),
    ("st.bulk.weak.shared::cta [A], 64, 0", 8, 1),
    ("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [A], 32", 4, 1),
    ("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [A]", 8, 1),
    ("tcgen05.cp.cta_group::1.128x256b [r0], D", 16, 1),
    ("tcgen05.mma.cta_group::1.kind::f16 [r0], D, D, r1, p", 16, 1),
    (
        "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [A], [B]",
        16,
        8,
    ),
]


def with_operands(instruction, a, b, descriptor):
    return instruction.replace("[A", f"[{a}").replace("[B", f"[{b}").replace(" D", f" {descriptor}")


def as_ptx(instruction):
    target = (
        "sm_100a" if instruction.startswith(("tcgen05", "st.bulk", "clusterlaunch")) else "sm_90a"
    )
    return f""".version 8.7
.target {target}
.address_size 64
.shared .align 1 .b8 a[1024];
.shared .align 1 .b8 b[1024];
.visible .entry kernel() {{
  {REGISTERS} .reg .b32 x, y, low; .reg .b64 descriptor;
  mov.u32 x, a; mov.u32 y, b;
  bfe.u32 low, x, 4, 14; cvt.u64.u32 descriptor, low; or.b64 descriptor, descriptor, 0x4000000000000000;
  {with_operands(instruction, "x", "y", "descriptor")};
}}
"""


def as_assembly(instruction):
    return module(f"""
@a = addrspace(3) global [1024 x i8] undef, align 1
@b = addrspace(3) global [1024 x i8] undef, align 1
define void @kernel() {{
  %a = ptrtoint [1024 x i8] addrspace(3)* @a to i32
  %masked = and i32 %a, 262143
  %low = lshr i32 %masked, 4
  %wide = zext i32 %low to i64
  %descriptor = or i64 %wide, 4611686018427387904
  %unused = call i32 asm sideeffect "{{ {REGISTERS} {with_operands(instruction, "$1", "${2}", "$3")}; }}", "=r,r,l,l,~{{memory}}"(i32 %a, [1024 x i8] addrspace(3)* @b, i64 %descriptor)
  ret void
}}""")


class Operands(unittest.TestCase):
    def test_table(self):
        for instruction, a, b in CASES:
            with self.subTest(instruction):
                assemble(as_ptx(instruction))
                for text in as_ptx(instruction), as_assembly(instruction):
                    self.assertEqual(alignments(fix(text)), {"a": a, "b": b})

    def test_copy_size_as_an_operand(self):
        text = as_assembly("cp.async.ca.shared.global [A], [g], $3").replace(
            "i64 %descriptor)", "i64 8)"
        )
        self.assertEqual(alignments(fix(text))["a"], 8)

    def test_unknown_instruction_needs_nothing(self):
        for text in as_ptx("future.op.b128 [A], r0"), as_assembly("future.op.b128 [A], r0"):
            self.assertEqual(fix(text), text)


main()
