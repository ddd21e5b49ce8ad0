"""Tensor maps that are right, and calls of the encoder that may be wrong."""

import ctypes
from dataclasses import dataclass, field
from math import prod

TYPES = range(13)
U8, U16, U32, S32, U64, S64, F16, F32, F64, BF16, F32_FTZ, TF32, TF32_FTZ = TYPES
ELEMENT_BYTES = [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4]
TENSOR_BYTES = 32768


@dataclass
class Map:
    type: int
    sizes: list
    strides: list
    box: list  # for im2col, the channels and the pixels
    steps: list
    interleave: int = 0
    swizzle: int = 0
    fill: int = 0
    promotion: int = 0
    lower: list = field(default_factory=list)
    upper: list = field(default_factory=list)
    is_wide: bool = False
    rank: int | None = None  # if it is not the number of sizes
    shift: int = 0  # of the tensor's address

    def counts(self):
        """How many elements a tiled copy takes along each dimension."""
        counts = [-(-size // step) for size, step in zip(self.box, self.steps, strict=False)]
        return [*counts[:-2], 1, counts[-1]] if self.interleave else self.box[:1] + counts[1:]

    def bytes(self):
        if self.interleave:
            return (self.box[1] if self.lower else prod(self.counts())) * 16 * self.interleave
        return prod(self.box if self.lower else self.counts()) * ELEMENT_BYTES[self.type]

    def encode(self, library, at, address):
        def array(kind, numbers):
            return (kind * 8)(*numbers)

        rank = len(self.sizes) if self.rank is None else self.rank
        head = [ctypes.c_void_p(at), self.type, rank, ctypes.c_void_p(address + self.shift)]
        head += [array(ctypes.c_uint64, self.sizes), array(ctypes.c_uint64, self.strides)]
        steps = [array(ctypes.c_uint32, self.steps), self.interleave]
        tail = [self.swizzle, self.promotion, self.fill]
        if self.is_wide:
            corners = [self.lower[0], self.upper[0]]
            return library.cuTensorMapEncodeIm2colWide(*head, *corners, *self.box, *steps, 0, *tail)
        if self.lower:
            corners = [array(ctypes.c_int, self.lower), array(ctypes.c_int, self.upper)]
            return library.cuTensorMapEncodeIm2col(*head, *corners, *self.box, *steps, *tail)
        box = array(ctypes.c_uint32, self.box)
        return library.cuTensorMapEncodeTiled(*head, box, *steps, *tail)


def random_map(rng, types=TYPES, is_im2col=False, interleave=0, is_stored=False):
    while True:
        kind = rng.choice(types)
        rank = rng.randint(3 if is_im2col or interleave else 1, 5)
        element, unit = 16 * interleave or ELEMENT_BYTES[kind], max(16, 16 * interleave)
        swizzle = rng.choice([1, 1, 1, 0, 2, 3] if interleave == 2 else [0, 0, 1, 2, 3])
        span = 16 << swizzle if swizzle else 256
        row = rng.choice([span, 16 * rng.randint(1, span // 16)])
        most = [0, 1, 40, 12, 7, 5][rank]
        sizes = [rng.randint(1, 300 // element)] + [rng.randint(1, most) for _ in range(rank - 1)]
        strides, extent = [], sizes[0] * element
        for size in sizes[1:]:
            strides.append((-(-extent // unit) + rng.randint(0, 2)) * unit)
            extent = strides[-1] * size
        if interleave:
            row = rng.choice([16, 32])
        box = [row // ELEMENT_BYTES[kind]] + [rng.randint(1, most) for _ in range(rank - 1)]
        steps = [rng.choice([1, 1, 1, 2, 3, 8]) for _ in range(rank)]
        if not interleave:
            steps[0] = 1
        made = Map(kind, sizes, strides, box, steps, interleave, swizzle)
        made.fill, made.promotion = rng.randint(0, kind >= F16), rng.randint(0, 3)
        if is_im2col:
            made.box = [box[0], rng.randint(1, 48)]
            made.lower = [rng.randint(0 if is_stored else -2, 1) for _ in range(rank - 2)]
            made.upper = [rng.randint(-2, 0 if is_stored else 1) for _ in range(rank - 2)]
        pixels = zip(sizes if interleave else sizes[1:], made.lower, made.upper, strict=False)
        has_area = all(size + upper > lower for size, lower, upper in pixels)
        rows = prod(made.box[1:] if is_im2col else made.counts()[1:])
        shared_bytes = made.bytes() if interleave else rows * max(row, swizzle and span)
        if has_area and extent <= TENSOR_BYTES and shared_bytes <= 6144:
            return made


EDGES = {
    "type": range(18),
    "rank": range(7),
    "interleave": range(4),
    "swizzle": range(8),
    "fill": range(3),
    "promotion": range(5),
    "shift": [1, 8, 16, 32, 1 << 48, 1 << 56, 1 << 57, 1 << 63],
    "sizes": [0, 1, 2, 127, 128, 256, 1 << 31, (1 << 32) - 1, 1 << 32, (1 << 32) + 1],
    "strides": [0, 8, 16, 24, 32, 48, (1 << 40) - 32, 1 << 40],
    "box": [0, 1, 2, 3, 4, 8, 16, 24, 32, 64, 128, 200, 228, 255, 256, 257, 1024, 1025],
    "steps": [0, 1, 2, 8, 9, 257],
    "lower": [-32769, -32768, -129, -128, -17, -16, 2, 5, 15, 16, 127, 128, 32767, 32768],
    "upper": [-32769, -32768, -129, -128, -17, -16, -5, -3, 15, 16, 127, 128, 32767, 32768],
}


def doubtful_map(rng):
    """A right map in which a few numbers are moved to the edge of their range, or past it."""
    made = random_map(rng, is_im2col=rng.random() < 0.4, interleave=rng.choice([0, 0, 0, 1, 2]))
    made.is_wide = bool(made.lower) and rng.random() < 0.1
    for name in rng.choices([*EDGES, "box", "box", "box"], k=rng.randint(1, 3)):
        old = getattr(made, name)
        if not isinstance(old, list):
            setattr(made, name, rng.choice(EDGES[name]))
        elif old:
            old[rng.randrange(len(old))] = rng.choice(EDGES[name])
    return made
