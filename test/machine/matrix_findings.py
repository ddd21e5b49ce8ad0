# RUN: %python %s %t
"""What the rules see of matrix instructions. Each kernel is correct, until some text is changed."""

import unittest
from pathlib import Path

import gpu
import harness
import under_run

START = """.version 8.7
.target {target}a
.address_size 64
.visible .entry kernel(.param .u64 to) {cluster} {{
.shared .align 1024 .b8 tile[4096];
.shared .align 1024 .b8 other[4096];
.shared .align 8 .b64 done;
.shared .b32 slot;
.reg .b32 t, at, base, columns, own, r<8>, d<8>;
.reg .b64 out, a, b;
.reg .pred p, first, lead;
ld.param.u64 out, [to]; mov.u32 t, %tid.x; mad.wide.u32 out, t, 4, out; mov.u32 base, tile;
setp.eq.u32 first, t, 0; setp.lt.u32 lead, t, 32;
mov.u32 r7, other; bfe.u32 r7, r7, 4, 14; cvt.u64.u32 b, r7;
bfe.u32 r7, base, 4, 14; cvt.u64.u32 a, r7;
or.b64 a, a, 0x401000080000; or.b64 b, b, 0x401000080000;
"""


def fill(name, size):
    """With zeros, by one thread."""
    return f"""mov.u32 r0, {name}; add.u32 r1, r0, {size};
fill_{name}: @first st.shared.u32 [r0], 0; add.u32 r0, r0, 4; setp.lt.u32 p, r0, r1; @p bra fill_{name};
"""


class Findings(unittest.TestCase):
    arch, threads, body = "sm_90", 32, ""

    def found(self, *changes):
        body = self.body
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            self.assertIn(old, body)
            body = body.replace(old, new)
        Path("kernel.ptx").write_text(START.format(target=self.arch, cluster="") + body + "}\n")
        program = gpu.launcher([{"path": "kernel.ptx", "threads": self.threads}])
        result = under_run.ran(program, options=[f"--arch={self.arch}"], status=None)
        self.assertEqual(result.gaps, [])
        found = [each for each in result.report["findings"] if each["severity"] != "note"]
        return [each for each in found if each["rule"] != "not-checked"]

    def quiet(self, *changes):
        self.assertEqual(self.found(*changes), [])

    def finds(self, rule, words, *changes):
        found = self.found(*changes)
        self.assertEqual({each["rule"] for each in found}, {rule}, found)
        self.assertRegex(found[0]["message"], words)


class Rows(Findings):
    """Rows 8 to 15 of A are unwritten, and so are those of the product, which are not used."""

    body = (
        fill("tile", 128)
        + """bar.sync 0; mad.lo.u32 at, t, 16, base; mov.b32 r2, 0;
ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r0, r1}, [at];
mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {d0, d1, d2, d3}, {r0, r1}, {t}, {r2, r2, r2, r2};
mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {d0, d1, d2, d3}, {t, t}, {t}, {d0, d1, d2, d3};
st.global.b32 [out], d1;
"""
    )
    halves = "m16n8k16.row.col.s32.s8.s8.s32", "m16n8k8.row.col.f32.f16.f16.f32"

    def test_unwritten_rows_spoil_only_their_own(self):
        self.quiet()
        self.quiet(*self.halves)
        self.finds("uninitialized", "tile", "[out], d1", "[out], d2")

    def test_only_an_integer_zero_hides_an_unwritten_element(self):
        zeros = "[out], d1", "[out], d2", "{r0, r1}, {t}", "{r0, r1}, {r2}"
        self.quiet(*zeros)
        self.finds("uninitialized", "tile", *zeros, *self.halves)

    def test_an_unwritten_column_spoils_every_row(self):
        self.finds("uninitialized", "tile", "{r0, r1}, {t}", "{t, t}, {r1}")

    def test_the_whole_warp_must_load(self):
        self.finds("undefined-use", "ldmatrix", "ldmatrix", "setp.lt.u32 p, t, 16; @p ldmatrix")

    def test_rows_are_accessed(self):
        self.finds("out-of-bounds", "tile", "[at];", "[at+3856];", "[out], d1", "[out], t")
        self.finds("misaligned-offset", "ldmatrix", "[at];", "[at+8];")
        self.finds("race", "tile", "bar.sync 0;", "")


class Sparse(Findings):
    body = """mov.b32 r0, 0x3c003c00; mov.b32 r1, 0x44444444; mov.b32 r2, 0;
mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {d0, d1}, {r0, r0}, {t, t}, {r2, r2}, r1, 0;
"""

    def test_metadata_must_be_valid_unless_they_place_zeros(self):
        self.quiet()
        self.finds("undefined-use", "metadata 0x1", "0x44444444", "0x44444441")
        self.quiet("0x44444444", "0x44444441", "::ordered_metadata", "")
        self.quiet("0x44444444", "0", "0x3c003c00", "0")


class Fragments(Findings):
    body = (
        fill("tile", 4096)
        + """bar.sync 0; mad.lo.u32 at, t, 4, base;
wmma.load.c.sync.aligned.row.m16n16k16.shared.f16 {d0, d1, d2, d3}, [base], 24; bar.warp.sync -1;
wmma.store.d.sync.aligned.row.m16n16k16.shared.f16 [base], {t, d1, d2, d3}, 16; bar.sync 1;
ld.shared.u32 r0, [at]; st.global.b32 [out], r0;
"""
    )

    def test_strides(self):
        self.quiet()
        self.quiet("], 24", "], 0")
        self.quiet("], 24", "], 134")
        self.finds("out-of-bounds", "tile", "], 24", "], 136", "{t, d1, d2, d3}", "{t, t, t, t}")
        self.finds("misaligned-offset", "wmma", "], 24", "], 17")

    def test_lanes_must_agree(self):
        self.finds("undefined-use", "another address", "[base], 24", "[at], 24")

    def test_a_store_does_not_put_the_lanes_in_step(self):
        self.finds("race", "tile", "bar.sync 1;", "")


class Warpgroups(Findings):
    threads = 128
    body = (
        fill("tile", 2048)
        + fill("other", 256)
        + """fence.proxy.async; bar.sync 0;
wgmma.fence.sync.aligned;
wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {d0, d1, d2, d3}, a, b, 0, 1, 1, 0, 0;
wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
bar.sync 1; @first st.shared.u32 [tile+2044], t; st.global.b32 [out], d0;
"""
    )

    def test_operands_are_read_until_the_wait(self):
        self.quiet()
        self.finds("race", "tile", "aligned 0;", "aligned 1;")
        self.quiet("aligned 0;", "aligned 1;", "+2044", "+2048")
        self.finds("proxy-fence", "tile", "fence.proxy.async;", "")

    def test_exact_bytes(self):
        self.finds("uninitialized", "tile", "r0, 2048", "r0, 1920", "[out], d0", "[out], d2")
        self.quiet("r0, 2048", "r0, 1920")
        moved = "wgmma.fence", "add.u64 a, a, {}; wgmma.fence", "r0, 2048", "r0, 4096"
        self.quiet(*(each.format(128) for each in moved))
        self.finds("out-of-bounds", "tile", *(each.format(129) for each in moved))

    def test_consecutive_products_are_told_together(self):
        more = "aligned 0;", "aligned 1;", "r0, 2048", "r0, 4096", "wgmma.commit"
        more += (
            "add.u64 a, a, 128; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {d0, d1, d2, d3}, a, b, 1, 1, 1, 0, 0; wgmma.commit",
        )
        for place in "tile+0", "tile+2044", "tile+4092", "other+252":
            self.finds("race", place.partition("+")[0], *more, "tile+2044", place)
        self.quiet(*more, "tile+2044", "other+256")

    def test_all_four_warps_must_run_it_alike(self):
        for guard in "@lead", "@!lead":
            self.finds("undefined-use", "never does", "wgmma.mma", f"{guard} wgmma.mma")
        self.finds("undefined-use", "descriptor", "wgmma.fence", "@lead mov.b64 b, a; wgmma.fence")


class TensorMemory(Findings):
    arch, threads = "sm_100", 128
    allocation = "@lead tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;"
    release = "@lead tcgen05.dealloc.cta_group::1.sync.aligned.b32 columns, 32;"
    wait = "wait: mbarrier.try_wait.parity.shared.b64 p, [done], 0; @!p bra wait;"
    body = (
        fill("tile", 4096)
        + fill("other", 256)
        + f"""@first mbarrier.init.shared.b64 [done], 1; {allocation}
fence.proxy.async; bar.sync 0;
ld.shared.b32 columns, [slot]; and.b32 own, t, 96; mad.lo.u32 own, own, 65536, columns;
@first tcgen05.mma.cta_group::1.kind::f16 [columns], a, b, 0x08020010, 0;
@first tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [done];
{wait} tcgen05.fence::after_thread_sync;
tcgen05.ld.sync.aligned.32x32b.x1.b32 {{d0}}, [own+7]; tcgen05.wait::ld.sync.aligned;
st.global.b32 [out], d0; tcgen05.fence::before_thread_sync; bar.sync 1; {release}
"""
    )

    def test_unwritten_cells(self):
        self.quiet()
        self.finds("uninitialized", "tensor memory", "own+7", "own+8")
        self.finds("uninitialized", "tensor memory", "0x08020010, 0", "0x08020010, 1")

    def test_races(self):
        self.finds("race", "tensor memory", self.wait, "", "[out], d0", "[out], t")
        self.finds(
            "race",
            "tensor memory",
            "@lead tcgen05.dealloc",
            "setp.ge.u32 p, t, 96; @p tcgen05.dealloc",
            "bar.sync 1;",
            "bar.arrive 1, 256;",
        )

    def test_a_warp_has_its_own_lanes(self):
        self.quiet("[own+7]", "[columns+7]")
        self.finds("undefined-use", "lanes 32 to 63", "[own+7]", f"[columns+{32 << 16}]")

    def test_allocation(self):
        self.finds("out-of-bounds", "tensor memory", "own+7", "own+32")
        self.finds("undefined-use", "without freeing", self.release, "")
        self.finds("undefined-use", "not allocated", self.release, 2 * self.release)
        self.finds(
            "undefined-use",
            "48 columns",
            self.release,
            self.release.replace("32;", "48;") + self.release,
        )
        self.finds(
            "deadlock",
            "tensor memory",
            self.allocation,
            self.allocation.replace(" 32", " 512") + self.allocation,
        )

    def test_descriptors(self):
        self.finds("undefined-use", "no such shape", "0x08020010", "0x07020010")
        self.finds(
            "undefined-use",
            "mode 3",
            "@first tcgen05.mma",
            "or.b64 a, a, 3<<61; @first tcgen05.mma",
        )


harness.main()
