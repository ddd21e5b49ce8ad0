"""Kernels for Blackwell's matrix instructions, each with the output that it should give.

No GPU has run these. The matrices are laid out as the PTX manual says, or where it has only a
figure, as CUTLASS does; and they are multiplied here."""

import itertools
import struct
from dataclasses import dataclass

from . import BITS, ORDERED, Kernel, encode, listed

LANES, COLUMNS, TILE_BYTES = 128, 128, 16384
A_COLUMN, METADATA_COLUMN, SCALE_COLUMNS, B_OFFSET = 64, 80, (96, 112), 8192
SMALL_FORMATS = {"e2m1": (2, 1), "e2m3": (2, 3), "e3m2": (3, 2)}
VALUES = -4, -3, -2, -1.5, -1, 0, 0.5, 1, 2, 3
TYPE_NUMBERS = {"bf16": 1, "tf32": 2, "e5m2": 1, "e2m3": 3, "e3m2": 4, "e2m1": 5, "s8": 1}


def code_of(kind, value):
    if kind in SMALL_FORMATS:
        exponent, fraction = SMALL_FORMATS[kind]
        unit = 2.0 ** (2 - 2 ** (exponent - 1) - fraction)
        sizes = [
            (low + (high > 0) * 2**fraction) * unit * 2 ** max(high - 1, 0)
            for high in range(2**exponent)
            for low in range(2**fraction)
        ]
        return (value < 0) << (exponent + fraction) | sizes.index(abs(value))
    return int(value) % 2 ** BITS[kind] if kind[0] in "su" else encode(kind, value)


def packed(codes, bits):
    return sum(code << (bits * i) for i, code in enumerate(codes))


def words(codes, bits):
    whole = packed(codes, bits)
    return [whole >> shift & 0xFFFFFFFF for shift in range(0, len(codes) * bits, 32)]


def chunks(kind, bits, values):
    """As in shared memory, where fp4 and fp6 lie packed at the start of each 16 bytes."""
    codes, count = [code_of(kind, value) for value in values], 128 // bits
    own = sum(SMALL_FORMATS[kind]) + 1 if kind in SMALL_FORMATS else bits
    return [
        packed(codes[i : i + count], own).to_bytes(16, "little")
        for i in range(0, len(codes), count)
    ]


def lay_out(tile, start, lines, span, has_wide_atoms=False, is_transposed=False):
    """Puts lines of chunks into the tile, and returns the descriptor, less the tile's address."""
    in_span, in_group = span // 16, 4 if has_wide_atoms else 8
    next_group, next_span = in_group * span, -(-len(lines) // 8) * 8 * span
    for (i, line), j in itertools.product(enumerate(lines), range(len(lines[0]))):
        at = start + i * span + j % in_span * 16 + j // in_span * next_span
        at ^= (at >> 7 & 3) << 5 if has_wide_atoms else (at >> 7 & in_span - 1) << 4
        tile[at : at + 16] = line[j]
    leading, stride = (
        (next_group, next_span) if is_transposed and span == 16 else (next_span, next_group)
    )
    mode = 1 if has_wide_atoms else {16: 0, 128: 2, 64: 4, 32: 6}[span]
    return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | 1 << 46 | mode << 61


class TensorKernel(Kernel):
    """Each block fills its tile and its tensor memory, and writes the latter out at the end."""

    def __init__(self, name, blocks=1, target="sm_100a"):
        super().__init__(name, LANES, target, blocks)
        self.group = f"cta_group::{blocks}"
        self.tiles = [bytearray(self.rng.randbytes(TILE_BYTES)) for _ in range(blocks)]
        size = 4 * LANES * COLUMNS
        self.cells = [memoryview(bytearray(self.rng.randbytes(size))).cast("I") for _ in self.tiles]

    def put(self, block, lane, column, values):
        for i, value in enumerate(values):
            self.cells[block][(column + i) * LANES + lane] = value

    def get(self, block, lane, column):
        return self.cells[block][column * LANES + lane]

    def start(self):
        """Fixes the inputs. From here on `cells` are what is expected."""
        block_bytes = TILE_BYTES + 4 * LANES * COLUMNS
        self.lines += [
            ".shared .align 8 .b64 done; .shared .b32 slot; .reg .b32 columns, own, c<16>; .reg .pred first;",
            ".reg .b16 both; mov.b16 both, 3;",
            f"mov.u32 word, %cluster_ctarank; mad.wide.u32 in, word, {block_bytes}, in; mad.wide.u32 in4, t, 4, in;",
            f"mad.wide.u32 out4, word, {4 * LANES * COLUMNS}, out4; or.b32 word, word, t; setp.eq.u32 first, word, 0;",
            "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [done], 1; setp.lt.u32 p, t, 32;",
            f"@p tcgen05.alloc.{self.group}.sync.aligned.shared::cta.b32 [slot], {COLUMNS};",
            f"@p tcgen05.relinquish_alloc_permit.{self.group}.sync.aligned;",
        ]
        self.tile(bytes(self.tiles[0]))
        self.data = b"".join(
            bytes(tile) + bytes(cells) for tile, cells in zip(self.tiles, self.cells, strict=True)
        )
        self.lines += [
            "ld.shared.b32 columns, [slot]; and.b32 own, t, 96; mad.lo.u32 own, own, 65536, columns;",
            f"mov.u32 i, 0; store: mad.wide.u32 wide, i, 512, in4; ld.global.b32 word, [wide+{TILE_BYTES}];",
            "add.u32 at, own, i; tcgen05.st.sync.aligned.32x32b.x1.b32 [at], {word};",
            f"add.u32 i, i, 1; setp.lt.u32 p, i, {COLUMNS}; @p bra store;",
            "tcgen05.wait::st.sync.aligned;",
            MEETING,
            "shr.u32 at, base, 4; and.b32 at, at, 0x3fff; cvt.u64.u32 wide, at;",
        ]

    def finish(self, *lines):
        self.output_size = 4 * LANES * COLUMNS * self.blocks
        multicast = ".multicast::cluster", ", both"
        modifier, mask = multicast if self.blocks == 2 else ("", "")
        case = self.case(
            *lines,
            f"@first tcgen05.commit.{self.group}.mbarrier::arrive::one.shared::cluster{modifier}.b64 [done]{mask};",
            "wait: mbarrier.try_wait.parity.shared.b64 p, [done], 0; @!p bra wait;",
            "tcgen05.fence::after_thread_sync;",
            "mov.u32 i, 0; load: add.u32 at, own, i; tcgen05.ld.sync.aligned.32x32b.x1.b32 {word}, [at];",
            "tcgen05.wait::ld.sync.aligned; mad.wide.u32 wide, i, 512, out4; st.global.b32 [wide], word;",
            f"add.u32 i, i, 1; setp.lt.u32 p, i, {COLUMNS}; @p bra load;",
            MEETING,
            f"setp.lt.u32 p, t, 32; @p tcgen05.dealloc.{self.group}.sync.aligned.b32 columns, {COLUMNS};",
        )
        return *case, b"".join(self.cells)

    def shift(self, block, quarters, column):
        for quarter, lane in itertools.product(quarters, range(31)):
            lane += 32 * quarter
            self.put(block, lane, column, [self.get(block, lane + 1, column + i) for i in range(8)])


MEETING = """tcgen05.fence::before_thread_sync;
barrier.cluster.arrive; barrier.cluster.wait;
tcgen05.fence::after_thread_sync;"""


@dataclass
class Product:
    kind: str = "f16"
    types: str = "f32 f16 f16"
    rows: int = 128  # of a block
    n: int = 16
    blocks: int = 1
    modifiers: str = ""
    span: int = 128
    is_transposed: bool = False
    a_in_tensor_memory: bool = False
    lane: int = 0
    is_long: bool = False  # K is 96
    scale_byte: int = 0
    last: str = ""  # "keep none", "halve", "disable" or "mask"

    def __post_init__(self):
        self.d, self.a, self.b = self.types.split()
        self.is_sparse, self.is_scaled = ".sp" in self.modifiers, self.kind.startswith("mx")
        self.bits = 4 if self.kind.startswith("mxf4") else BITS.get(self.a, 8)
        self.stored = (384 if self.is_long else 256) // self.bits
        self.depth = self.stored * (1 + self.is_sparse)
        self.is_half = (
            self.rows == 64 and ".ws" not in self.modifiers and (self.blocks == 1 or self.is_sparse)
        )
        self.parts = 1 if self.is_half else LANES // self.rows
        self.selector = int(self.is_sparse and self.bits > 8)

    def lane_of(self, row, part):
        return row // 16 * 32 + row % 16 + self.lane if self.is_half else row + part * self.rows

    def descriptor(self):
        a, b = (1 if self.bits == 4 else TYPE_NUMBERS.get(each, 0) for each in (self.a, self.b))
        bits = (
            self.is_sparse << 2
            | a << 7
            | b << 10
            | self.n >> 3 << 17
            | self.rows * self.blocks >> 4 << 24
        )
        bits |= (self.d != "s32") << 14 | self.is_transposed * 3 << 15
        if self.is_scaled:
            return (
                bits
                | self.scale_byte * (1 << 4 | 1 << 29)
                | ("block16" not in self.modifiers) << 23
                | self.is_long << 31
            )
        return bits | self.selector | ["f16", "f32", "s32"].index(self.d) << 4


def random_matrix(k, kind, rows, columns):
    values = {"s8": range(-128, 128), "u8": range(256), "s32": range(-999, 999)}.get(kind, VALUES)
    return [k.rng.choices(values, k=columns) for _ in range(rows)]


def share(k, p, block, start, kind, rows):
    lines = [
        chunks(kind, p.bits, line)
        for line in (zip(*rows, strict=True) if p.is_transposed else rows)
    ]
    return lay_out(
        k.tiles[block], start, lines, p.span, p.is_transposed and p.bits == 32, p.is_transposed
    )


def with_gaps(rng, bits, row):
    """The whole row, and its metadata."""
    count, whole, nibbles = {32: 1, 4: 4}.get(bits, 2), [], []
    for first in range(0, len(row), count):
        nibbles.append(rng.choice([0b0100, 0b1110] if bits == 32 else ORDERED))
        low, high = nibbles[-1] % 4, nibbles[-1] // 4
        places = {1: [low // 2], 2: [low, high], 4: [2 * low, 2 * low + 1, 2 * high, 2 * high + 1]}
        group = dict(zip(places[count], row[first : first + count], strict=True))
        whole += [group.get(i, 0) for i in range(2 * count)]
    return whole, nibbles


def scaled(rng, is_e4m3, count, row):
    """The row times its scales, and their bytes."""
    scales = rng.choices([0.5, 1, 2, 1.5] if is_e4m3 else [0.5, 1, 2], k=count)
    codes = [encode("e4m3", each) if is_e4m3 else encode("f32", each) >> 23 for each in scales]
    return [value * scales[i * count // len(row)] for i, value in enumerate(row)], codes


def put_scales(k, p, block, lanes, column, codes):
    for lane, (i, code) in itertools.product(lanes, enumerate(codes, p.scale_byte)):
        at, shift = column + i // 4 * 4, i % 4 * 8
        k.put(block, lane, at, [k.get(block, lane, at) & ~(255 << shift) | code << shift])


def place_a(k, p, block):
    """Returns its descriptor, and its rows as they count."""
    rows = random_matrix(k, p.a, p.rows, p.stored)
    descriptor = share(k, p, block, 0, p.a, rows) if not p.a_in_tensor_memory else 0
    for r, row in enumerate(rows):
        lanes = [p.lane_of(r, part) for part in range(p.parts)]
        shift = 2 * (p.a == "e2m1" and p.bits == 8)
        for lane in lanes:
            k.put(
                block, lane, A_COLUMN, words([code_of(p.a, each) << shift for each in row], p.bits)
            )
        if p.is_sparse:
            rows[r], nibbles = with_gaps(k.rng, p.bits, row)
            halves = k.cells[block].cast("B").cast("H")
            for lane, chunk in itertools.product(lanes, range(2)):
                if p.bits <= 8:
                    k.put(block, lane, METADATA_COLUMN, words(nibbles, 4))
                else:
                    cell = (METADATA_COLUMN + p.selector) * LANES + (lane & ~8) + 8 * chunk
                    halves[2 * cell + r // 8 % 2] = packed(nibbles[4 * chunk : 4 * chunk + 4], 4)
        if p.is_scaled:
            is_small = "block16" in p.modifiers
            rows[r], codes = scaled(k.rng, is_small, p.stored // (16 if is_small else 32), rows[r])
            put_scales(k, p, block, range(r % 32, LANES, 32), SCALE_COLUMNS[0] + r // 32, codes)
    return descriptor, rows


def place_b(k, p):
    shift = 3 * (p.last == "mask")
    rows, own = (
        random_matrix(k, p.b, p.n + 8 * bool(shift), p.depth),
        p.n // p.blocks + 8 * bool(shift),
    )
    for block in range(p.blocks):
        descriptor = share(k, p, block, B_OFFSET, p.b, rows[block * own : block * own + own])
    rows, in_part = rows[shift : shift + p.n], p.n // p.parts
    for n in range(p.n if p.is_scaled else 0):
        is_small = "block16" in p.modifiers
        rows[n], codes = scaled(k.rng, is_small, p.stored // (16 if is_small else 32), rows[n])
        lanes = range(n // in_part * p.rows + n % in_part % 32, (n // in_part + 1) * p.rows, 32)
        for block in range(p.blocks):
            put_scales(k, p, block, lanes, SCALE_COLUMNS[1] + n % in_part // 32, codes)
    for n in range(p.n if shift else 0):  # the manual's fourth example
        mask = ["1110000", "1100001", "0011100", "0001110"][n // in_part]
        rows[n] = [0] * p.depth if mask[n % in_part % 7] == "1" else rows[n]
    return descriptor, rows


def product(p):
    name = f"tcgen05.mma{p.modifiers.split(' ')[0]}.cta_group::{p.blocks}.kind::{p.kind}{''.join(p.modifiers.split(' ')[1:])}"
    k = TensorKernel(
        f"{name} {' '.join(map(str, vars(p).values()))}",
        p.blocks,
        "sm_103a" if p.is_long else "sm_100a",
    )
    (a_descriptor, _), *_ = a = [place_a(k, p, block) for block in range(p.blocks)]
    b_descriptor, b = place_b(k, p)
    c = [random_matrix(k, p.d, p.rows, p.n) for _ in a]
    cells = [*itertools.product(range(p.blocks), range(p.rows), range(p.n))]
    in_part = p.n // p.parts
    for block, r, n in cells:
        k.put(block, p.lane_of(r, n // in_part), n % in_part, [code_of(p.d, c[block][r][n])])
    k.start()
    disabled = [k.rng.getrandbits(32) * (p.last == "disable") for _ in range(4 * p.blocks)]
    for block, r, n in cells:
        lane = p.lane_of(r, n // in_part)
        total = sum(map(float.__mul__, map(float, a[block][1][r]), map(float, b[n])))
        total = (total if p.d == "s32" else -total) + c[block][r][n] * {
            "keep none": 0,
            "halve": 0.5,
        }.get(p.last, 1)
        if not disabled[4 * block + lane // 32] >> lane % 32 & 1:
            k.put(block, lane, n % in_part, [code_of(p.d, total + 0.0)])
    for block in range(p.blocks if "ashift" in name else 0):
        k.shift(block, range(4), A_COLUMN)

    def at(column):
        return f"[columns+{column + (p.lane << 16)}]"

    operands = [at(0), at(A_COLUMN) if p.a_in_tensor_memory else "a", "b"]
    operands += [at(METADATA_COLUMN)] * p.is_sparse + ["c8"]
    operands += map(at, SCALE_COLUMNS * p.is_scaled)
    operands += [listed(f"c{i}" for i in range(len(disabled)))] * (p.last == "disable") + ["p"]
    mask = 0x01020100 | 0b0011 << 32 | 1 << 39 | 2 << 40 | 3 << 48 | 3 << 56
    operands += {"halve": ["1"], "mask": [hex(mask)]}.get(p.last, [])
    return k.finish(
        f"add.u64 a, wide, {a_descriptor:#x}; add.u64 b, wide, {b_descriptor:#x};",
        *(f"mov.b32 c{i}, {word:#x};" for i, word in [*enumerate(disabled), (8, p.descriptor())]),
        f"setp.ne.u32 p, {int(p.last != 'keep none')}, 0;",
        f"@first {name} {', '.join(operands)};",
    )


def products():
    kinds = [
        ("f16", "f32 bf16 bf16"),
        ("f16", "f16 f16 f16"),
        ("tf32", "f32 tf32 tf32"),
        ("i8", "s32 u8 s8"),
        ("f8f6f4", "f32 e2m1 e3m2"),
    ]
    for (kind, types), modifiers, is_tensor in itertools.product(kinds, ("", ".sp"), (False, True)):
        yield Product(kind, types, modifiers=modifiers, span=64, a_in_tensor_memory=is_tensor)
    for kind, types in *kinds[:4], ("f8f6f4", "f16 e4m3 e5m2"):
        yield Product(kind, types, is_transposed=True, n=32, blocks=2)
    for span, is_transposed in itertools.product((16, 32, 64), (False, True)):
        yield Product(span=span, is_transposed=is_transposed)
    for rows, blocks, modifiers in itertools.product((64, 128), (1, 2), ("", ".sp")):
        yield Product(rows=rows, blocks=blocks, modifiers=modifiers, span=64, last="disable")
    yield Product(rows=64, lane=16, a_in_tensor_memory=True, last="keep none")
    yield Product(rows=64, blocks=2, a_in_tensor_memory=True, last="halve")
    yield Product(modifiers=" .ashift.collector::a::lastuse", a_in_tensor_memory=True)
    for rows, modifiers in itertools.product((32, 64, 128), (".ws", ".ws.sp .collector::b2::fill")):
        yield Product(rows=rows, n=64, modifiers=modifiers, span=64)
    yield Product(rows=32, n=64, modifiers=".ws", span=64, last="mask")
    yield Product(rows=32, n=64, modifiers=".ws", span=64, last="mask", is_transposed=True)
    scaled_kinds = [
        ("mxf8f6f4", "f32 e2m3 e4m3", ".block_scale", 3),
        ("mxf4", "f32 e2m1 e2m1", ".block_scale.scale_vec::2X", 2),
        ("mxf4nvf4", "f32 e2m1 e2m1", ".block_scale.block16", 0),
    ]
    for (kind, types, scaling, byte), sparse in itertools.product(scaled_kinds, ("", ".sp")):
        yield Product(kind, types, n=48, modifiers=f"{sparse} {scaling}", span=64, scale_byte=byte)
    yield Product("mxf8f6f4", "f32 e4m3 e4m3", 64, 128, 2, " .block_scale", 64, scale_byte=1)
    for scaling in " .block_scale.block16", " .block_scale.block32":
        yield Product(
            "mxf4nvf4", "f32 e2m1 e2m1", 128, 16, 2, scaling, 64, is_long=True, scale_byte=2
        )


def copies():
    shapes = {
        "128x256b": lambda lane: lane,
        "128x128b.b8x16.b4x16_p64": lambda lane: lane,
        "128x128b.b8x16.b6x16_p32": lambda lane: lane,
        "64x128b.warpx2::02_13": lambda lane: lane % 64,
        "64x128b.warpx2::01_23": lambda lane: lane // 64 * 32 + lane % 32,
        "32x128b.warpx4": lambda lane: lane % 32,
        "4x256b": lambda lane: None if lane % 32 else lane // 32,
    }
    for (shape, row_for), (blocks, span) in zip(
        shapes.items(), itertools.cycle([(1, 16), (2, 64)])
    ):
        k = TensorKernel(f"tcgen05.cp.cta_group::{blocks}.{shape}", blocks)
        count = 2 if "256b" in shape else 1
        rows = [
            [[k.rng.randbytes(16) for _ in range(count)] for _ in range(LANES)] for _ in k.tiles
        ]
        descriptor, *_ = (
            lay_out(tile, 0, own, span) for tile, own in zip(k.tiles, rows, strict=True)
        )
        k.start()
        bits, shift = (4, 2) if "b4x" in shape else (6, 0) if "b6x" in shape else (8, 0)
        for block, lane in itertools.product(range(blocks), range(LANES)):
            for i, chunk in enumerate([] if row_for(lane) is None else rows[block][row_for(lane)]):
                whole = int.from_bytes(chunk, "little")
                k.put(
                    block,
                    lane,
                    8 + 4 * i,
                    words([(whole >> bits * e) % 2**bits << shift for e in range(16)], 8),
                )
        yield k.finish(f"add.u64 a, wide, {descriptor:#x}; @first {k.name} [columns+8], a;")
    k = TensorKernel("tcgen05.shift.cta_group::1.down")
    k.start()
    k.shift(0, [1], 16)
    yield k.finish(f"@first {k.name} [columns+{32 << 16 | 16}];")


# The lane and the column of each thread's register.
SHAPES = {
    "32x32b.x8": lambda t, r: (t, r),
    "16x64b.x8": lambda t, r: (t % 2 * 8 + t // 4, t // 2 % 2 + 2 * r),
    "16x128b.x4": lambda t, r: (t // 4 + r % 2 * 8, t % 4 + r // 2 * 4),
    "16x256b.x2": lambda t, r: (t // 4 + r // 2 % 2 * 8, t % 4 * 2 + r % 2 + r // 4 * 8),
    "16x32bx2.x8": lambda t, r: (t % 16, r),
}


def transfers():
    """Each shape is loaded and stored as 32x32b, or the reverse."""
    registers = listed(f"c{i}" for i in range(8))
    for (shape, place), is_packed, stores in itertools.product(SHAPES.items(), (0, 1), (0, 1)):
        packing = [".pack::16b", ".unpack::16b"][stores] * is_packed
        k = TensorKernel(f"tcgen05.{['ld', 'st'][stores]}.sync.aligned.{shape}{packing}.b32")
        k.start()
        first, split = 16 * (shape != "32x32b.x8"), 20 * ("bx2" in shape)
        for t, r in itertools.product(range(LANES), range(8)):
            lane, column = place(t % 32, r)
            lane, column = lane + t // 32 * 32 + first, (column << is_packed) + t % 32 // 16 * split
            if stores:
                word = k.get(0, t, 64 + r)
                k.put(0, lane, column, [word & 0xFFFF, word >> 16] if is_packed else [word])
            else:
                low, high = k.get(0, lane, column), k.get(0, lane, column + 1)
                k.put(0, t, 64 + r, [low & 0xFFFF | (high & 0xFFFF) << 16 if is_packed else low])
        address = f"[own+{first << 16}]" + f", {split}" * bool(split)
        plain = "sync.aligned.32x32b.x8.b32"
        load = (
            f"tcgen05.ld.{plain} {registers}, [own+64]"
            if stores
            else f"{k.name} {registers}, {address}"
        )
        store = (
            f"{k.name} {address}, {registers}"
            if stores
            else f"tcgen05.st.{plain} [own+64], {registers}"
        )
        yield k.finish(
            f"{load}; tcgen05.wait::ld.sync.aligned;", f"{store}; tcgen05.wait::st.sync.aligned;"
        )


def reductions():
    for choose, kind, letter in (
        (max, "u32", "I"),
        (min, "s32", "i"),
        (min, "f32", "f"),
        (max, "abs.f32", "f"),
    ):
        k = TensorKernel(
            f"tcgen05.ld.red.sync.aligned.32x32b.x4.{choose.__name__}.{kind}", 1, "sm_103a"
        )
        for lane in range(LANES):
            k.put(0, lane, 0, [encode("f32", k.rng.uniform(-9, 9)) for _ in range(4)])
        k.start()
        for lane in range(LANES):
            row = struct.unpack(
                f"4{letter}", struct.pack("4I", *(k.get(0, lane, i) for i in range(4)))
            )
            k.put(
                0,
                lane,
                4,
                struct.unpack(
                    "I", struct.pack(letter, choose(map(abs, row) if "abs" in kind else row))
                ),
            )
        yield k.finish(
            f"{k.name} {{c0, c1, c2, c3}}, c4, [own]; tcgen05.wait::ld.sync.aligned;",
            "tcgen05.st.sync.aligned.32x32b.x1.b32 [own+4], {c4}; tcgen05.wait::st.sync.aligned;",
        )


def warp_product(kind, a_type, b_type, is_sparse, scaling, byte):
    """The mma of sm_120."""
    bits, is_e4m3 = 4 if kind.startswith("mxf4") else 8, "ue4m3" in scaling
    stored, count = 256 // bits, 4 if is_e4m3 else 8 // bits
    name = f"mma{'.sp::ordered_metadata' * is_sparse}.sync.aligned.m16n8k{stored << is_sparse}.row.col.kind::{kind}"
    name += scaling.replace("*", f"f32.{a_type}.{b_type}.f32")
    k = Kernel(name, target="sm_120a")
    a, b = random_matrix(k, a_type, 16, stored), random_matrix(k, b_type, 8, stored << is_sparse)

    def given(per_lane):
        return k.given(struct.pack("32I", *(per_lane(lane // 4, lane % 4) for lane in range(32))))

    def fragment(kind, rows):
        shift = 2 * (kind == "e2m1" and bits == 8)
        held = [words([code_of(kind, each) << shift for each in row], bits) for row in rows]
        places = itertools.product(range(0, len(held[0]), 4), range(0, len(rows), 8))
        return [given(lambda g, t, w=word, r=row: held[r + g][w + t]) for word, row in places]

    operands = [
        listed(k.results("f32", 4), fragment(a_type, a), fragment(b_type, b), ["0f00000000"] * 4)
    ]
    if is_sparse:
        a, nibbles = zip(*(with_gaps(k.rng, bits, row) for row in a), strict=True)
        operands += [given(lambda g, t: words(nibbles[g + t % 2 * 8], 4)[t // 2]), "0"]
    if "block_scale" in scaling:
        a, a_codes = zip(*(scaled(k.rng, is_e4m3, count, row) for row in a), strict=True)
        b, b_codes = zip(*(scaled(k.rng, is_e4m3, count, row) for row in b), strict=True)
        operands += [
            given(lambda g, t: t // 2 * packed(a_codes[g + t % 2 * 8], 8) << 8 * byte),
            f"{{{byte}, 1}}",
        ]
        operands += [
            given(lambda g, t: (t == 2) * packed(b_codes[g], 8) << 8 * byte),
            f"{{{byte}, 2}}",
        ]
    places = [
        (lane // 4 + i // 2 * 8, lane % 4 * 2 + i % 2) for i in range(4) for lane in range(32)
    ]
    sums = [sum(x * y for x, y in zip(a[r], b[n], strict=True)) + 0.0 for r, n in places]
    return *k.case(f"{name} {', '.join(operands)};"), struct.pack("128f", *sums)


def warp_products():
    for is_sparse in 0, 1:
        yield warp_product("f8f6f4", "e2m1", "e2m3", is_sparse, ".*", 0)
        yield warp_product("mxf8f6f4", "e3m2", "e5m2", is_sparse, ".block_scale.*.ue8m0", 3)
        yield warp_product("mxf4", "e2m1", "e2m1", is_sparse, ".block_scale.*.ue8m0", 2)
        yield warp_product(
            "mxf4nvf4", "e2m1", "e2m1", is_sparse, ".block_scale.scale_vec::4X.*.ue4m3", 0
        )


def byte_matrices():
    """The row and the column of each byte of each lane's registers."""
    forms = {
        "ldmatrix.m16n16.x2.trans.shared.b8": lambda r, g, t, e: (
            r // 2 * 16 + 4 * t + e,
            g + r % 2 * 8,
        ),
        "ldmatrix.m8n16.x4.shared.b8x16.b4x16_p64": lambda r, g, t, e: (8 * r + g, 4 * t + e),
        "ldmatrix.m8n16.x4.shared.b8x16.b6x16_p32": lambda r, g, t, e: (8 * r + g, 4 * t + e),
        "stmatrix.m16n8.x4.trans.shared.b8": lambda r, g, t, e: (
            8 * r + 2 * t + e % 2,
            g + e // 2 * 8,
        ),
    }
    for name, place in forms.items():
        k = Kernel(name.replace("matrix", "matrix.sync.aligned"), target="sm_100a")
        tile, bits = k.rng.randbytes(512), 4 if "b4x" in name else 6 if "b6x" in name else 8
        rows = [int.from_bytes(tile[i : i + 16], "little") for i in range(0, 512, 16)]
        places = itertools.starmap(place, itertools.product(range(4), range(8), range(4), range(4)))
        held = bytes((rows[row] >> bits * column) % 2**bits for row, column in places)
        stores = name.startswith("st")
        k.tile(bytes(512) if stores else tile, is_kept=stores)
        if stores:
            operands = f"[at], {listed(k.given(held[i : i + 128]) for i in range(0, 512, 128))}"
        else:
            operands = f"{listed(k.results('u8', 4))}, [at]"
        yield (
            *k.case("mad.lo.u32 at, t, 16, base;", f"{k.name} {operands};"),
            tile if stores else held,
        )


def cases():
    """Each is a name, a launch and its output."""
    others = copies(), transfers(), reductions(), warp_products(), byte_matrices()
    return [*map(product, products()), *itertools.chain(*others)]
