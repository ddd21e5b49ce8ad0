"""Statements that use global and constant memory and the stack, and those that change nothing."""

from . import forms, memory
from .edges import width_of
from .writer import braces

ROOM_BYTES = 128  # of a thread
VARIABLES = f"""
.global .align 128 .b8 room[{48 * 128 * ROOM_BYTES}];
.const .align 16 .u16 primes[16] = {{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 0x8fff}};
.global .align 16 .f32 weights[8] = {{0.5, -1.25, 0f7F800000, 3.0e10}};
.global .align 8 .u64 pointers[2] = {{generic(weights) + 4, generic(primes)}};
"""
SCOPES = "{cta,cluster,gpu,sys}"
EVICTIONS = "L1::{evict_normal,evict_first,evict_last,no_allocate}"
STORES = forms.spellings(
    f"st{{,.weak,.volatile,.wb,.cg,.cs,.wt}} st.{{relaxed,release}}.{SCOPES} st.{EVICTIONS}"
)
LOADS = forms.spellings(
    f"ld{{,.weak,.volatile,.ca,.cg,.cs,.lu,.cv}} ld.{{relaxed,acquire}}.{SCOPES} ld.{EVICTIONS} "
    "ld.L2::{64B,128B,256B}"
)
FENCES = forms.spellings(
    f"membar.{{cta,gl,sys}} fence.{{sc,acq_rel}}.{SCOPES} {{fence,membar}}.proxy.alias "
    "fence.proxy.async{,.global,.shared::cta} fence.mbarrier_init.release.cluster"
)
ATOMICS = [each for each in forms.atomics() if ".global" in each.opcode]


def own_room(w):
    """Fills the first 32 bytes, which are all that is used."""
    block = 0
    for axis in "zyx":
        extent, index = (w.get(32, "mov.u32", f"%{name}.{axis}") for name in ("nctaid", "ctaid"))
        block = w.get(32, "mad.lo.u32", block, extent, index)
    thread = w.get(32, "mad.lo.u32", block, w.threads, "%thread")
    room = w.get(64, "mad.wide.u32", thread, ROOM_BYTES, w.get(64, "mov.u64", "room"))
    for offset in 0, 16:
        w.do("st.global.v2.b64", f"[{room}+{offset}]", braces(w.value("b64") for _ in "ab"))
    return room


def within(w, start, size):
    return w.get(64, "mad.wide.u32", w.below(32 // size), size, start)


def fold_room(w, room):
    w.fold(*(w.get(64, "ld.global.b64", f"[{room}+{offset}]") for offset in range(0, 32, 8)))


def global_bytes(w):
    room = own_room(w)
    for opcode in w.pick(*STORES), w.pick(*LOADS), w.pick(*LOADS):
        bits, count = shape = w.pick(*memory.SHAPES)
        at = within(w, room, bits * count // 8)
        space, at = w.pick((".global", at), ("", w.get(64, "cvta.global.u64", at)))
        memory.transfer(w, opcode + space, at, shape)


def global_atomics(w):
    room, form = own_room(w), w.pick(*ATOMICS)
    kind, count = form.inputs[0], form.vector_length
    bits, listed = width_of(kind), braces if count > 1 else "".join
    at = within(w, room, count * bits // 8)
    for i in range(count):
        w.do(f"st.global.b{bits}", f"[{at}+{i * bits // 8}]", w.value(kind))
    orders = ["relaxed", "release", *["acquire", "acq_rel"] * (form.name == "atom")]
    order = w.pick("", f".{w.pick(*orders)}.{w.pick(*forms.spellings(SCOPES))}")
    olds = [w.register(bits) for _ in range(count)] * (form.name == "atom")
    values = listed([w.value(kind) for _ in range(count)])
    opcode = form.opcode.replace(".global", order + ".global")
    w.do(opcode, *[listed(olds)] * bool(olds), f"[{at}]", values)
    w.fold(*olds)
    fold_room(w, room)


def wide_words(w):
    room, (old, new, other) = own_room(w), (w.fresh("%wide") for _ in range(3))
    at, halves = within(w, room, 16), [w.register(64), w.register(64)]
    w.lines.append(f".reg .b128 {old}, {new}, {other};")
    w.do("mov.b128", new, braces(w.value("b64") for _ in halves))
    w.do("ld.global.b128", other, f"[{within(w, room, 16)}]")
    if w.sometimes():
        w.do("atom.global.cas.b128", old, f"[{at}]", other, new)
    else:
        w.do("atom.global.exch.b128", old, f"[{at}]", new)
        w.do("st.global.b128", f"[{within(w, room, 16)}]", other)
    w.do("mov.b128", braces(halves), old)
    w.fold(*halves)
    fold_room(w, room)


def initial_values(w):
    name, space = w.pick(("primes", "const"), ("weights", "global"))
    bits, count = shape = w.pick(*memory.SHAPES)
    at = within(w, w.get(64, "mov.u64", name), bits * count // 8)
    generic = w.get(64, f"cvta.{space}.u64", at)
    back = w.get(64, f"cvta.to.{space}.u64", generic)
    choices = (
        (f"ld.{space}", at),
        ("ld", generic),
        (f"ld.{space}", back),
        (f"ld.{space}", name + "+16"),
    )
    memory.transfer(w, *w.pick(*choices), shape)
    pointer = w.get(64, "ld.global.u64", f"[pointers+{w.pick(0, 8)}]")
    w.fold(w.get(32, "ld.f32", f"[{pointer}]"), w.get(1, f"isspacep.{space}", generic))


def hints(w):
    room = own_room(w)
    policy = w.get(64, "createpolicy.fractional.L2::evict_last.b64", w.pick("1.0", "0.5"))
    w.do(w.pick("prefetch.global.L1", "prefetch.global.L2::evict_last"), f"[{room}]")
    w.do("prefetchu.L1", f"[{w.get(64, 'cvta.global.u64', '%table')}]")
    w.do("applypriority.global.L2::evict_normal", f"[{room}]", 128)
    w.do("st.global.L2::cache_hint.b32", f"[{room}+4]", w.value("b32"), policy)
    w.fold(w.get(32, "atom.global.add.L2::cache_hint.u32", f"[{room}+4]", 3, policy))
    w.fold(w.get(64, "ld.global.L2::cache_hint.b64", f"[{room}]", policy))
    w.do(w.pick(*FENCES))
    w.do(*w.pick(("nanosleep.u32", 1), ("pmevent", 1), ("pmevent.mask", 3)))
    w.do(w.pick("griddepcontrol.launch_dependents", "griddepcontrol.wait"))
    w.do("discard.global.L2", f"[{room}]", 128)


def stack(w):
    saved = w.get(64, "stacksave.u64")
    # The optimiser of ptxas 13.0 can take two of one size for the same.
    sizes = w.chance.sample([16, 24, 40], 2)
    first, second = (w.get(64, "alloca.u64", size, w.pick(8, 16)) for size in sizes)
    for at in first, second:
        w.do("st.local.b64", f"[{at}+8]", w.value("b64"))
    w.fold(w.get(64, "ld.local.b64", f"[{first}+8]"))
    w.fold(w.get(64, "ld.b64", f"[{w.get(64, 'cvta.local.u64', second)}+8]"))
    w.do("stackrestore.u64", saved)


ALONE = [global_bytes, global_bytes, global_atomics, global_atomics, wide_words, initial_values]
WITH_BLOCK = [hints, stack]
