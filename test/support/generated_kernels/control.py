"""Statements that hold other statements. Every loop is counted, so none can hang."""

from . import calls, memory, spaces, values

DEEPEST = 3


def statement(w):
    families = [values.ALONE, values.ALONE, memory.ALONE, calls.ALONE, spaces.ALONE]
    families += [values.WITH_LANES + memory.WITH_LANES] * 2 * bool(w.members)
    families += [NESTING] * 2 * (w.depth < DEEPEST)
    w.pick(*w.pick(*families))(w)


def body(w, members):
    with w.nested(members):
        w.fold(w.get(32, "mov.u32", len(w.lines)))
        for _ in range(w.pick(1, 1, 2)):
            statement(w)


def branch(w):
    test, other, end = w.predicate(w.pick(2, 2, 9)), w.fresh("other"), w.fresh("end")
    taking = w.lanes_where(test) if w.sometimes(0.7) else None
    rest = taking and w.get(32, "xor.b32", w.members, taking)
    w.do("bra", other, guard="!" + test)
    body(w, taking)
    if w.sometimes():
        w.do("bra", end)
        w.place(other)
        body(w, rest)
    else:
        w.place(other)
    w.place(end)


def loop_in_step(w):
    """The lanes that go round again know each other."""
    if not w.members:
        return loop(w)
    top, end = w.fresh("top"), w.fresh("end")
    left, members = w.below(4), w.get(32, "mov.b32", w.members)
    w.place(top)
    goes_on = w.get(1, "setp.ne.u32", left, 0)
    w.do("vote.sync.ballot.b32", members, goes_on, members)
    w.do("bra", end, guard="!" + goes_on)
    body(w, members)
    w.do("sub.u32", left, left, 1)
    w.do("bra", top)
    return w.place(end)


def loop(w):
    """It may be entered in the middle, continued early, and left early."""
    top, middle, again, end = (w.fresh(each) for each in ("top", "middle", "again", "end"))
    left = w.below(4)
    if w.sometimes(0.3):
        w.do("bra", middle, guard=w.predicate())
    w.place(top)
    w.fold(left)
    w.place(middle)
    if w.sometimes():
        w.do("bra", w.pick(again, end), guard=w.predicate(4))
    body(w, None)
    w.place(again)
    w.do("sub.s32", left, left, 1)
    w.do("bra", top, guard=w.get(1, "setp.ge.s32", left, 0))
    w.place(end)
    w.fold(left)


def switch(w):
    cases, table, end = [w.fresh("case") for _ in range(3)], w.fresh("cases"), w.fresh("end")
    targets = [*cases, w.pick(*cases), end]
    w.lines.append(f"{table}: .branchtargets {', '.join(targets)};")
    w.do("brx.idx", w.below(len(targets), w.sometimes(0.2)), table)
    for case in cases:
        w.place(case)
        body(w, None)
        if w.sometimes(0.7):
            w.do("bra", end)
    w.place(end)


NESTING = [branch, branch, loop, loop_in_step, switch]
