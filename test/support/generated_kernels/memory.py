"""Statements that use memory. Between statements, a thread touches only its own scratch bytes."""

from .edges import TABLE_LENGTH
from .writer import SCRATCH_BYTES, braces

SHAPES = [(bits, count) for bits in (8, 16, 32, 64) for count in (1, 2, 4) if bits * count <= 128]
COMMUTING = [f"{name}.{type}" for name in ("min", "max") for type in ("u32", "s32", "u64", "s64")]
COMMUTING += [f"{name}.b{bits}" for name in ("and", "or", "xor") for bits in (32, 64)]
COMMUTING += ["add.u32", "add.s32", "add.u64"]
IN_TURN = ["inc.u32", "dec.u32", "exch.b32", "exch.b64", "cas.b16", "cas.b32", "cas.b64"]


def transfer(w, opcode, address, shape):
    bits, count = shape
    held = w.pick(*(each for each in (16, 32, 64) if each >= bits))
    type = f"{f'.v{count}' * (count > 1)}.{w.pick('u', 's', 'b')}{bits}"
    loads = opcode.startswith("ld")
    registers = [w.register(held) if loads else w.value(f"b{held}") for _ in range(count)]
    data = braces(registers) if count > 1 else registers[0]
    if loads:
        w.do(opcode + type, data, f"[{address}]")
        w.fold(*registers)
    else:
        w.do(opcode + type, f"[{address}]", data)


def somewhere(w, start, size, extent=SCRATCH_BYTES):
    return w.get(32, "mad.lo.u32", w.below(extent // size), size, start)


def shared_transfer(w, verb, start, extent=SCRATCH_BYTES):
    shape = w.pick(*SHAPES)
    at = somewhere(w, start, shape[0] * shape[1] // 8, extent)
    w.trace(at)
    space = w.pick(".shared", ".shared::cta", ".volatile.shared", "")
    displacement = w.pick(0, 16, -48)
    base = w.get(32, "sub.u32", at, displacement)
    if not space:
        base = w.get(64, "sub.u64", w.generic(at), displacement)
    transfer(w, verb + space, f"{base}+{displacement}", shape)


def own_bytes(w):
    for verb in "st", "ld", w.pick("st", "ld"):
        shared_transfer(w, verb, "%own")


def local_bytes(w):
    for verb in "st", "ld", "ld":
        bits, count = shape = w.pick(*SHAPES)
        size = bits * count // 8
        at = w.get(64, "mad.wide.u32", w.below(SCRATCH_BYTES // size), size, "%stack")
        if w.sometimes():
            transfer(w, verb, w.get(64, "cvta.local.u64", at), shape)
        else:
            transfer(w, verb + ".local", at, shape)


def any_pointer(w, size, global_too):
    """Each lane's is generic, and leads to a space of its own. Traces one access through it."""
    offset = somewhere(w, 0, size)
    wide, at = w.get(64, "cvt.u64.u32", offset), w.get(32, "add.u32", "%own", offset)
    other = w.get(64, "cvta.local.u64", w.get(64, "add.u64", "%stack", wide))
    if global_too:
        given = w.get(64, "cvta.global.u64", w.get(64, "add.u64", "%table", wide))
        other = w.get(64, "selp.b64", given, other, w.predicate())
    pointer = w.get(64, "selp.b64", w.generic(at), other, w.predicate())
    back = w.get(32, "cvt.u32.u64", w.get(64, "cvta.to.shared.u64", pointer))
    w.trace(back, guard=w.get(1, "isspacep.shared", pointer))
    return pointer


def generic_bytes(w):
    for verb in "st", "ld":
        bits, count = shape = w.pick(*SHAPES)
        pointer = any_pointer(w, bits * count // 8, global_too=verb == "ld")
        transfer(w, verb, pointer, shape)
    spaces = "global", "local", "shared", "const", "shared::cluster"
    w.fold(*(w.get(1, f"isspacep.{space}", pointer) for space in spaces))


def atomic(w, verb, operation, start, inputs, extent=SCRATCH_BYTES):
    bits = int(operation[-2:])
    at = somewhere(w, start, bits // 8, extent)
    if operation.startswith("cas"):
        w.trace(at)
        old = w.get(bits, f"ld.shared.b{bits}", f"[{at}]")
        inputs = [w.get(bits, f"selp.b{bits}", old, 1, w.predicate()), *inputs]
    w.trace(at)
    space, address = w.pick((".shared", at), (".relaxed.cta.shared", at), ("", w.generic(at)))
    results = [w.register(bits)] * (verb == "atom")
    w.do(f"{verb}{space}.{operation}", *results, f"[{address}]", *inputs)
    return results


def own_atomics(w):
    for operation in w.pick(*COMMUTING), w.pick(*IN_TURN), w.pick(*IN_TURN):
        w.fold(*atomic(w, "atom", operation, "%own", [w.operand("b" + operation[-2:])]))


def contended_atomics(w):
    """The order of the threads changes only the old values, which are not used."""
    operation = w.pick(*COMMUTING, "inc.u32", "dec.u32")
    value = w.value("b" + operation[-2:]) if operation in COMMUTING else w.pick(0, 5, 1000)
    w.barrier()
    atomic(w, w.pick("atom", "red"), operation, "%scratch", [value])
    w.barrier()
    shared_transfer(w, "ld", "%scratch")
    w.barrier()


def exchange(w):
    shared_transfer(w, "st", "%own")
    w.do(w.pick("membar.cta", "fence.acq_rel.cta", "fence.sc.gpu"))
    w.barrier()
    shared_transfer(w, "ld", "%scratch", SCRATCH_BYTES * w.threads)
    mode = w.pick("popc.u32", "and.pred", "or.pred")
    test = w.maybe_negated(w.predicate(w.pick(2, 100)))
    w.fold(w.get(1 if "pred" in mode else 32, f"{w.pick('bar', 'barrier')}.red.{mode}", 3, test))


def warp_exchange(w):
    leader = w.get(32, "sub.u32", w.get(32, "bfind.u32", w.members), "%lane")
    shared_transfer(w, "st", "%own")
    w.do("bar.warp.sync", w.members)
    shared_transfer(w, "ld", w.get(32, "mad.lo.u32", leader, SCRATCH_BYTES, "%own"))
    w.do("bar.warp.sync", w.members)


def matrices(w):
    """In full warps, on the 64 rows that their scratch bytes make."""
    end = w.fresh("end")
    w.do("bra.uni", end, guard=w.get(1, "setp.ne.u32", w.members, -1))
    first = w.get(32, "mad.lo.s32", "%lane", -SCRATCH_BYTES, "%own")
    for verb in w.pick(["st", "ld"], ["ld"]):
        count = w.pick(1, 2, 4)
        row = w.get(32, "mad.lo.u32", "%lane", w.pick(1, 3, 9, 63), w.chance.randrange(64))
        row = w.get(32, "and.b32", row, 63) if verb == "st" else w.below(64)
        at = w.get(32, "mad.lo.u32", row, 16, first)
        w.trace(at, guard=w.get(1, "setp.lt.u32", "%lane", 8 * count))
        space, address = w.pick((".shared", at), ("", w.generic(at)))
        opcode = f"{verb}matrix.sync.aligned.m8n8.x{count}{w.pick('', '.trans')}{space}.b16"
        registers = [w.below(2**32 - 1) for _ in range(count)]
        operands = [braces(registers), f"[{address}]"]
        w.do("bar.warp.sync", -1)
        w.do(opcode, *(operands if verb == "ld" else operands[::-1]))
        w.do("bar.warp.sync", -1)
        w.fold(*registers)
    w.place(end)


def asynchronous_copy(w):
    size = w.pick(4, 8, 16)
    at = somewhere(w, "%own", size)
    source = w.get(64, "mad.wide.u32", w.below(TABLE_LENGTH), 16, "%table")
    shortened = w.pick([], [w.below(size + 1)])
    w.trace(at)
    w.do("cp.async.ca.shared.global", f"[{at}]", f"[{source}]", size, *shortened)
    if w.sometimes():
        w.do("cp.async.wait_all")
    else:
        w.do("cp.async.commit_group")
        w.do("cp.async.wait_group", 0)


def phases(w):
    """Tests an mbarrier whose phase has ended, and so never waits."""
    rounds = w.pick(1, 2)
    gate, is_first = w.get(32, "mov.u32", "gate"), w.get(1, "setp.eq.u32", "%thread", 0)
    alive = w.get(32, "bar.red.popc.u32", 3, w.get(1, "setp.eq.u32", "%lane", "%lane"))
    count = w.get(32, "mul.lo.u32", alive, rounds)
    w.trace(gate, guard=is_first)
    w.do("mbarrier.init.shared.b64", f"[{gate}]", count, guard=is_first)
    for _ in range(rounds * w.pick(1, 2)):
        w.barrier()
        w.trace(gate)
        state = w.get(64, "mbarrier.arrive.shared.b64", f"[{gate}]")
    w.barrier()
    w.trace(gate)
    w.fold(w.get(1, "mbarrier.test_wait.shared.b64", f"[{gate}]", state))
    w.barrier()
    w.trace(gate, guard=is_first)
    w.do("mbarrier.inval.shared.b64", f"[{gate}]", guard=is_first)


def transactions(w):
    """One thread takes an mbarrier through two phases."""
    gate, end = w.get(32, "mov.u32", "gate"), w.fresh("end")
    at, size = f"[{gate}]", w.pick(16, 4096)
    w.do("bra", end, guard=w.get(1, "setp.ne.u32", "%thread", 0))
    w.do("mbarrier.init.shared.b64", at, 5)
    state = w.get(64, "mbarrier.arrive.noComplete.shared.b64", at, 2)
    w.fold(w.get(32, "mbarrier.pending_count.b64", state))
    w.do("mbarrier.expect_tx.shared.b64", at, size)
    w.do("mbarrier.arrive_drop.shared.b64", "_", at)
    w.do("mbarrier.arrive.shared.b64", "_", at, 2)
    w.fold(w.get(1, "mbarrier.test_wait.parity.shared.b64", at, 0))
    w.do("mbarrier.complete_tx.relaxed.cta.shared.b64", at, size)
    w.fold(w.get(1, "mbarrier.try_wait.parity.shared.b64", at, 0))
    w.do("mbarrier.arrive.shared.b64", "_", at, w.pick(2, 3))
    state = w.get(64, "mbarrier.arrive.expect_tx.shared.b64", at, 0)
    w.fold(w.get(1, "mbarrier.test_wait.shared.b64", at, state))
    w.do("mbarrier.inval.shared.b64", at)
    w.place(end)


def cluster_barrier(w):
    w.do("barrier.cluster.arrive")
    w.do("barrier.cluster.wait")


def other_block(w):
    cluster_barrier(w)
    for verb in "st", "ld":
        bits, count = shape = w.pick(*SHAPES)
        own = somewhere(w, "%own", bits * count // 8)
        following = w.get(32, "rem.u32", w.get(32, "add.u32", "%rank", 1), w.blocks)
        rank = following if verb == "st" else w.below(w.blocks)
        at = w.get(32, "mapa.shared::cluster.u32", own, rank)
        generic = w.get(64, "mapa.u64", w.generic(own), rank)
        w.trace(at)
        w.fold(
            w.get(32, "getctarank.shared::cluster.u32", at), w.get(32, "getctarank.u64", generic)
        )
        w.fold(w.get(1, "isspacep.shared::cluster", generic), w.get(1, "isspacep.shared", generic))
        transfer(w, *w.pick((verb + ".shared::cluster", at), (verb, generic)), shape)
        cluster_barrier(w)


ALONE = [own_bytes, local_bytes, generic_bytes, own_atomics]
WITH_LANES = [warp_exchange]
WITH_BLOCK = [contended_atomics, contended_atomics, exchange, matrices, matrices]
WITH_BLOCK += [asynchronous_copy, phases, transactions]
