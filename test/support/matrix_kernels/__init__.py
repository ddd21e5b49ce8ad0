"""Writes a kernel that runs one matrix instruction.

It reads its registers and its shared memory from one array, and writes what the instruction changed
to another."""

import random
import re
import struct

from generated_kernels import Launch

BITS = {"b1": 1, "s4": 4, "u4": 4, "s8": 8, "u8": 8, "e4m3": 8, "e5m2": 8, "f16": 16, "bf16": 16}
BITS |= {"tf32": 32, "f32": 32, "s32": 32, "f64": 64}
SMALL = -3, -2, -1.5, -1, 0, 0.5, 1, 2, 3  # their sums are exact even in a half
ORDERED = [0b0100, 0b1000, 0b1001, 0b1100, 0b1101, 0b1110]
UNORDERED = [0b0001, 0b0010, 0b0110, 0b0011, 0b0111, 0b1011]


def encode(kind, value):
    single = struct.unpack("I", struct.pack("f", value))[0]
    half = struct.unpack("H", struct.pack("e", value))[0]
    size = (single >> 20 & 0x7FF) - (120 << 3)
    e4m3 = single >> 24 & 0x80 | min(size if size >= 8 else int(abs(value) * 512), 0x7F)
    double = struct.unpack("Q", struct.pack("d", value))[0]
    codes = {"f16": half, "bf16": single >> 16, "e5m2": half >> 8, "e4m3": e4m3, "f64": double}
    return codes.get(kind, single)


def elements(rng, kind, size, values=SMALL):
    """`size` bytes of them."""
    if kind == "s32":  # some are close enough to a limit to overflow
        words = [rng.choice([0, 1 << 31]) + rng.randint(-200, 200) for _ in range(size // 4)]
        return b"".join((word % (1 << 32)).to_bytes(4, "little") for word in words)
    if kind == "f64":  # its order is that of fma, so these may round
        return b"".join(struct.pack("d", rng.uniform(-1, 1)) for _ in range(size // 8))
    if kind[0] in "su" or kind == "b1":
        return rng.randbytes(size)
    width = BITS[kind] // 8
    codes = [encode(kind, value) for value in values]
    if kind == "tf32":  # the low 13 bits do not count
        codes = [code | rng.getrandbits(13) for code in codes]
    return b"".join(
        rng.choices([code.to_bytes(width, "little") for code in codes], k=size // width)
    )


class Kernel:
    def __init__(self, name, threads=32, target="sm_90a", blocks=1):
        self.name, self.threads, self.target, self.blocks = name, threads, target, blocks
        self.rng, self.values = random.Random(name), SMALL
        self.data, self.output_size = b"", 0
        self.lines, self.after, self.count = [], [], 0

    def _register(self, width):
        self.count += 1
        self.lines.append(f".reg .b{8 * width} r{self.count};")
        return f"r{self.count}"

    def given(self, data, width=4):
        """A register that has these bytes, `width` for each thread."""
        name = self._register(width)
        self.lines.append(f"ld.global.b{8 * width} {name}, [in{width}+{len(self.data)}];")
        self.data += data
        return name

    def sources(self, kind, count):
        width = 8 if kind == "f64" else 4
        size = width * self.threads
        return [
            self.given(elements(self.rng, kind, size, self.values), width) for _ in range(count)
        ]

    def kept(self, names, width=4):
        for name in names:
            self.after.append(f"st.global.b{8 * width} [out{width}+{self.output_size}], {name};")
            self.output_size += width * self.threads
        return names

    def results(self, kind, count):
        width = 8 if kind == "f64" else 4
        return self.kept([self._register(width) for _ in range(count)], width)

    def metadata(self, kind, is_ordered):
        valid = [0b0100, 0b1110] if kind == "tf32" else ORDERED + UNORDERED * (not is_ordered)
        pairs = [low | high << 4 for low in valid for high in valid]
        return self.given(bytes(self.rng.choices(pairs, k=4 * self.threads)))

    def _each_word(self, label, size, body):
        return [
            f"shl.b32 i, t, 2; {label}: cvt.u64.u32 wide, i; add.u32 at, base, i; {body}",
            f"add.u32 i, i, {4 * self.threads}; setp.lt.u32 p, i, {size}; @p bra {label};",
        ]

    def tile(self, data, is_kept=False):
        """Fills shared memory from `base`, which is a multiple of 1024."""
        self.lines.append(f".shared .align 1024 .b8 tile[{len(data)}]; mov.u32 base, tile;")
        load = f"add.u64 wide, wide, in; ld.global.b32 word, [wide+{len(self.data)}];"
        self.lines += self._each_word("fill", len(data), load + " st.shared.b32 [at], word;")
        self.lines.append("fence.proxy.async; bar.sync 0;")
        self.data += data
        if is_kept:
            store = f"add.u64 wide, wide, out; st.global.b32 [wide+{self.output_size}], word;"
            self.after.append("bar.sync 0;")
            self.after += self._each_word("keep", len(data), "ld.shared.b32 word, [at]; " + store)
            self.output_size += len(data)

    def case(self, *lines):
        """Its name, and its launch."""
        entry = "k_" + re.sub(r"\W", "_", self.name)
        cluster = f" .reqnctapercluster {self.blocks}" * (self.blocks > 1)
        start = f""".visible .entry {entry}(.param .u64 to, .param .u64 from){cluster} {{
.reg .b64 in, out, in4, in8, out4, out8, wide, a, b;
.reg .b32 t, i, at, base, word;
.reg .pred p;
ld.param.u64 in, [from]; ld.param.u64 out, [to]; mov.u32 t, %tid.x;
mad.wide.u32 in4, t, 4, in; mad.wide.u32 in8, t, 8, in;
mad.wide.u32 out4, t, 4, out; mad.wide.u32 out8, t, 8, out;"""
        text = "\n".join([start, *self.lines, *lines, *self.after, "}\n"])
        preamble = f".version 8.8\n.target {self.target}\n.address_size 64\n"
        shape = self.blocks, 1, 1, self.threads, 1, 1, 0
        return self.name, Launch(
            name=entry,
            preamble=preamble,
            text=text,
            shape=shape,
            buffers=(self.data,),
            scalars=(),
            output_bytes=self.output_size,
        )


def listed(*groups):
    return ", ".join("{" + ", ".join(names) + "}" for names in groups)


def sides(shape):
    return map(int, re.findall(r"\d+", shape))


def registers(kind, count):
    """That a warp needs for this many elements."""
    return count * min(BITS[kind], 32) // 1024
