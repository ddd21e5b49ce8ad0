"""Kernels of random shared accesses, with the races that a brute-force comparison finds in them.

Each has just the barriers that it needs. Then, in two of three, one is weakened or taken out.
"""

import random
from collections import defaultdict
from dataclasses import dataclass

BYTES = 4096
LINES = 100  # of the imaginary source, for each kernel
HEADER = '.version 8.0\n.target sm_90\n.address_size 64\n.file 1 "generated.cu"\n'
GROUPS = [8, 32, 64, 256]  # the threads that each kind of barrier takes in
TYPES = {1: "u8", 2: "u16", 4: "u32", 8: "v2.u32", 16: "v4.u32"}


@dataclass
class Access:
    kind: str
    width: int
    threads: range
    flip: int
    factor: int
    shift: int

    def bytes_of(self, thread):
        element = ((thread ^ self.flip) * self.factor + self.shift) % (BYTES // self.width)
        return range(element * self.width, (element + 1) * self.width)


@dataclass
class Barrier:
    group: int


class Wait:
    pass


def group_needed(first, second):
    """The smallest group that holds both threads of every conflict; 0 if there is no conflict."""
    if first.kind == second.kind and first.kind in ("ld", "atom"):
        return 0
    owners = defaultdict(list)
    for thread in first.threads:
        for byte in first.bytes_of(thread):
            owners[byte].append(thread)
    apart = [a ^ b for b in second.threads for byte in second.bytes_of(b) for a in owners[byte]]
    return 1 << max(apart).bit_length() if apart else 0


def is_ordered(first, between, group):
    if first.kind == "copy":
        waits = [i for i, step in enumerate(between) if isinstance(step, Wait)]
        if not waits:
            return False
        between = between[waits[0] :]
    return group == 1 or any(isinstance(step, Barrier) and step.group >= group for step in between)


class Kernel:
    def __init__(self, seed):
        self.seed, self.name = seed, f"kernel{seed}"
        self.random = random.Random(seed)
        self.threads = self.random.choice([64, 128, 256])
        self.steps = []
        for _ in range(self.random.randint(3, 7)):
            self.add(self.pick_access())
        orders = [i for i, step in enumerate(self.steps) if not isinstance(step, Access)]
        if seed % 3 and orders:
            self.weaken(self.random.choice(orders))

    def pick_access(self):
        pick = self.random.choice
        kind = pick(["ld", "ld", "ld", "st", "st", "st", "atom", "copy"])
        widths = {"ld": [1, 2, 8, 16], "st": [2, 8, 16], "atom": [], "copy": [8, 16]}[kind]
        threads = pick([range(self.threads)] * 4 + [range(1), range(20), range(32, self.threads)])
        # No two lanes of one store have the same place.
        factor = pick([1] * 6 + [3] + ([0, 2] if kind in ("ld", "atom") else []))
        flip, shift = pick([0, 0, 1, 5, 16, 31, 32]), pick([0] * 6 + [1, 64])
        return Access(kind, pick([4] * 8 + widths), threads, flip, factor, shift)

    def unordered(self, steps, access):
        for i, step in enumerate(steps):
            group = group_needed(step, access) if isinstance(step, Access) else 0
            if group and not is_ordered(step, steps[i + 1 :], group):
                yield i, group

    def add(self, access):
        needs = list(self.unordered(self.steps, access))
        if any(self.steps[i].kind == "copy" for i, _ in needs):
            self.steps.append(Wait())
        group = max((group for _, group in needs), default=1)
        if group > 1:
            self.steps.append(Barrier(min(each for each in GROUPS if each >= group)))
        self.steps.append(access)

    def weaken(self, index):
        step = self.steps[index]
        weaker = [each for each in GROUPS if isinstance(step, Barrier) and each < step.group]
        group = self.random.choice([None, *weaker])
        self.steps[index : index + 1] = [Barrier(group)] if group else []

    def line(self, index):
        return self.seed * LINES + index + 2

    def races(self):
        """Pairs of lines, the earlier first."""
        return {
            (self.line(i), self.line(j))
            for j, step in enumerate(self.steps)
            if isinstance(step, Access)
            for i, _ in self.unordered(self.steps[:j], step)
        }

    def text(self):
        body = "\n".join(
            f".loc 1 {self.line(index)} 1\n{self.step_text(index, step)}"
            for index, step in enumerate(self.steps)
        )
        clear = "\n".join(
            f"st.shared.u32 [%at+{offset}], 0;" for offset in range(0, BYTES, 4 * self.threads)
        )
        return f"""
.visible .entry {self.name}(.param .u64 out) .reqntid {self.threads} {{
.shared .align 16 .b8 pool[{BYTES}];
.shared .align 8 .b64 mbarriers[32];
.shared .align 8 .b64 counters[32];
.reg .b32 %t, %at, %pool, %sum, %v<4>; .reg .b64 %out, %from; .reg .pred %p;
.loc 1 {self.line(-1)} 1
ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mov.u32 %pool, pool; mov.u32 %sum, 0;
mad.lo.u32 %at, %t, 4, %pool;
{clear}
setp.lt.u32 %p, %t, 32;
mov.u32 %at, mbarriers; mad.lo.u32 %at, %t, 8, %at; @%p mbarrier.init.shared.b64 [%at], {self.threads};
mov.u32 %at, counters; mad.lo.u32 %at, %t, 8, %at; @%p st.shared.u32 [%at], 0;
bar.sync 0;
{body}
cp.async.wait_all; mad.wide.u32 %out, %t, 4, %out; st.global.u32 [%out], %sum;
}}
"""

    def step_text(self, index, step):
        if isinstance(step, Wait):
            return "cp.async.wait_all;"
        if isinstance(step, Access):
            return self.access_text(index, step)
        return {
            8: "and.b32 %at, %t, 24; shl.b32 %at, 255, %at; bar.warp.sync %at;",
            32: "bar.warp.sync -1;",
            64: "shr.u32 %at, %t, 6; add.u32 %at, %at, 1; bar.sync %at, 64;",
            256: self.block_barrier(index),
        }[step.group]

    def block_barrier(self, index):
        """One of several ways in which all threads can meet."""
        mbarrier, counter = f"[mbarriers+{8 * index}]", f"[counters+{8 * index}]"
        again = f"{counter}; setp.lt.u32 %p, %at, {self.threads}; @%p bra wait{index};"
        ways = [
            "bar.sync 0;",
            "barrier.cluster.arrive; barrier.cluster.wait;",
            f"mbarrier.arrive.shared.b64 _, {mbarrier}; wait{index}: "
            f"mbarrier.try_wait.parity.shared.b64 %p, {mbarrier}, 0; @!%p bra wait{index};",
            f"red.release.cta.shared.add.u32 {counter}, 1; "
            f"wait{index}: ld.acquire.cta.shared.u32 %at, {again}",
            f"fence.acq_rel.cta; red.relaxed.cta.shared.add.u32 {counter}, 1; "
            f"wait{index}: ld.relaxed.cta.shared.u32 %at, {again} fence.acq_rel.cta;",
        ]
        return ways[(self.seed + index) % len(ways)]

    def access_text(self, index, access):
        count = max(access.width // 4, 1)
        registers = [f"%v{i}" for i in range(count)]
        data = registers[0] if count == 1 else "{" + ", ".join(registers) + "}"
        # Every half of a word that is stored differs from those of all other stores.
        values = "".join(
            f"mad.lo.u32 {each}, %t, 0x10001, {0x10001 * 256 * (index + 1)}; " for each in registers
        )
        sums = "".join(f" @%p add.u32 %sum, %sum, {each};" for each in registers)
        deed = {
            "ld": f"@%p ld.shared.{TYPES[access.width]} {data}, [%at];{sums}",
            "st": f"{values}@%p st.shared.{TYPES[access.width]} [%at], {data};",
            "atom": f"@%p atom.shared.add.u32 %v0, [%at], {1 << 28};{sums}",
            "copy": f"mad.wide.u32 %from, %t, 16, %out; @%p cp.async.ca.shared.global [%at], "
            f"[%from+{BYTES * (index + 1)}], {access.width};",
        }[access.kind]
        return (
            f"sub.u32 %at, %t, {access.threads.start}; setp.lt.u32 %p, %at, {len(access.threads)};\n"
            f"xor.b32 %at, %t, {access.flip}; mad.lo.u32 %at, %at, {access.factor}, {access.shift};\n"
            f"and.b32 %at, %at, {BYTES // access.width - 1}; "
            f"mad.lo.u32 %at, %at, {access.width}, %pool;\n{deed}"
        )


def module(kernels):
    return HEADER + "".join(kernel.text() for kernel in kernels)


def reported_races(findings):
    """The pairs of lines in smemfix's findings."""
    return {
        tuple(sorted((each["line"], each["related"][0]["line"])))
        for each in findings
        if each["rule"] == "race"
    }
