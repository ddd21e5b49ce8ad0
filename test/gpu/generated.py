# REQUIRES: gpu
# RUN: %python %s both %t
"""Generated kernels before and after repair: correct ones do not change, and faulty ones come right."""

import json
import random
from pathlib import Path

import gpu
from harness import assemble, findings, fix, module, run, tools

COUNT, THREADS = 240, 32
FAULTS = [None, None, None, "sized-extern", "zero-size-definition", "dynamic-alias", "alignment"]
WIDTHS = {4: "i32", 8: "<2 x i32>", 16: "<4 x i32>"}
BARRIER = '  call void asm sideeffect "bar.sync 0;", "~{memory}"()'


class Kernel:
    """Each thread writes its own element of each array, and then sums its neighbour's."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.fault = FAULTS[seed % len(FAULTS)]
        self.globals, self.stores, self.loads, self.count = [], [], [], 0
        self.expected = [0] * THREADS
        self.add_array("@flags", "[33 x i32]", "internal", 4, 4)
        for index in range(self.random.randint(1, 3)):
            width = 16 if self.fault == "alignment" else self.random.choice(list(WIDTHS))
            align = self.random.choice([1, 2, 4]) if self.fault == "alignment" else width
            self.add_array(f"@s{index}", f"[{THREADS * width} x i8]", "internal", align, width)
        self.add_dynamic()

    def value(self, instruction, lines):
        self.count += 1
        lines.append(f"  %v{self.count} = {instruction}")
        return f"%v{self.count}"

    def address(self, name, type_name, index, element, lines):
        """By a random route, each of which the analysis must follow."""
        route = self.random.choice(["direct", "integer", "call", "slot"])
        pointer = self.value(f"addrspacecast {type_name} addrspace(3)* {name} to i8*", lines)
        if route == "integer":
            pointer = self.value(
                f"inttoptr i64 {self.value(f'ptrtoint i8* {pointer} to i64', lines)} to i8*", lines
            )
        elif route == "call":
            pointer = self.value(f"call i8* @pass(i8* {pointer})", lines)
        elif route == "slot":
            lines.append(f"  store i8* {pointer}, i8** %slot")
            pointer = self.value("load i8*, i8** %slot", lines)
        typed = self.value(f"bitcast i8* {pointer} to {element}*", lines)
        return self.value(f"getelementptr {element}, {element}* {typed}, i32 {index}", lines)

    def write(self, name, type_name, width, index="%t"):
        factor, element = self.random.randint(1, 99), WIDTHS[width]
        word = self.value(f"mul i32 %t, {factor}", self.stores)
        if width > 4:
            word = self.value(
                f"insertelement {element} zeroinitializer, i32 {word}, i32 0", self.stores
            )
        pointer = self.address(name, type_name, index, element, self.stores)
        self.stores.append(f"  store {element} {word}, {element}* {pointer}, align {width}")
        return factor

    def read(self, name, type_name, width, factor):
        element = WIDTHS[width]
        pointer = self.address(name, type_name, "%neighbour", element, self.loads)
        word = self.value(
            f"load volatile {element}, {element}* {pointer}, align {width}", self.loads
        )
        if width > 4:
            word = self.value(f"extractelement {element} {word}, i32 0", self.loads)
        self.accumulate(word, self.loads, [factor * (t ^ 1) for t in range(THREADS)])

    def accumulate(self, word, lines, values):
        total = self.value(f"add i32 {word}, {self.value('load i32, i32* %result', lines)}", lines)
        lines.append(f"  store i32 {total}, i32* %result")
        self.expected = [a + b for a, b in zip(self.expected, values, strict=True)]

    def add_array(self, name, type_name, linkage, align, width):
        initializer = (
            "" if linkage == "external" else self.random.choice([" undef", " zeroinitializer"])
        )
        self.globals.append(
            f"{name} = {linkage} addrspace(3) global {type_name}{initializer}, align {align}"
        )
        self.read(name, type_name, width, self.write(name, type_name, width))

    def add_dynamic(self):
        type_name = (
            self.random.choice(["i128", "i32", "[4 x i8]"])
            if self.fault == "sized-extern"
            else "[0 x i8]"
        )
        linkage = "internal" if self.fault == "zero-size-definition" else "external"
        width = self.random.choice(list(WIDTHS))
        self.add_array("@dyn", type_name, linkage, self.random.choice([16, 16, 128]), width)
        self.globals.insert(0, self.globals.pop())
        if self.fault == "dynamic-alias":
            self.globals.append("@other = external addrspace(3) global [0 x i8], align 16")
            index = self.value("add i32 %t, 200", self.stores)
            self.write("@dyn", type_name, 4, index)
            factor = self.write("@other", type_name, 4, index)
            word = self.value(
                f"load i32, i32* {self.address('@dyn', type_name, index, 'i32', self.stores)}",
                self.stores,
            )
            self.accumulate(word, self.stores, [factor * t for t in range(THREADS)])

    def text(self):
        return module(
            "\n".join(
                [
                    *self.globals,
                    "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
                    "define internal i8* @pass(i8* %p) {\n  ret i8* %p\n}",
                    "define void @kernel(i32* %out) {\n  %slot = alloca i8*",
                    "  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n  %neighbour = xor i32 %t, 1",
                    "  %result = getelementptr i32, i32* %out, i32 %t",
                    *self.stores,
                    BARRIER,
                    *self.loads,
                    "  ret void\n}",
                ]
            )
        )


def prepare():
    cases = []
    for seed in range(COUNT):
        kernel = Kernel(seed)
        text = kernel.text()
        rules = {each["rule"] for each in findings(text) if each["severity"] != "note"}
        assert kernel.fault in rules if kernel.fault else not rules, (seed, rules)
        for stage, ir in ("before", text), ("after", fix(text)):
            optimised = run(tools().llvm_bin / "opt", "-O2", "-S", input=ir).stdout
            assemble(run(tools().llc, input=optimised).stdout, output=f"{seed}.{stage}.cubin")
        cases.append((kernel.fault, kernel.expected))
    Path("cases.json").write_text(json.dumps(cases))


def check():
    cases = json.loads(Path("cases.json").read_text())
    launch = {"threads": THREADS, "dynamic": 1024, "words": THREADS}
    before, after = (
        gpu.launch_all([{"path": f"{seed}.{stage}.cubin", **launch} for seed in range(COUNT)], 8)
        for stage in ("before", "after")
    )
    for fault in dict.fromkeys(FAULTS):
        seeds = [seed for seed in range(COUNT) if cases[seed][0] == fault]
        right_before, right_after = (
            sum(results[seed] == cases[seed][1] for seed in seeds) for results in (before, after)
        )
        print(
            f"{fault or 'correct'}: {len(seeds)} kernels, right before: {right_before}, right after: {right_after}"
        )
        assert right_after == len(seeds)
        assert right_before < len(seeds) if fault else right_before == len(seeds)


gpu.main(prepare, check)
