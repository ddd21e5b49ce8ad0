"""The instruction that each family tests, with its operands. launch.py has the kernel around it."""

from dataclasses import dataclass, field

from . import maps
from .maps import ELEMENT_BYTES, Map, random_map

SIGNAL = "mbarrier::complete_tx::bytes"
BITWISE = ["and", "or", "xor"]
INTEGER_REDUCTIONS = [
    *(f"{operation}.{kind}" for operation in ("add", "min", "max") for kind in ("u32", "s32")),
    *(f"{operation}.b32" for operation in BITWISE),
    *("inc.u32", "dec.u32", "add.u64"),
]
GLOBAL_REDUCTIONS = [
    *INTEGER_REDUCTIONS,
    *(f"{operation}.b64" for operation in BITWISE),
    *(f"{each}.{kind}" for each in ("min", "max") for kind in ("u64", "s64", "f16", "bf16")),
    *("add.f32", "add.f64", "add.noftz.f16", "add.noftz.bf16") * 3,
]
INTEGERS = [maps.U32, maps.S32, maps.U64]
HALVES = [maps.F16, maps.BF16]
FLOATS = [maps.F32, maps.F64, maps.F32_FTZ, maps.TF32, maps.TF32_FTZ]
TENSOR_REDUCTIONS = [
    *[("add", INTEGERS + HALVES + FLOATS)] * 6,
    *((operation, [*INTEGERS, maps.S64, *HALVES]) for operation in ("min", "max") * 2),
    *((operation, [maps.U32]) for operation in ("inc", "dec")),
    *((operation, INTEGERS) for operation in BITWISE),
]
# tensormap.replace numbers the types in another order than the driver.
REPLACED_TYPES = [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12]


@dataclass
class Case:
    text: str  # run by the first warp of the first block; `one` is true in its first lane
    offset: int  # of `tile` in shared memory
    numbers: list = field(default_factory=list)  # n0 and so on; h0 and so on have 16 bits of them
    expected: tuple = (0,)  # by each block's mbarrier, in bytes
    map: Map | None = None
    target: str = "sm_90a"


def coordinates(rng, made, is_stored):
    def near(size, box):
        return rng.randint(0 if is_stored else -box // 2, size - rng.choice([0, 1, 1, 1]))

    unit = 1 if made.interleave else 16 // ELEMENT_BYTES[made.type]
    if not made.lower:
        at = [near(size, box) for size, box in zip(made.sizes, made.box, strict=True)]
        return [at[0] // unit * unit, *at[1:]]
    corners = zip(made.sizes[not made.interleave :], made.lower, made.upper, strict=False)
    pixel = [rng.randint(lower, size + upper - 1) for size, lower, upper in corners]
    image = rng.randrange(made.sizes[-1])
    if made.interleave:
        return [*pixel, rng.randrange(made.sizes[-2]), image]
    return [near(made.sizes[0], made.box[0]) // unit * unit, *pixel, image]


def listed(prefix, numbers):
    return "{" + ", ".join(f"{prefix}{number}" for number in numbers) + "}"


def load_with(made, at, offset=0, shifts=(), mask=0):
    rank = len(at)
    mode = f"{rank}d.shared::cluster.global{'.im2col' if shifts else ''}.{SIGNAL}"
    operands = f"[tile], [map, {listed('n', range(rank))}], [bar]"
    if shifts:
        operands += ", " + listed("h", range(rank, rank + len(shifts)))
    case = Case("", offset, [*at, *shifts], (made.bytes(),), made)
    if mask:
        mode, operands = f"{mode}.multicast::cluster", f"{operands}, {mask}"
        case.expected = tuple(made.bytes() * (mask >> rank & 1) for rank in range(2))
    case.text = f"@one cp.async.bulk.tensor.{mode} {operands};"
    return case


def store_with(made, at, offset=0, operation=None):
    mode = f"{len(at)}d.global.shared::cta{'.' + operation if operation else ''}"
    mode += ".im2col_no_offs" if made.lower else ".tile"
    opcode = f"cp{'.reduce' if operation else ''}.async.bulk.tensor.{mode}.bulk_group"
    text = f"@one {opcode} [map, {listed('n', range(len(at)))}], [tile];"
    return Case(text, offset, at, map=made)


def load(rng, **kind):
    made = random_map(rng, **kind)
    at, shifts = coordinates(rng, made, False), [rng.randint(0, 2) for _ in made.lower]
    return load_with(made, at, 128 * rng.randint(0, 9), shifts, rng.choice([0, 0, 0, 0, 2, 3]))


def store(rng, reduces=False, **kind):
    operation, types = rng.choice(TENSOR_REDUCTIONS) if reduces else (None, maps.TYPES)
    made = random_map(rng, types, is_stored=True, **kind)
    return store_with(made, coordinates(rng, made, True), 128 * rng.randint(0, 9), operation)


def rebuilt(case):
    """The kernel makes the map itself, from zeros, as Triton's do."""
    made = case.map
    fields = [("global_address", "b64", "tensor"), ("rank", "b32", len(made.sizes) - 1)]
    for name, bits, numbers in [
        ("box_dim", "b32", made.box),
        ("global_dim", "b32", made.sizes),
        ("global_stride", "b64", made.strides),
        ("element_stride", "b32", made.steps),
    ]:
        fields += [(name, bits, f"{i}, {number}") for i, number in enumerate(numbers)]
    fields += [("elemtype", "b32", REPLACED_TYPES[made.type]), ("fill_mode", "b32", made.fill)]
    fields += [("swizzle_mode", "b32", made.swizzle), ("interleave_layout", "b32", made.interleave)]
    lines = ["mov.u32 at, draft;", "mad.lo.u32 at, thread, 4, at;", "st.shared.u32 [at], 0;"]
    lines += ["bar.warp.sync -1;"]
    lines += [
        f"@one tensormap.replace.tile.{name}.shared::cta.b1024.{bits} [draft], {value};"
        for name, bits, value in fields
    ]
    lines += [
        "bar.warp.sync -1;",
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
        " [spare], [draft], 128;",
        "fence.proxy.tensormap::generic.acquire.gpu [spare], 128;",
        "mov.u64 map, spare;",
    ]
    return Case("\n".join([*lines, case.text]), case.offset, case.numbers, case.expected)


def bulk(rng):
    size = 16 * rng.choice([0, *range(1, 300, 7)])
    into, out = "cp.async.bulk.shared::cluster", "async.bulk.global.shared::cta.bulk_group"
    across = f"async.bulk.shared::cluster.shared::cta.{SIGNAL}"
    to_peer, reduction = "[peer_tile], [tile], n1, [peer_bar]", rng.choice(INTEGER_REDUCTIONS)
    text, expected = rng.choice(
        [
            (f"{into}.global.{SIGNAL} [tile], [far], n1, [bar]", (size,)),
            (f"{into}.global.{SIGNAL} [peer_tile], [far], n1, [peer_bar]", (0, size)),
            (f"{into}.global.{SIGNAL}.multicast::cluster [tile], [far], n1, [bar], 3", (size,) * 2),
            (f"cp.{across} {to_peer}", (0, size)),
            (f"cp.{out} [far], [tile], n1", (0,)),
            *[(f"cp.reduce.{across}.{reduction} {to_peer}", (0, size))] * 3,
            *[(f"cp.reduce.{out}.{rng.choice(GLOBAL_REDUCTIONS)} [far], [tile], n1", (0,))] * 9,
        ]
    )
    return Case(f"@one {text};", 16 * rng.randint(0, 99), [16 * rng.randint(0, 99), size], expected)


def by_lane(rng):
    """cp.async, st.async and red.async, by every lane."""
    size = rng.choice([4, 8, 16])
    copy = f"cp.async.{'cg' if size == 16 else 'ca'}.shared.global [tile], [far], {size}"
    stored = {4: "b32 [peer_tile], word", 8: "b64 [peer_tile], wide"}.get(
        size, "v4.b32 [peer_tile], {word, n1, thread, n0}"
    )
    reduction = rng.choice(INTEGER_REDUCTIONS)
    value, bytes_each = ("wide", 8) if reduction.endswith("64") else ("word", 4)
    red = f"red.async.relaxed.cluster.shared::cluster.{SIGNAL}.{reduction}"
    text, expected = rng.choice(
        [
            (copy, (0,)),
            (f"rem.u32 at, word, {size + 1}; {copy}, at", (0,)),
            (f"setp.lt.s32 flag, word, 0; {copy}, flag", (0,)),
            (f"st.async.weak.shared::cluster.{SIGNAL}.{stored}, [peer_bar]", (0, 32 * size)),
            *[(f"{red} [peer_tile], {value}, [peer_bar]", (0, 32 * bytes_each))] * 2,
        ]
    )
    start = "".join(f"mad.lo.u32 {each}, thread, 16, {each};\n" for each in ("tile", "peer_tile"))
    start += "mad.wide.u32 far, thread, 16, far;\nmad.lo.u32 word, thread, 0x9e3779b9, n1;\n"
    start += "mul.wide.u32 wide, word, word;\n"
    numbers = [size * rng.randint(0, 99), rng.getrandbits(31)]
    return Case(f"{start}{text};", 16 * rng.randint(0, 99), numbers, expected)


def edge_cases():
    """What the manual forbids or leaves open. Many of these fail the launch."""

    def tiled(kind=maps.U32, **changes):
        return Map(**{**vars(Map(kind, [30, 9], [256], [16, 4], [1, 1])), **changes})

    def im2col(**changes):
        made = Map(maps.U32, [8, 9, 3], [32, 320], [8, 12], [1, 1, 1], lower=[0], upper=[0])
        return Map(**{**vars(made), **changes})

    def as_tiled(case):
        case.text = case.text.replace("im2col_no_offs", "tile")
        return case

    signal = f"@one cp.async.bulk.shared::cluster.global.{SIGNAL} [tile], [far], n1, [bar];"
    across = (
        f"@one cp.async.bulk.shared::cluster.shared::cta.{SIGNAL} [tile], [tile+64], 32, [bar];"
    )
    stored = f"@one st.async.weak.shared::cluster.{SIGNAL}.b32 [tile], n0, [bar];"
    return [
        load_with(tiled(), [1, 0]),
        load_with(tiled(), [-2, 0]),
        load_with(tiled(), [33, 20]),
        load_with(tiled(), [0, 0], 64),
        load_with(tiled(swizzle=2), [0, 0], 16),
        load_with(tiled(), [0]),
        load_with(tiled(), [0, 0, 0]),
        load_with(tiled(steps=[2, 1]), [0, 0]),
        load_with(tiled(strides=[0]), [0, 0]),
        load_with(tiled(), [2**31 - 4, 2**31 - 1]),
        load_with(tiled(), [-(2**31), -(2**31)]),
        store_with(tiled(), [1, 0]),
        store_with(tiled(), [-4, 0]),
        store_with(tiled(), [0, -1]),
        store_with(tiled(), [0, 0], 64),
        store_with(tiled(), [0, -1], operation="add"),
        store_with(tiled(maps.U8), [0, 0], operation="add"),
        store_with(tiled(maps.U16), [0, 0], operation="max"),
        store_with(tiled(maps.S64), [0, 0], operation="add"),
        store_with(tiled(maps.F32), [0, 0], operation="min"),
        store_with(tiled(maps.F32), [0, 0], operation="xor"),
        store_with(tiled(maps.S32), [0, 0], operation="inc"),
        store_with(tiled(maps.S64), [0, 0], operation="xor"),
        load_with(im2col(), [0, 0, 0]),
        load_with(tiled(sizes=[8, 9, 3], strides=[32, 320], box=[8, 2, 2], steps=[1] * 3),
                  [0, 0, 0], shifts=[0]),
        as_tiled(store_with(im2col(), [0, 0, 0])),
        load_with(im2col(), [1, 0, 0], shifts=[0]),
        load_with(im2col(), [0, -1, 0], shifts=[0]),
        load_with(im2col(), [0, 9, 0], shifts=[0]),
        load_with(im2col(), [0, 0, -1], shifts=[0]),
        load_with(im2col(), [0, 0, 3], shifts=[0]),
        load_with(im2col(), [0, 0, 0], shifts=[65535]),
        store_with(im2col(lower=[-1]), [0, 0, 0]),
        store_with(im2col(upper=[1]), [0, 0, 0]),
        rebuilt(load_with(tiled(sizes=[30, 0]), [0, 0])),
        rebuilt(load_with(tiled(strides=[264]), [0, 0])),
        rebuilt(load_with(tiled(swizzle=1), [0, 0])),
        rebuilt(load_with(tiled(box=[6, 4]), [0, 0])),
        Case(signal, 0, [0, 24], (16,)),
        Case(signal, 8, [0, 32], (32,)),
        Case(signal, 0, [8, 32], (32,)),
        Case(signal.replace("[tile]", "[peer_tile]"), 0, [0, 32], (0, 32)),
        Case(signal.replace("[tile]", "[peer_tile]"), 0, [0, 32], (32, 0)),
        Case(across, 0, [], (32,)),
        Case(across, 0, [], (32, 0)),
        Case(stored, 0, [], (4,)),
        Case(stored, 0, [], (4, 0)),
        store_with(im2col(), [0, 0, -1]),
        store_with(tiled(maps.S32), [0, 0], operation="dec"),
        store_with(tiled(maps.F64), [0, 0], operation="max"),
        store_with(tiled(maps.F16), [0, 0], operation="or"),
        rebuilt(load_with(tiled(sizes=[0, 9]), [0, 0])),
        *(load_with(tiled(sizes=[30, size]), [0, 0]) for size in (2**31, 2**31 + 1, 2**32)),
        load_with(tiled(sizes=[2**31 + 4, 9]), [0, 0]),
        load_with(im2col(sizes=[8, 4, 4, 3], strides=[32, 128, 512], steps=[1] * 4,
                         lower=[0, 0], upper=[0, 0]), [0, 0, 0, 0], shifts=[257, 0]),
    ]  # fmt: skip


EDGE_CASES = edge_cases()
FAMILIES = {
    "load": load,
    "store": store,
    "reduce": lambda rng: store(rng, True),
    "im2col-load": lambda rng: load(rng, is_im2col=True),
    "im2col-store": lambda rng: store(rng, rng.random() < 0.3, is_im2col=True),
    "interleaved-load": lambda rng: load(rng, interleave=rng.randint(1, 2)),
    "interleaved-store": lambda rng: store(rng, rng.random() < 0.3, interleave=rng.randint(1, 2)),
    "interleaved-im2col": lambda rng: rng.choice([load, load, store])(
        rng, interleave=rng.randint(1, 2), is_im2col=True
    ),
    "rebuilt": lambda rng: rebuilt(rng.choice([load, store])(rng)),
    "bulk": bulk,
    "by-lane": by_lane,
}
