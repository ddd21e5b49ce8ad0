"""A kernel for each form of arithmetic. Each thread applies it once, to inputs of its own: every
pair of edge values, and then random ones."""

import array
import functools
import itertools
import random

from . import approximations, forms
from .edges import TABLES, random_value, width_of
from .writer import TARGET, Launch, Writer, braces, plain

BLOCK = 256
MOST_THREADS = 5120
CELL_BYTES = 16  # of memory, for a thread's atomic operation
CELLS = bytes(CELL_BYTES * MOST_THREADS)


@functools.cache
def inputs_for(kinds):
    """A column of values for each kind."""
    chance = random.Random(" ".join(kinds))
    rows = list(itertools.product(*(TABLES[kind] for kind in kinds[:2])))
    rows = [(*row, *(chance.choice(TABLES[kind]) for kind in kinds[2:])) for row in rows]
    count = 2048 if len(kinds) == 1 else MOST_THREADS
    rows += [[random_value(kind, chance) for kind in kinds] for _ in range(count - len(rows))]
    return [array.array("Q", column) for column in zip(*rows, strict=True)]


@functools.cache
def buffers_for(kinds):
    return [b"".join(each.tobytes() for each in inputs_for(kinds)), CELLS]


class Sweep(Writer):
    """A thread's output is 8 bytes: its first result, with any other added higher up."""

    def __init__(self, seed, form):
        super().__init__(seed)
        self.name, self.form = f"sweep{seed}", form
        kinds = [plain(each) for each in form.inputs]
        self.kinds = tuple("b32" if kind in ("pred", "constant") else kind for kind in kinds)
        self.count = len(inputs_for(self.kinds)[0])
        self.thread = self.get(32, "mov.u32", "%tid.x")
        self.index = self.get(
            32, "mad.lo.u32", self.get(32, "mov.u32", "%ctaid.x"), BLOCK, self.thread
        )
        source, out = self.element("in", 8), self.element("out", 8)
        inputs = [
            self.load(each, f"[{source}+{8 * self.count * i}]")
            for i, each in enumerate(form.inputs)
        ]
        if form.name in ("atom", "red"):
            results = [self.update(*inputs)]
        else:
            results = [
                self.register(1 if each == "pred" else width_of(plain(each)))
                for each in form.results
            ]
            self.compute(form, results, inputs)
        if results[1:] and "%r64_" in results[0]:
            results = [self.get(64, "mad.wide.u32", results[1], 1 << 31, results[0])]
        for i, result in enumerate(results):
            result = self.get(32, "selp.b32", 1, 0, result) if "%r1_" in result else result
            self.do(f"st.global.b{result[2:4]}", f"[{out}+{4 * i}]", result)

    def element(self, parameter, size):
        start = self.get(64, "cvta.to.global.u64", self.get(64, "ld.param.u64", f"[{parameter}]"))
        return self.get(64, "mad.wide.u32", self.index, size, start)

    def load(self, operand, address):
        kind = plain(operand)
        if kind == "constant":
            return self.chance.randrange(256)
        if kind != "pred":
            return self.get(width_of(kind), f"ld.global.b{width_of(kind)}", address)
        bit = self.get(32, "and.b32", self.get(32, "ld.global.b32", address), 1)
        return self.pick("", operand[:-4]) + self.get(1, "setp.ne.u32", bit, 0)

    def update(self, old, value):
        """Each element of a vector has the same inputs."""
        opcode, bits = self.form.opcode, width_of(self.kinds[0])
        count = self.form.vector_length
        space = "shared" if ".shared" in opcode else "global"
        cell = self.element("cells", CELL_BYTES)
        if space == "shared":
            cell = self.get(64, "mad.wide.u32", self.thread, 8, self.get(64, "mov.u64", "near"))
        places = [f"[{cell}+{i * bits // 8}]" for i in range(count)]
        for place in places:
            self.do(f"st.{space}.b{bits}", place, old)
        listed = braces if count > 1 else "".join
        results = [listed([self.register(bits) for _ in places])] * (self.form.name == "atom")
        at = cell if space in opcode else self.get(64, "cvta.global.u64", cell)
        self.do(opcode, *results, f"[{at}]", listed([value] * count))
        return self.get(bits, f"ld.{space}.b{bits}", places[-1])

    def launch(self):
        lines = [
            f".visible .entry {self.name}(.param .u64 out, .param .u64 in, .param .u64 cells) {{",
            *[f".shared .align 8 .b8 near[{8 * BLOCK}];"] * (".shared" in self.form.opcode),
            *self.declarations(),
            *self.lines,
            "ret; }\n",
        ]
        shape = self.count // BLOCK, 1, 1, BLOCK, 1, 1, 0
        return Launch(
            self.name, TARGET, "\n".join(lines), shape, 8 * self.count, buffers_for(self.kinds), []
        )

    def misses(self, output):
        """Of an approximate form."""
        return approximations.misses(self.form, inputs_for(self.kinds), array.array("Q", output))

    def first_difference(self, ours, theirs):
        rows = zip(
            *inputs_for(self.kinds), array.array("Q", ours), array.array("Q", theirs), strict=True
        )
        *inputs, our, their = map(hex, next(row for row in rows if row[-1] != row[-2]))
        return f"{self.form} of {', '.join(inputs)}: {our}, not {their}"


EXACT = [form for family in [*forms.FAMILIES, forms.atomics()] for form in family]
FORMS = EXACT + forms.approximations()
