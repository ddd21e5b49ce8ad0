"""Statements that compute in registers, alone or with the other lanes of a warp."""

from . import forms
from .edges import width_of
from .writer import FLAGS, braces, plain

VECTORS = [
    "tid",
    "ntid",
    "ctaid",
    "nctaid",
    "cluster_ctaid",
    "cluster_nctaid",
    "clusterid",
    "nclusterid",
]
SCALARS = ["laneid", "dynamic_smem_size", "cluster_ctarank", "cluster_nctarank"]
SCALARS += [f"lanemask_{each}" for each in ("eq", "lt", "le", "gt", "ge")]


def is_portable(form):
    """The optimiser of ptxas 13.0 changes the result of a `set` that gives one half. The manual and
    a GPU differ on a sum that reads a difference's flag, and the reverse. Sweeps have both."""
    if form.name == "set" and form.results[0] in ("f16", "bf16"):
        return False
    return ("carry" if form.name.startswith("sub") else "borrow") not in form.results + form.inputs


FAMILIES = [list(filter(is_portable, family)) for family in forms.FAMILIES]


def dealt(seed):
    """Consecutive seeds go through all the forms."""
    return [each[(3 * seed + i) % len(each)] for each in FAMILIES for i in range(3)]


def form_input(w, form, kind):
    if kind.endswith("pred"):
        return w.maybe_negated(w.predicate()) if kind[0] == "!" else w.predicate()
    if kind == "constant":
        return w.chance.randrange(256)
    if kind == "b8":
        return w.value(w.pick("b16", "b32"))
    in_register = form.opcode.startswith(("cvt", "v")) or kind in FLAGS
    return w.value(plain(kind)) if in_register else w.operand(kind)


def safe_divisor(w, bits, dividend, divisor):
    """Neither a division by zero nor one that overflows has a specified result."""
    lowest = w.get(1, f"setp.eq.b{bits}", dividend, hex(2 ** (bits - 1)))
    overflows = w.get(1, f"setp.eq.and.b{bits}", divisor, -1, lowest)
    return w.get(
        bits, f"selp.b{bits}", 3, divisor, w.get(1, f"setp.eq.or.b{bits}", divisor, 0, overflows)
    )


def is_cut_short(count):
    """ptxas 13.0 takes only 16 bits of the constant count of a 16-bit shift."""
    number = 0 if str(count).startswith("%") else int(str(count), 0) % 2**32
    return number % 2**16 < 16 <= number


def arithmetic(w, form=None):
    guard = w.maybe_negated(w.predicate()) if not form and w.sometimes() else None
    form = form or w.pick(*w.pick(*FAMILIES))
    if form.name in ("set", "testp"):
        guard = None  # ptxas 13.0 expands it, and guards only a part
    kind = form.results[0]
    sizes = [
        {"pred": 1, "b8": w.pick(16, 32)}.get(each) or width_of(plain(each))
        for each in form.results
    ]
    bits = sizes[0]
    inputs = [form_input(w, form, each) for each in form.inputs]
    if form.opcode.startswith(("div", "rem")) and kind[0] == "b":
        inputs[1] = safe_divisor(w, bits, *inputs)
    if form.opcode.startswith(("shl", "shr")) and bits == 16 and is_cut_short(inputs[1]):
        inputs[1] = 0xFFFF
    if form.name == "setp" and "x2" not in form.opcode:
        sizes = sizes[: w.pick(1, 2)]
    results = [w.register(each) for each in sizes]
    if guard and form.results[-1] not in FLAGS:
        results = [w.predicate() if each == 1 else w.value(f"b{each}") for each in sizes]
    elif guard:
        guard = None
    elif bits > 1 and w.sometimes(0.3):
        results[0] = [results[0], *(each for each in inputs if str(each).startswith(f"%r{bits}_"))][
            -1
        ]
    w.compute(form, results, inputs, guard)
    if kind in ("f32", "f64"):  # which NaN comes out depends on what ptxas makes of literals
        is_nan = w.get(1, f"setp.nan.{kind}", results[0], results[0])
        results = [w.get(bits, f"selp.b{bits}", -1, results[0], is_nan)]
    w.fold(*results)


def packing(w):
    whole, part = w.pick((32, 16), (64, 16), (64, 32))
    parts = [w.register(part) for _ in range(whole // part)]
    if w.sometimes():
        parts[w.chance.randrange(len(parts))] = "_"
    w.do(f"mov.b{whole}", braces(parts), w.value(f"b{whole}"))
    w.fold(*(each for each in parts if each != "_"))
    w.fold(w.get(whole, f"mov.b{whole}", braces(w.value(f"b{part}") for _ in parts)))


def special_registers(w):
    names = [f"{name}.{axis}" for name in VECTORS for axis in "xyz"] + SCALARS
    names = [each for each in names if w.cluster or "cluster" not in each]
    w.fold(*(w.get(32, "mov.u32", "%" + each) for each in w.chance.sample(names, 6)))
    w.fold(w.get(32, "mov.u32", "WARP_SZ"))


def arguments(w):
    type, name = w.pick(("s32", "number"), ("u8", "flag"), ("s8", "flag"), ("b32", "real"))
    w.fold(w.get(32, f"ld.param.{type}", f"[{name}]"))
    size = w.pick(1, 2, 4, 8)
    start = w.get(64, "mov.u64", "fields")
    at = w.get(64, "mad.wide.u32", w.below(16 // size), size, start)
    at = w.pick(at, f"fields+{size * w.chance.randrange(16 // size)}")
    w.fold(w.get(64, f"ld.param.{w.pick('u', 's')}{8 * size}", f"[{at}]"))
    generic = w.get(64, "cvta.param.u64", start)
    w.fold(w.get(32, "ld.u32", f"[{generic}+4]"))
    w.fold(*(w.get(1, f"isspacep.{space}", generic) for space in ("param", "global", "local")))


def group(w):
    """The mask of all the lanes that are here, or for each lane that of a part of them."""
    if w.sometimes():
        return -1 if w.depth == 0 and w.sometimes() else w.members
    size = w.pick(2, 8, 16)
    tile = w.get(32, "shl.b32", 2**size - 1, w.get(32, "and.b32", "%lane", 32 - size))
    return w.get(32, "and.b32", tile, w.members)


def shuffle_source(w, mode, b, c):
    segment = w.get(32, "bfe.u32", c, 8, 5)
    offset = w.get(32, "and.b32", b, 31)
    if mode == "idx":
        return w.get(32, "lop3.b32", segment, "%lane", offset, 0xCA)
    return w.get(32, {"up": "sub.u32", "down": "add.u32", "bfly": "xor.b32"}[mode], "%lane", offset)


def shuffle(w):
    mode, width = w.pick("up", "down", "bfly", "idx"), w.pick(1, 2, 4, 8, 16, 32, 32)
    b = w.pick(w.chance.randrange(32), w.value("place"))
    c = (32 - width) << 8 | (0 if mode == "up" else 31)
    c = w.below(2**13) if w.sometimes(0.2) else c
    mask, result, in_range = group(w), w.register(32), w.register(1)
    w.do(f"shfl.sync.{mode}.b32", f"{result}|{in_range}", w.value("b32"), b, c, mask)
    # What a lane outside the mask gives is not defined.
    source = w.get(32, "selp.b32", shuffle_source(w, mode, b, c), "%lane", in_range)
    is_there = w.get(32, "bfe.u32", w.get(32, "and.b32", w.members, mask), source, 1)
    w.fold(w.get(32, "selp.b32", result, 0, w.get(1, "setp.ne.u32", is_there, 0)), in_range)


def vote(w):
    mode = w.pick("all.pred", "any.pred", "uni.pred", "ballot.b32")
    test = w.maybe_negated(w.predicate(w.pick(2, 40)))
    w.fold(w.get(1 if "pred" in mode else 32, f"vote.sync.{mode}", test, group(w)))


def match(w):
    bits = w.pick(32, 64)
    few = w.get(64, "cvt.u64.u32", w.below(w.pick(1, 2, 5), w.sometimes(0.3)))
    key = w.get(64, "shl.b64", few, w.pick(0, 40))
    key = key if bits == 64 else w.get(32, "cvt.u32.u64", key)
    results = [w.register(32), w.register(1)][: w.pick(1, 2)]
    mode = "all" if results[1:] else w.pick("any", "any", "all")
    w.do(f"match.{mode}.sync.b{bits}", "|".join(results), key, w.pick(w.members, group(w)))
    w.fold(*results)


def reduce(w):
    operation = w.pick("add", "min", "max", "and", "or", "xor")
    type = w.pick("u32", "s32") if operation in ("add", "min", "max") else "b32"
    w.fold(w.get(32, f"redux.sync.{operation}.{type}", w.value("b32"), group(w)))


def elect(w):
    leader, is_leader = w.register(32), w.register(1)
    w.do("elect.sync", f"{leader}|{is_leader}", w.members)
    w.fold(leader, is_leader)


ALONE = [arithmetic, arithmetic, packing, special_registers, arguments]
WITH_LANES = [shuffle, shuffle, shuffle, vote, match, reduce]
WITH_BLOCK = [elect]
