# RUN: %python %s %t
"""A given launch is exact: its blocks, its buffers and its tensor maps."""

import json
import unittest
from pathlib import Path

from harness import main, run, tools

HEADER = ".version 8.3\n.target sm_90a\n.address_size 64\n"
REGISTERS = ".reg .pred p; .reg .b32 r<4>; .reg .b64 d<3>; .reg .f32 x;"
INDEXED = f"""{HEADER}.entry k(.param .u64 data) {{
  {REGISTERS} .shared .align 4 .b8 row[16];
  ld.param.u64 d0, [data];
  BODY
  mov.u32 r1, row; mad.lo.u32 r1, r0, 4, r1; st.shared.u32 [r1], 0;
}}"""
COPIES = f"""{HEADER}.entry k(PARAMETER) .reqntid 1 {{
  {REGISTERS} .shared .align 128 .b8 tile[8192]; .shared .align 8 .b64 full;
  ADDRESS
  mov.u32 r0, 0;
  mbarrier.init.shared.b64 [full], 1;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 4096;
  cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [d0, {{r0, r0}}], [full];
  EARLY
again:
  mbarrier.try_wait.parity.shared.b64 p, [full], 0;
  @!p bra again;
}}"""


def check(text, *options):
    Path("k.ptx").write_text(text)
    result = run(tools().program, "check", "--format=json", *options, "k.ptx", status=None)
    report = json.loads(result.stdout)
    found = [(x["severity"], x["rule"]) for x in report["findings"] if x["severity"] != "note"]
    return found, report["kernels"][0]


def indexed(body, *options):
    return check(INDEXED.replace("BODY", body), "--block=1", *options)


def copies(parameter, address, *options, early=""):
    text = COPIES.replace("PARAMETER", parameter).replace("ADDRESS", address)
    return check(text.replace("EARLY", early), *options)[0]


OVERRUN = [("error", "out-of-bounds")]


class Given(unittest.TestCase):
    def test_every_block_runs(self):
        found, kernel = indexed("mov.u32 r0, %ctaid.x;", "--grid=4", "--args=ptr")
        self.assertEqual((found, kernel["simulated"], kernel["blocks_run"]), ([], "complete", 4))
        self.assertEqual(indexed("mov.u32 r0, %ctaid.x;", "--grid=5", "--args=ptr")[0], OVERRUN)

    def test_a_large_grid_is_sampled_with_its_edges(self):
        grid = "--grid=100000,50000", "--args=ptr"
        found, kernel = indexed("mov.u32 r0, 0;", *grid)
        self.assertEqual((found, kernel["simulated"]), ([], "partial"))
        self.assertEqual(
            kernel["reason"], f"{kernel['blocks_run']} of its 5000000000 blocks were run"
        )
        last_row = "mov.u32 r0, %ctaid.y; setp.eq.u32 p, r0, 49999; selp.u32 r0, 4, 0, p;"
        self.assertEqual(indexed(last_row, *grid)[0], OVERRUN)

    def test_a_store_leaves_the_rest_of_its_buffer(self):
        body = "st.global.u32 [d0+4], 0; ld.global.u32 r0, [d0];"
        self.assertEqual(indexed(body, "--args=ptr(u32:4,9)")[0], OVERRUN)
        self.assertEqual(indexed(body, "--args=ptr(u32:3,9)")[0], [])

    def test_real_contents(self):
        body = "ld.global.f32 x, [d0+16]; cvt.rzi.u32.f32 r0, x;"
        for contents, found in ("fill=3.9", []), ("iota", OVERRUN), ("0,0,0,0,4.5", OVERRUN):
            self.assertEqual(indexed(body, f"--args=ptr(f32:{contents})")[0], found, contents)

    def test_a_barrier_with_no_shared_memory(self):
        text = f"""{HEADER}.entry k() {{ {REGISTERS}
          mov.u32 r0, %tid.x; setp.lt.u32 p, r0, 32; @p bar.sync 1, 64; @!p bar.sync 2, 64; }}"""
        self.assertEqual({rule for _, rule in check(text, "--block=64")[0]}, {"deadlock"})

    def test_tensor_maps_wherever_they_lie(self):
        struct = ".param .align 64 .b8 maps[256]"
        narrow = "mov.b32 r3, maps; cvt.u64.u32 d0, r3; cvta.param.u64 d0, d0;"
        pointer, second = ".param .u64 maps", "add.u64 d0, d0, 128;"
        places = [
            (struct, narrow, "MAP"),
            (struct, narrow + second, "{128:MAP}"),
            (pointer, "ld.param.u64 d0, [maps];", "MAP"),
            (struct, "ld.param.u64 d0, [maps+8];", "{8:MAP}"),
            (pointer, "ld.param.u64 d0, [maps];" + second, "ptr(tensormap(box=4,element=4),MAP)"),
        ]
        for parameter, address, argument in places:
            for rows, found in (32, []), (16, [("error", "deadlock")]):
                given = argument.replace("MAP", f"tensormap(box=32x{rows},element=4)")
                self.assertEqual(copies(parameter, address, f"--args={given}"), found, given)

    def test_a_launch_file_gives_an_array_of_maps(self):
        maps = [{"box": [32, rows], "element": 4} for rows in (32, 16)]
        launch = {"kernel": "k", "args": [{"ptr": "tensormap", "values": maps}]}
        Path("l.json").write_text(json.dumps({"version": 1, "launches": [launch]}))
        address = "ld.param.u64 d0, [maps]; add.u64 d0, d0, 128;"
        found = copies(".param .u64 maps", address, "--launches=l.json")
        self.assertEqual(found, [("error", "deadlock")])

    def test_an_unknown_box_is_as_large_as_its_mbarrier_expects(self):
        unknown = ".param .u64 maps", "ld.param.u64 d0, [maps];", "--simulate"
        for offset, found in (4092, [("warning", "race")]), (4096, []):
            self.assertEqual(
                copies(
                    *unknown,
                    early=f"ld.shared.u32 r1, [tile+{offset}]; st.global.u32 [d0+256], r1;",
                ),
                found,
            )


main()
