# RUN: %python %s %t
"""NVVM intrinsics. llc turns each into PTX, in which the same needs must be found."""

import unittest

from harness import alignments, fix, main, run, tools

A, B = "ptr addrspace(3) @a", "ptr addrspace(3) @b"
CLUSTER_A = "ptr addrspace(7) addrspacecast (ptr addrspace(3) @a to ptr addrspace(7))"
GENERIC_A = "ptr addrspacecast (ptr addrspace(3) @a to ptr)"
GLOBAL = "ptr addrspace(1) %global"
HALVES = "{" + ", ".join(["<2 x half>"] * 8) + "}"

CASES = [
    (f"void @llvm.nvvm.mbarrier.init.shared({A}, i32 1)", 8, 1),
    (f"i64 @llvm.nvvm.mbarrier.arrive({GENERIC_A})", 8, 1),
    (f"void @llvm.nvvm.cp.async.mbarrier.arrive.shared({A})", 8, 1),
    (f"void @llvm.nvvm.cp.async.ca.shared.global.4({A}, {GLOBAL})", 4, 1),
    (f"void @llvm.nvvm.cp.async.ca.shared.global.8.s({A}, {GLOBAL}, i32 4)", 8, 1),
    (f"void @llvm.nvvm.cp.async.cg.shared.global.16({A}, {GLOBAL})", 16, 1),
    (
        f"void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster({CLUSTER_A}, {B}, {GLOBAL}, i32 64, i16 0, i64 0, i1 0, i1 0)",
        16,
        8,
    ),
    (
        f"void @llvm.nvvm.cp.async.bulk.shared.cta.to.global({GLOBAL}, {A}, i32 64, i64 0, i1 0)",
        16,
        1,
    ),
    (
        f"void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d({CLUSTER_A}, {B}, ptr %map, i32 0, i16 0, i64 0, i1 0, i1 0, i32 0)",
        128,
        8,
    ),
    (
        f"void @llvm.nvvm.cp.async.bulk.tensor.s2g.tile.1d({A}, ptr %map, i32 0, i64 0, i1 0)",
        128,
        1,
    ),
    (
        f"void @llvm.nvvm.cp.async.bulk.tensor.reduce.add.tile.1d({A}, ptr %map, i32 0, i64 0, i1 0)",
        128,
        1,
    ),
    (f"i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p3({A})", 16, 1),
    (f"{HALVES} @llvm.nvvm.wmma.m16n16k16.load.a.row.f16.p3({A})", 32, 1),
    (f"i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0({GENERIC_A}, i32 1)", 4, 1),
    (f"void @llvm.nvvm.st.bulk.shared.cta({A}, i64 64, i64 0)", 8, 1),
    (f"void @llvm.nvvm.tcgen05.alloc.shared.cg1({A}, i32 32)", 4, 1),
    (f"void @llvm.nvvm.tcgen05.commit.shared.cg1({A})", 8, 1),
    ("void @llvm.nvvm.tcgen05.cp.128x256b.cg1(ptr addrspace(6) null, i64 %descriptor)", 16, 1),
    (f"void @llvm.nvvm.clusterlaunchcontrol.try_cancel.async.shared({A}, {B})", 16, 8),
]


def kernel(body):
    return f"""target triple = "nvptx64-nvidia-cuda"
@a = addrspace(3) global [1024 x i8] undef, align 1
@b = addrspace(3) global [1024 x i8] undef, align 1
define ptx_kernel void @kernel({GLOBAL}, ptr %map) {{
  %address = ptrtoint {A} to i64
  %descriptor = lshr i64 %address, 4
  {body}
  ret void
}}
"""


class Intrinsics(unittest.TestCase):
    def test_table(self):
        for call, a, b in CASES:
            with self.subTest(call):
                keep = (
                    ""
                    if call.startswith("void")
                    else f"\nstore volatile {call.split(' @')[0]} %result, ptr %map"
                )
                text = kernel(("%result = call " if keep else "call ") + call + keep)
                ptx = run(
                    tools().llvm_bin / "llc", "-mcpu=sm_100a", "-mattr=+ptx87", input=text
                ).stdout
                self.assertEqual(alignments(fix(text)), {"a": a, "b": b})
                self.assertEqual(alignments(fix(ptx)), {"a": a, "b": b})

    def test_pointer_mask_rounds(self):
        body = f"""%past = getelementptr i8, {A}, i32 15
  %rounded = call ptr addrspace(3) @llvm.ptrmask.p3.i64(ptr addrspace(3) %past, i64 -16)
  %frozen = freeze ptr addrspace(3) %rounded
  store <4 x i32> zeroinitializer, ptr addrspace(3) %frozen, align 16"""
        self.assertEqual(fix(kernel(body)), kernel(body))
        self.assertEqual(alignments(fix(kernel(body.replace("-16", "-4"))))["a"], 16)


main()
