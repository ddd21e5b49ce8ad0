"""A kernel for each form of Hopper's matrix instructions, with inputs whose sums are exact.

These know no layout: the GPU alone says what is right."""

import itertools
import math
import struct

from . import BITS, SMALL, Kernel, elements, listed, registers, sides


def moves():
    for way, count, trans in itertools.product(("ld", "st"), (1, 2, 4), ("", ".trans")):
        name = f"{way}matrix.sync.aligned.m8n8.x{count}{trans}.shared.b16"
        k = Kernel(name)
        k.tile(k.rng.randbytes(1024), is_kept=way == "st")
        row = k.given(struct.pack("32I", *k.rng.sample(range(0, 1024, 16), 32)))
        if way == "ld":
            operands = f"{listed(k.results('u8', count))}, [at]"
        else:
            operands = f"[at], {listed(k.sources('u8', count))}"
        yield k.case(f"add.u32 at, base, {row};", f"{name} {operands};")
    k = Kernel("movmatrix.sync.aligned.m8n8.trans.b16")
    yield k.case(f"{k.name} {k.results('u8', 1)[0]}, {k.sources('u8', 1)[0]};")


def type_lists(family):
    """Each is those of D, A and B, and the modifiers that go with them."""
    if family in ("s8", "s4"):
        pairs = itertools.product((family, "u" + family[1]), repeat=2)
        return [("s32", a, b, limit) for a, b in pairs for limit in ("", ".satfinite")]
    return {
        "f16": [(d, "f16", "f16", "") for d in ("f32", "f16")],
        "e4m3": [(d, a, b, "") for d in ("f32", "f16") for a in FP8 for b in FP8],
        "b1": [("s32", "b1", "b1", f".{logic}.popc") for logic in ("and", "xor")],
        "f64": [("f64", "f64", "f64", rounding) for rounding in ("", ".rz", ".rm", ".rp")],
    }.get(family, [("f32", family, family, "")])


FP8 = "e4m3", "e5m2"
DENSE = {
    "f16": "m16n8k8 m16n8k16",
    "bf16": "m16n8k8 m16n8k16",
    "tf32": "m16n8k4 m16n8k8",
    "e4m3": "m16n8k16 m16n8k32",
    "f64": "m8n8k4 m16n8k4 m16n8k8 m16n8k16",
    "s8": "m8n8k16 m16n8k16 m16n8k32",
    "s4": "m8n8k32 m16n8k32 m16n8k64",
    "b1": "m8n8k128 m16n8k128 m16n8k256",
}
SPARSE = {
    "f16": "m16n8k16 m16n8k32",
    "bf16": "m16n8k16 m16n8k32",
    "tf32": "m16n8k8 m16n8k16",
    "e4m3": "m16n8k64",
    "s8": "m16n8k32 m16n8k64",
    "s4": "m16n8k64 m16n8k128",
}
WARP_SHAPES = "m16n16k16 m8n32k16 m32n8k16"
FRAGMENTS = {"f16": WARP_SHAPES, "bf16": WARP_SHAPES, "s8": WARP_SHAPES}
FRAGMENTS |= {"tf32": "m16n16k8", "f64": "m8n8k4", "s4": "m8n8k32", "b1": "m8n8k128"}


def forms(table):
    for family, shapes in table.items():
        for shape, types in itertools.product(shapes.split(), type_lists(family)):
            yield shape, *types


def product(k, counts, d, a, b, c):
    kinds = zip((a, b, c), counts[1:], strict=True)
    return listed(k.results(d, counts[0]), *(k.sources(kind, count) for kind, count in kinds))


def dense():
    for shape, d, a, b, more in forms(DENSE):
        m, n, depth = sides(shape)
        k = Kernel(f"mma.sync.aligned.{shape}.row.col.{d}.{a}.{b}.{d}{more}")
        counts = [*map(registers, (d, a, b, d), (m * n, m * depth, n * depth, m * n))]
        yield k.case(f"{k.name} {product(k, counts, d, a, b, d)};")
    accumulators = ("f16", "f16"), ("f32", "f16"), ("f32", "f32")
    for first, second, (d, c) in itertools.product(("row", "col"), ("row", "col"), accumulators):
        k = Kernel(f"mma.sync.aligned.m8n8k4.{first}.{second}.{d}.f16.f16.{c}")
        counts = registers(d, 256), 2, 2, registers(c, 256)
        yield k.case(f"{k.name} {product(k, counts, d, 'f16', 'f16', c)};")


def sparse():
    for (shape, d, a, b, more), order in itertools.product(
        forms(SPARSE), ("", "::ordered_metadata")
    ):
        m, n, depth = sides(shape)
        counts = [*map(registers, (d, a, b, d), (m * n, m * depth // 2, n * depth, m * n))]
        if a in FP8 and d == "f16":
            continue
        for selector in range((8 if BITS[a] > 8 else 4) // counts[1]):
            name = f"mma.sp{order}.sync.aligned.{shape}.row.col.{d}.{a}.{b}.{d}{more}"
            k = Kernel(f"{name} {selector}")
            operands = product(k, counts, d, a, b, d)
            yield k.case(f"{name} {operands}, {k.metadata(a, bool(order))}, {selector};")


def fragment_registers(matrix, kind, shape):
    m, n, depth = sides(shape)
    count = {"a": m * depth, "b": n * depth}.get(matrix, m * n)
    return 8 if kind == "f16" and matrix in "ab" else registers(kind, count)


def fragment_move(matrix, kind, shape, layout, space, pitch=160):
    way = "store" if matrix == "d" else "load"
    name = f"wmma.{way}.{matrix}.sync.aligned.{layout}.{shape}{space}.{kind}"
    k = Kernel(f"{name} {pitch}")
    k.tile(k.rng.randbytes(8192), is_kept=way == "store")
    count = fragment_registers(matrix, kind, shape)
    address, stride = ("[base]", f", {pitch * 8 // BITS[kind]}") if space else ("[wide]", "")
    wide = "f64" if kind == "f64" else "u8"
    if way == "load":
        operands = f"{listed(k.results(wide, count))}, {address}"
    else:
        operands = f"{address}, {listed(k.sources(wide, count))}"
    return k.case("cvta.shared.u64 wide, tile;", f"{name} {operands}{stride};")


def fragments():
    seen = set()
    for shape, d, a, b, more in forms(FRAGMENTS):
        layouts = [("row", "col")] if BITS[a] < 8 else itertools.product(("row", "col"), repeat=2)
        others = ("f16", "f32") if a == "f16" else (d,)
        for (first, second), c in itertools.product(layouts, others if a == b else ()):
            types = f"{d}.{c}" if a == "f16" else f"{d}.{a}.{b}.{c}"
            logic, last = (more, "") if a == "b1" else ("", more)
            k = Kernel(f"wmma.mma{logic}.sync.aligned.{first}.{second}.{shape}.{types}{last}")
            counts = [*map(fragment_registers, "dabc", (d, a, b, c), [shape] * 4)]
            yield k.case(f"{k.name} {product(k, counts, d, a, b, c)};")
            seen |= {("a", a, shape, first), ("b", b, shape, second)}
            seen |= {(matrix, d, shape, layout) for matrix in "cd" for layout in ("row", "col")}
    for move, space in itertools.product(sorted(seen), ("", ".shared")):
        yield fragment_move(*move, space)
    for matrix, kind, pitch in (
        ("c", "f32", 0),
        ("c", "f16", 36),
        ("a", "f16", 16),
        ("d", "f32", 72),
    ):
        yield fragment_move(matrix, kind, "m16n16k16", "row", ".shared", pitch)


def descriptor(rng, swizzle, is_transposed, is_odd):
    """Less the tile's address. An odd one starts anywhere, and has a base offset."""
    start = rng.randrange(0, 2048, 16) if is_odd else rng.choice([0, 1024])
    if swizzle and not is_transposed and not is_odd:
        start += rng.randrange(0, swizzle, 32) & 64
    row = 8 * (swizzle or 16)
    leading, stride = (rng.randrange(row, 1025, 16 if is_odd else row) for _ in range(2))
    base = rng.randrange(8) if is_odd and swizzle else 0
    mode = {0: 0, 128: 1, 64: 2, 32: 3}[swizzle]
    return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | base << 49 | mode << 62


def group_product(types, is_sparse, n, swizzle, transposes, in_registers, is_odd=False):
    d, a, b, more = types
    depth = 256 * (1 + is_sparse) // BITS[a]
    name = f"wgmma.mma_async{'.sp' * is_sparse}.sync.aligned.m64n{n}k{depth}.{d}.{a}.{b}{more}"
    words = [name, f"swizzle={swizzle}", "trans={}{}".format(*transposes)]
    k = Kernel(" ".join(words + ["registers"] * in_registers + ["odd"] * is_odd), threads=128)
    # A lies in the first part, and B in the second.
    k.tile(elements(k.rng, a, 12288) + elements(k.rng, b, 6144 + max(n, 64) * 128))
    first, second = (descriptor(k.rng, swizzle, each, is_odd) for each in transposes)
    operands = [listed(k.kept(k.sources(d, registers(d, 16 * n))))]
    operands += [listed(k.sources(a, 4)) if in_registers else "a", "b"]
    if is_sparse:
        operands += [k.metadata(a, False), k.rng.randrange(2 if BITS[a] > 8 else 1)]
    operands.append(k.rng.choice([0, 1, 1]))
    operands += k.rng.choices([1, -1], k=2) * (d != "s32")
    operands += transposes[in_registers:] * (BITS[a] == 16)
    return k.case(
        "shr.u32 at, base, 4; cvt.u64.u32 wide, at;",
        f"add.u64 a, wide, {first:#x}; add.u64 b, wide, {second + (12288 >> 4):#x};",
        "wgmma.fence.sync.aligned;",
        f"{name} {', '.join(map(str, operands))};",
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
    )


def warpgroups():
    swizzles = 0, 32, 64, 128
    rotation = itertools.cycle(swizzles + swizzles[1:])
    for family, is_sparse in itertools.product(("f16", "bf16", "tf32", "e4m3", "s8", "b1"), (0, 1)):
        for types, in_registers in itertools.product(type_lists(family), (0, 1)):
            if "xor" not in types[3] and not (is_sparse and family == "b1"):
                yield group_product(types, is_sparse, 32, next(rotation), (0, 0), in_registers)
    plain = "f32", "f16", "f16", ""
    ways = itertools.product((0, 1), swizzles, ((0, 0), (1, 1)), (False, True))
    for is_sparse, swizzle, transposes, is_odd in ways:
        for n in (24, 136):
            yield group_product(plain, is_sparse, n, swizzle, transposes, 0, is_odd)
    for n, transposes in (8, (0, 1)), (256, (1, 0)), (256, (0, 1)):
        yield group_product(("f32", "bf16", "bf16", ""), 0, n, 128, transposes, 0)


def unusual_numbers():
    values = {
        "infinite": SMALL * 8 + (math.inf, -math.inf, math.nan),
        "zeros": (-0.0, 0.0),
        "tiny": (0, 2**-9, 3 * 2**-9, -(2**-8)),  # subnormal in e4m3, and their sums in a half
    }
    shapes = {"f16": "m16n8k16", "bf16": "m16n8k16", "tf32": "m16n8k8", "e4m3": "m16n8k32"}
    for (shape, d, a, b, _), kind in itertools.product(forms(shapes), values):
        name = f"mma.sync.aligned.{shape}.row.col.{d}.{a}.{b}.{d}"
        k = Kernel(f"{name} {kind}")
        k.values = values[kind]
        yield k.case(
            f"{name} {product(k, (registers(d, 128), 4, 2, registers(d, 128)), d, a, b, d)};"
        )
    name = "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32"
    k = Kernel(f"{name} infinite")
    k.values = values["infinite"]
    operands = product(k, (4, 4, 4, 4), "f32", "f16", "f16", "f32")
    yield k.case(f"{name} {operands}, {k.metadata('f16', True)}, 0;")


def shared_registers():
    """D has registers that the instruction also reads."""
    for order in (0, 1, 2, 3), (3, 0, 1, 2), (0, 0, 0, 0):
        name = "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
        k = Kernel(f"{name} {order}")
        d = k.kept(k.sources("f32", 4))
        yield k.case(f"{name} {listed(d, d, k.sources('tf32', 2), [d[i] for i in order])};")


def groups_by_opcode():
    """The launches of each family, apart by the first word of the instruction and its narrowest type."""
    found = {}
    for family in moves, dense, sparse, fragments, warpgroups, unusual_numbers, shared_registers:
        for name, launch in family():
            parts = name.split()[0].split(".")
            kind = min((part for part in parts if part in BITS), key=BITS.get, default="b16")
            found.setdefault(f"{family.__name__}.{parts[0]}.{kind}", []).append(launch)
    return found
