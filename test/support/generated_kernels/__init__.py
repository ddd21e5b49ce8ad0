"""Seeded kernels for sm_90 with no race and no undefined result. Those here are programs of many
statements; sweeps.py has one for each form of arithmetic.

Each thread stores a note of 8 bytes for each statement. Given an output buffer, a kernel ends by
copying out, for each block of its first cluster, the notes, the scratch bytes and the traces.
"""

import functools
import struct

from . import calls, control, edges, memory, spaces, values
from .writer import SCRATCH_BYTES, TARGET, Launch, Writer, braces

GRID, DYNAMIC_BYTES = (4, 2, 6), 4096
NUMBER, FLAG, REAL, FIELDS = -77, 0x9C, 1.5, (0x80F17F02, 0xFFFE0001, 0x7123456789ABCDEF)
TABLE = b"".join(each.to_bytes(8, "little") for table in edges.TABLES.values() for each in table)
# Those after the output buffer and the table.
SCALARS = [
    struct.pack("<i", NUMBER),
    bytes([FLAG]),
    struct.pack("<f", REAL),
    struct.pack("<IIQ", *FIELDS),
]
HEADER = TARGET + ".extern .shared .align 16 .b8 dynamic[];" + spaces.VARIABLES
PARAMETERS = """.param .u64 out, .param .u64 table, .param .s32 number, .param .u8 flag,
    .param .f32 real, .param .align 8 .b8 fields[16]"""


class Kernel(Writer):
    def __init__(self, seed, plan=None):
        """`plan` lists the functions that write its statements."""
        super().__init__(seed)
        self.scratch = self.pick("scratch", "dynamic")
        plan = plan or self.make_plan(seed)
        self.sizes = {
            "notes": 8 * self.threads * len(plan),
            self.scratch: SCRATCH_BYTES * self.threads,
        }
        self.block_bytes = sum(self.sizes.values()) + 4 * self.threads
        self.note_count, self.statements = len(plan), []
        self.begin()
        for write in plan:
            start = len(self.lines)
            self.do("mov.b64", "%hash", 0)
            write(self)
            self.note(len(self.statements), "%hash")
            self.statements.append(self.lines[start:])
        self.end()

    def make_plan(self, seed):
        plan = [functools.partial(values.arithmetic, form=each) for each in values.dealt(seed)]
        plan += [control.statement, control.statement, self.pick(*control.NESTING)]
        plan += [
            self.pick(*each)
            for each in (values.WITH_LANES, memory.ALONE, calls.ALONE, spaces.ALONE)
        ]
        plan += self.chance.sample(
            memory.WITH_BLOCK + values.WITH_BLOCK + calls.WITH_BLOCK + spaces.WITH_BLOCK, 2
        )
        plan += [memory.other_block] * bool(self.cluster)
        self.chance.shuffle(plan)
        if not self.cluster and self.sometimes(0.4):
            plan.insert(self.chance.randrange(len(plan) // 2, len(plan)), Kernel.early_exit)
        return plan

    def note(self, index, value, guard=None):
        at = self.get(32, "add.u32", "%notes", 8 * self.threads * index)
        self.trace(at, guard)
        self.do("st.shared.b64", f"[{at}]", value, guard=guard)

    def begin(self):
        self.do("activemask.b32", "%members")
        x, y, z = (self.get(32, "mov.u32", f"%tid.{axis}") for axis in "xyz")
        row = self.get(32, "mad.lo.u32", z, self.block[1], y)
        self.do("mad.lo.u32", "%thread", row, self.block[0], x)
        self.do("mov.u32", "%lane", "%laneid")
        self.do("mov.u32", "%rank", "%cluster_ctarank" if self.cluster else 0)
        self.do("mad.lo.u32", "%id", "%rank", 1024, "%thread")
        self.do("ld.param.u32", "%argument", "[number]")
        self.do("cvta.to.global.u64", "%table", self.get(64, "ld.param.u64", "[table]"))
        self.do("mad.lo.u32", "%notes", "%thread", 8, self.get(32, "mov.u32", "notes"))
        self.do("mov.u32", "%scratch", self.scratch)
        self.do("mad.lo.u32", "%own", "%thread", SCRATCH_BYTES, "%scratch")
        self.do("mov.u64", "%stack", "stack")
        self.do("mov.u32", "%trace", 0)
        self.do("mov.b64", "%hash", 0)
        for offset in range(0, SCRATCH_BYTES, 16):
            words = [self.below(2**32 - 1) for _ in range(4)]
            self.trace(self.get(32, "add.u32", "%own", offset))
            self.do("st.shared.v4.b32", f"[%own+{offset}]", braces(words))
            self.do("st.local.v4.b32", f"[%stack+{offset}]", braces(words[::-1]))

        out = self.get(64, "ld.param.u64", "[out]")
        self.do("setp.ne.u64", "%reports", out, 0)
        for axis, extent in zip("xyz", self.cluster or (1, 1, 1), strict=True):
            index = self.get(32, "mov.u32", f"%ctaid.{axis}")
            self.do("setp.lt.and.u32", "%reports", index, extent, "%reports")
        self.do("mad.wide.u32", "%out", "%rank", self.block_bytes, out)

    def report_trace(self):
        at = self.get(64, "mad.wide.u32", "%thread", 4, "%out")
        self.do("st.u32", f"[{at}+{sum(self.sizes.values())}]", "%trace", guard="%reports")

    def early_exit(self):
        """The first thread stays, to copy the bytes out."""
        leaves = self.get(1, "setp.ne.and.u32", "%thread", 0, self.predicate(self.pick(2, 8)))
        self.do("vote.sync.ballot.b32", "%members", "!" + leaves, "%members")
        for index in range(len(self.statements), self.note_count):
            self.note(index, 0, guard=leaves)
        self.report_trace()
        if self.sometimes(0.3):
            self.do("call", "leave_if", f"({self.get(32, 'selp.b32', 1, 0, leaves)})")
        else:
            self.do(self.pick("exit", "ret"), guard=leaves)

    def end(self):
        self.report_trace()
        self.barrier()
        self.do("ret", guard=self.get(1, "setp.ne.or.u32", "%thread", 0, "!%reports"))
        for name, size in self.sizes.items():
            at, again = self.get(32, "mov.u32", name), self.fresh("copy")
            end = self.get(32, "add.u32", at, size)
            self.place(again)
            self.do("st.u32", "[%out]", self.get(32, "ld.shared.u32", f"[{at}]"))
            self.do("add.u64", "%out", "%out", 4)
            self.do("add.u32", at, at, 4)
            self.do("bra", again, guard=self.get(1, "setp.ne.u32", at, end))
        self.do("ret")

    @functools.cached_property
    def text(self):
        # The driver's compiler drops a variable that is not used, and ptxas does not.
        shared = self.sizes | ({"gate": 8} if any(" gate;" in each for each in self.lines) else {})
        shared.pop("dynamic", None)
        lines = [
            *self.functions,
            f"\n.visible .entry {self.name}({PARAMETERS})",
            ".reqntid {}, {}, {}".format(*self.block),
            ".reqnctapercluster {}, {}, {} {{".format(*self.cluster) if self.cluster else "{",
            *(f".shared .align 16 .b8 {name}[{size}];" for name, size in shared.items()),
            f".local .align 16 .b8 stack[{SCRATCH_BYTES}];",
            ".reg .b32 %thread, %lane, %rank, %id, %argument, %members, %notes, %scratch, %own;",
            ".reg .b32 %trace; .reg .b64 %hash, %table, %stack, %out; .reg .pred %reports;",
            *self.declarations(),
            *self.lines,
            "}\n",
        ]
        return "\n".join(lines)

    def launch(self):
        shape, size = (*GRID, *self.block, DYNAMIC_BYTES), self.blocks * self.block_bytes
        return Launch(self.name, HEADER + calls.FUNCTIONS, self.text, shape, size, [TABLE], SCALARS)

    def first_difference(self, ours, theirs):
        index = next(
            i for i, pair in enumerate(zip(ours, theirs, strict=True)) if len(set(pair)) > 1
        )
        block, offset = divmod(index, self.block_bytes)
        statement, thread = divmod(offset // 8, self.threads)
        where = f"{self.name}, block {block}"
        if statement >= len(self.statements):
            is_trace = offset >= sum(self.sizes.values())
            return f"{where}: byte {offset}, in the {'traces' if is_trace else 'scratch bytes'}"
        return "\n    ".join([f"{where}, thread {thread}, after", *self.statements[statement]])
