# RUN: %python %s %t
"""What the rules see of each kind of copy, and Blackwell's modes against the PTX manual's tables."""

import json
import pickle
import sys
import unittest
from pathlib import Path

import harness
from copy_kernels import maps
from copy_kernels.cases import SIGNAL, Case, load_with, store_with
from copy_kernels.launch import BLOCK_BYTES, MARGIN, SHARED_BYTES, initial_memory
from copy_kernels.maps import TENSOR_BYTES, Map
from harness import run, tools

PROGRAM = """
import pickle, sys
from copy_kernels.launch import Launcher
try:
    sys.stdout.buffer.write(Launcher().run(pickle.load(sys.stdin.buffer)))
except RuntimeError as error:
    print(error, end="")
"""
SHARED, GLOBAL = initial_memory()
TENSOR = GLOBAL[MARGIN:]
B4, B4_PADDED, B6_PADDED = 13, 14, 15
BULK_LOAD = f"@one cp.async.bulk.shared::cluster.global.{SIGNAL}"
BULK_STORE = "@one cp.async.bulk.global.shared::cta.bulk_group"
COMMIT = "cp.async.bulk.commit_group;"


def launch(case, arch="sm_90"):
    """The memory afterwards, or the launch's error; and the rules of its errors and warnings."""
    case.target = arch + "a"
    options = ["--quiet", f"--arch={arch}", "--report=report.json"]
    command = [tools().smemfix, "run", *options, "--", sys.executable, "-S", "-c", PROGRAM]
    memory = run(*command, input=pickle.dumps(case), status=None, binary=True).stdout
    findings = json.loads(Path("report.json").read_text())["findings"]
    return memory, sorted({each["rule"] for each in findings if each["severity"] != "note"})


def rows(count=4, **changes):
    """A box of rows of 64 bytes."""
    return Map(**{**vars(Map(maps.U32, [16, 64], [64], [16, count], [1, 1])), **changes})


def then(case, text):
    case.text += text
    return case


class Rules(unittest.TestCase):
    def check(self, rule, faulty, correct, arch="sm_90"):
        self.assertEqual(launch(faulty, arch)[1], [rule])
        self.assertEqual(launch(correct, arch)[1], [])

    def test_a_box_overruns_its_variable(self):
        def of(count):
            case = load_with(rows(count), [0, 0])
            case.text = "mov.u32 tile, draft;" + case.text
            return case

        self.check("out-of-bounds", of(3), of(2))

    def test_a_map_is_larger_than_its_allocation(self):
        def at(row):
            return load_with(rows(sizes=[16, 9999]), [0, row])

        last = (TENSOR_BYTES + MARGIN) // 64 - 4
        self.check("out-of-bounds", at(last + 1), at(last))

    def test_a_short_row_leaves_the_rest_of_its_swizzle_alone(self):
        def reading(offset):
            return then(load_with(rows(swizzle=3), [0, 0]), f"ld.shared.u32 word, [tile+{offset}];"
                        "@one st.global.u32 [far+1024], word;")  # fmt: skip

        self.check("race", reading(128 + 16), reading(128 + 64))

    def test_a_source_is_reused_before_its_group_has_read_it(self):
        def waiting(count):
            wait = f"{COMMIT} cp.async.bulk.wait_group.read {count}; @one st.shared.u32 [tile], 0;"
            return then(store_with(rows(), [0, 0]), wait)

        self.check("race", waiting(1), waiting(0))

    def test_a_wait_for_reading_does_not_publish(self):
        def waiting(suffix):
            wait = f"{COMMIT} cp.async.bulk.wait_group{suffix} 0; @one st.global.u32 [far], 0;"
            return Case(f"{BULK_STORE} [far], [tile], 64; {wait}", 0)

        self.check("race", waiting(".read"), waiting(""))

    def test_an_ordinary_write_needs_a_proxy_fence(self):
        def fenced(fence):
            write = f"@one st.shared.u32 [tile], 0; {fence}"
            return Case(f"{write} {BULK_STORE} [far], [tile], 64;", 0)

        self.check("proxy-fence", fenced(""), fenced("fence.proxy.async;"))

    def test_unwritten_bytes_are_stored_only_if_they_are_inside_the_tensor(self):
        def storing(size):
            case = store_with(rows(1, sizes=[size, 64]), [0, 0])
            start = "mov.u32 tile, draft; @one st.shared.v2.u64 [tile], {0, 0}; fence.proxy.async;"
            case.text = start + case.text
            return case

        self.check("uninitialized", storing(8), storing(4))

    def test_an_odd_size(self):
        def sized(size):
            return Case(f"{BULK_LOAD} [tile], [far], n1, [bar];", 0, [0, size], (16,))

        self.check("misaligned-offset", sized(24), sized(16))

    def test_a_multicast_to_a_block_that_is_not_there(self):
        def sending(mask):
            text = f"{BULK_LOAD}.multicast::cluster [tile], [far], 16, [bar], {mask};"
            return Case(text, 0, [], (16, 16))

        self.check("undefined-use", sending(7), sending(3))

    def test_a_source_larger_than_its_copy(self):
        def taking(size):
            return Case("@one cp.async.ca.shared.global [tile], [far], 8, n1;", 0, [0, size])

        self.check("undefined-use", taking(12), taking(8))

    def test_a_coordinate_between_chunks(self):
        self.check("undefined-use", load_with(rows(), [2, 0]), load_with(rows(), [4, 0]))

    def test_a_try_wait_may_give_up(self):
        def waiting(retry):
            wait = f"spin: mbarrier.try_wait.parity.shared.b64 flag, [bar], 0; {retry}"
            use = "ld.shared.u32 word, [tile]; @one st.global.u32 [far+512], word;"
            return then(load_with(rows(), [0, 0]), f"bar.warp.sync -1; {wait} {use}")

        self.check("race", waiting(""), waiting("@!flag bra spin;"))

    def test_an_mbarrier_covers_the_copies_before_its_arrival(self):
        def ordered(*steps):
            parts = {
                "copy": "@one cp.async.ca.shared.global [tile], [far], 8;",
                "arrive": "@one cp.async.mbarrier.arrive.noinc.shared.b64 [draft];",
            }
            text = "@one mbarrier.init.shared.b64 [draft], 1; bar.warp.sync -1;"
            text += "".join(parts[each] for each in steps)
            text += "spin: mbarrier.try_wait.parity.shared.b64 flag, [draft], 0; @!flag bra spin;"
            return Case(text + "ld.shared.u32 word, [tile]; @one st.global.u32 [far+64], word;", 0)

        self.check("race", ordered("arrive", "copy"), ordered("copy", "arrive"))


def in_mode(case, mode, expected):
    case.text = case.text.replace(".5d", ".2d").replace(".im2col.", ".").replace(".tile.", ".")
    case.text = case.text.replace(".global", f".global.{mode}")
    case.expected = (expected,)
    return case


class Blackwell(unittest.TestCase):
    def memory(self, case):
        memory, rules = launch(case, "sm_100")
        self.assertEqual(rules, [])
        for rank in range(len(case.expected)):
            self.assertEqual(memory[rank * BLOCK_BYTES + SHARED_BYTES], 1, "the bytes all arrive")
        return memory

    def test_four_rows(self):
        at = [0, 7, 2, 64, 5]
        memory = self.memory(in_mode(load_with(rows(1), at), "tile::gather4", 256))
        taken = [TENSOR[64 * row :][:64] if row < 64 else bytes(64) for row in at[1:]]
        self.assertEqual(memory[:272], b"".join(taken) + SHARED[256:272])

        memory = self.memory(in_mode(store_with(rows(1), at), "tile::scatter4", 0))
        tensor = bytearray(TENSOR)
        for i in 0, 1, 3:
            tensor[64 * at[1 + i] : 64 * at[1 + i] + 64] = SHARED[64 * i :][:64]
        self.assertEqual(memory[-len(TENSOR) :], tensor)

    def test_swizzles_of_larger_atoms(self):
        by_32 = ["01234567", "23016745", "45670123", "67452301"]
        for swizzle, table in {4: by_32, 5: by_32, 6: ["01234567", "45670123"] * 2}.items():
            made = Map(maps.U8, [128, 4], [128], [128, 4], [1, 1], swizzle=swizzle)
            image = b""
            for line, cells in enumerate(table):
                for cell in cells:
                    chunk = TENSOR[128 * line + 16 * int(cell) :][:16]
                    image += chunk[8:] + chunk[:8] if swizzle == 5 and line % 2 else chunk
            self.assertEqual(self.memory(load_with(made, [0, 0]))[:512], image)

    def test_elements_of_less_than_a_byte(self):
        for kind, packed, pitch in (B4, 8, 8), (B4_PADDED, 8, 16), (B6_PADDED, 12, 16):
            made = Map(kind, [256, 2], [256], [128, 1], [1, 1])
            case = load_with(rows(), [128, 1])
            case.map, case.expected = made, (8 * packed,)
            memory = self.memory(case)
            loaded = b"".join(memory[pitch * i :][:packed] for i in range(8))
            self.assertEqual(loaded, TENSOR[256 + 8 * packed :][: 8 * packed])
        stored = self.memory(store_with(made, [0, 0]))[-len(TENSOR) :]
        bits = sum((byte & 63) << 6 * i for i, byte in enumerate(SHARED[:128]))
        self.assertEqual(stored, bits.to_bytes(96, "little") + TENSOR[96:])

    def test_a_wide_column_keeps_its_height(self):
        made = Map(maps.U8, [64, 3, 2, 2], [64, 192, 384], [64, 4], [1] * 4, swizzle=2)
        made.lower, made.upper, made.is_wide = [-1], [-1], True
        halo, offset = 1, 1
        case = in_mode(load_with(made, [0, 0, 1, 0], shifts=[halo, offset]), "im2col::w", 5 * 64)
        memory = self.memory(case)
        pixels = [192 + 64, 192 + 128, 576, 576 + 64, 576 + 128]
        for i, pixel in enumerate(pixels):
            self.assertEqual(memory[64 * i ^ i // 2 << 4 :][:16], TENSOR[pixel:][:16])

    def test_a_pair_signals_one_mbarrier(self):
        case = load_with(rows(), [0, 0], mask=3)
        case.text, case.expected = case.text.replace("r [tile]", "r.cta_group::2 [tile]"), (512, 0)
        memory = self.memory(case)
        self.assertEqual([memory[:256], memory[BLOCK_BYTES:][:256]], [TENSOR[:256]] * 2)

    def test_a_byte_mask(self):
        memory = self.memory(Case(f"{BULK_STORE}.cp_mask [far], [tile], 32, 0x8031;", 0))
        kept = bytes((SHARED if 0x8031 >> i % 16 & 1 else TENSOR)[i] for i in range(32))
        self.assertEqual(memory[-len(TENSOR) :], kept + TENSOR[32:])

    def test_clearing(self):
        memory = self.memory(Case("@one st.bulk.weak.shared::cta [tile], 24, 0;", 8))
        self.assertEqual(memory[:40], SHARED[:8] + bytes(24) + SHARED[32:40])

    def test_no_cluster_is_cancelled(self):
        text = f"""@one clusterlaunchcontrol.try_cancel.async.shared::cta.{SIGNAL}.multicast::cluster::all.b128 [tile], [bar];
            spin: mbarrier.try_wait.parity.shared.b64 flag, [bar], 0; @!flag bra spin;
            {{ .reg .b128 answer; ld.shared.b128 answer, [tile];
            clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 flag, answer; }}
            selp.u32 word, 7, 9, flag; @one st.global.u8 [far], word;"""  # noqa: E501
        self.assertEqual(self.memory(Case(text, 0, [], (16, 16)))[-len(TENSOR)], 9)


harness.main()
