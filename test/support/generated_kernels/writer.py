"""What every statement of a generated kernel is written with.

A thread folds each result into %hash, and each shared address that it uses into %trace.
"""

import collections
import contextlib
import math
import random
from typing import NamedTuple

from .edges import TABLE_LENGTH, TABLES, WIDTHS, width_of

TRACE_FACTOR = 0x9E3779B1
TARGET = ".version 8.3\n.target sm_90\n.address_size 64\n"
SCRATCH_BYTES = 32
FLAGS = {"carry": "addc.u32", "borrow": "subc.u32"}
BLOCKS = [(32, 1, 1), (64, 1, 1), (1, 1, 1), (7, 1, 1), (33, 1, 1), (48, 1, 1), (128, 1, 1)]
BLOCKS += [(8, 8, 1), (5, 7, 1), (16, 3, 1), (32, 2, 1), (1, 40, 1), (48, 2, 1)]
BLOCKS += [(4, 4, 4), (3, 5, 7), (2, 3, 2), (1, 1, 40), (16, 1, 3)]
CLUSTERS = [(2, 1, 1), (1, 2, 1), (1, 1, 3), (2, 1, 2)]


class Launch(NamedTuple):
    """A kernel's parameters are its output buffer, the other buffers, and the scalars."""

    name: str
    preamble: str
    text: str
    shape: tuple  # the grid, the block, and the dynamic bytes
    output_bytes: int
    buffers: list
    scalars: list


class Writer:
    def __init__(self, seed):
        self.name, self.chance = f"kernel{seed}", random.Random(seed)
        self.block = self.pick(*BLOCKS)
        self.cluster = self.pick(*CLUSTERS) if seed % 10 == 9 else None
        self.threads, self.blocks = math.prod(self.block), math.prod(self.cluster or [1])
        self.lines, self.functions, self.counts = [], [], collections.Counter()
        self.members = "%members"  # the lanes that come here together; None if not tracked
        self.depth = 0

    def pick(self, *choices):
        return self.chance.choice(choices)

    def sometimes(self, share=0.5):
        return self.chance.random() < share

    def fresh(self, stem):
        self.counts[stem] += 1
        return f"{stem}_{self.counts[stem] - 1}"

    def register(self, bits):
        """A predicate has 1."""
        return self.fresh(f"%r{bits}")

    def do(self, opcode, *operands, guard=None):
        prefix = f"@{guard} " if guard else ""
        self.lines.append(f"{prefix}{opcode} {', '.join(map(str, operands))};")

    def get(self, bits, opcode, *inputs):
        result = self.register(bits)
        self.do(opcode, result, *inputs)
        return result

    def declarations(self):
        sizes = [f"%r{bits}_<{self.counts[f'%r{bits}'] + 1}>;" for bits in (1, *WIDTHS)]
        types = ["pred", *(f"b{bits}" for bits in WIDTHS)]
        return [f".reg .{type} {size}" for type, size in zip(types, sizes, strict=True)]

    def compute(self, form, results, inputs, guard=None):
        """A flag goes in or out by way of a 32-bit register."""
        inputs = list(inputs)
        if form.inputs[-1] in FLAGS:
            flag = self.get(32, "and.b32", inputs.pop(), 1)
            self.get(
                32,
                *{"carry": ("add.cc.u32", flag, -1), "borrow": ("sub.cc.u32", 0, flag)}[
                    form.inputs[-1]
                ],
            )
        written = [
            decorated(*pair)
            for pair in zip(form.results, results, strict=False)
            if pair[0] not in FLAGS
        ]
        read = [decorated(*pair) for pair in zip(form.inputs, inputs, strict=False)]
        self.do(form.opcode, "|".join(written), *read, guard=guard)
        if form.results[-1] in FLAGS:
            self.do(FLAGS[form.results[-1]], results[-1], 0, 0)

    def place(self, label):
        self.lines.append(f"{label}:")

    def fold(self, *results):
        for result in results:
            bits = int(result[2:].partition("_")[0])
            if bits == 1:
                result = self.get(64, "selp.b64", 1, 2, result)
            elif bits < 64:
                result = self.get(64, f"cvt.u64.u{bits}", result)
            mixed = self.get(64, "xor.b64", "%hash", self.get(64, "shr.u64", "%hash", 29))
            self.do("mad.lo.u64", "%hash", mixed, 0x2545F4914F6CDD1D, result)

    def trace(self, address, guard=None):
        self.do("mad.lo.u32", "%trace", "%trace", TRACE_FACTOR, address, guard=guard)

    def below(self, limit, uniform=False):
        """A number that depends on the thread and on what it has folded, or else on an argument."""
        start = "%argument"
        if not uniform:
            start = self.get(32, "add.u32", "%id", self.get(32, "cvt.u32.u64", "%hash"))
        odd = [self.chance.getrandbits(32) | 1 for _ in range(3)]
        spread = self.get(32, "mad.lo.u32", start, *odd[:2])
        mixed = self.get(32, "xor.b32", spread, self.get(32, "shr.u32", spread, 15))
        return self.get(32, "mul.hi.u32", self.get(32, "mul.lo.u32", mixed, odd[2]), limit)

    def predicate(self, one_in=2):
        return self.get(1, "setp.eq.u32", self.below(one_in, self.sometimes(0.15)), 0)

    def maybe_negated(self, predicate):
        return self.pick("", "!") + predicate

    def value(self, kind):
        """In a register, from the buffer of edge values."""
        uniform = self.sometimes(0.15)
        at = self.get(64, "mad.wide.u32", self.below(TABLE_LENGTH, uniform), 8, "%table")
        load = self.pick("ld.global", "ld.global.nc", *["ldu.global"] * uniform)
        offset = 8 * TABLE_LENGTH * list(TABLES).index(kind)
        return self.get(width_of(kind), f"{load}.b{width_of(kind)}", f"[{at}+{offset}]")

    def operand(self, kind):
        if "x2" in kind or "f16" in kind or not self.sometimes(0.15):
            return self.value(kind)
        number, bits = self.pick(*TABLES[kind]), width_of(kind)
        if kind[0] == "f":
            return f"0f{number:08X}" if bits == 32 else f"0d{number:016X}"
        return self.pick(hex(number), number - (number >> (bits - 1) << bits))

    def generic(self, address, space="shared"):
        return self.get(64, f"cvta.{space}.u64", self.get(64, "cvt.u64.u32", address))

    def barrier(self):
        self.do(*self.pick(("bar.sync", 0), ("barrier.sync", 1), ("barrier.cta.sync.aligned", 2)))

    def lanes_where(self, predicate):
        return self.members and self.get(32, "vote.sync.ballot.b32", predicate, self.members)

    @contextlib.contextmanager
    def nested(self, members):
        outer, self.members = self.members, members
        self.depth += 1
        yield
        self.depth -= 1
        self.members = outer


def braces(registers):
    return "{" + ", ".join(map(str, registers)) + "}"


def plain(operand):
    """The kind of one of a form's operands, as a key of TABLES if it has a register."""
    kind = operand.lstrip("-!").partition(".")[0]
    return {"carry": "b32", "borrow": "b32", "b8": "b16"}.get(kind, kind)


def decorated(operand, value):
    """With the sign and the selector of a form's operand."""
    return "-" * operand.startswith("-") + str(value) + "".join(operand.partition(".")[1:])
