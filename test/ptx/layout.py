# RUN: %python %s %t
import os
import pty
import random
import subprocess
import unittest
from pathlib import Path

import dwarf
import random_ptx
from harness import assemble, fix, layout, llc, main, module, run, static_bytes, tools
from samples import FIXED_PTX, SIZED_PTX, rust_cuda, with_debug_info


def debug_module(generator):
    """Two kernels, with variables of their own and in common. No two have one size."""
    lines, kernels = ["@dyn = external addrspace(3) global [0 x i8], align 16"], [[("dyn", 0)], []]
    for index, size in enumerate(generator.sample(range(1, 200), generator.randint(1, 8))):
        linkage = generator.choice(["", "internal"])
        lines.append(
            f"@v{index} = {linkage} addrspace(3) global [{size} x i8] undef, align {2 ** generator.randint(0, 6)}"
        )
        for kernel in generator.sample(kernels, generator.randint(1, 2)):
            kernel.append((f"v{index}", size))
    for name, variables in zip(["kernel", "kernel2"], kernels, strict=True):
        lines.append(f"define void @{name}(i32* %{'out' if name == 'kernel' else 'unused'}) {{")
        lines += [
            f"  store volatile i8 0, i8 addrspace(3)* bitcast ([{size} x i8] addrspace(3)* @{each} to i8 addrspace(3)*)"
            for each, size in variables
        ]
        lines.append("  ret void\n}" if name == "kernel" else "ret void\n}")
    return fix(with_debug_info(module("\n".join(lines))))


def on_terminal(environment):
    controller, terminal = pty.openpty()
    Path("in.ptx").write_text(SIZED_PTX)
    subprocess.run(
        [tools().program, "layout", "in.ptx"], stdout=terminal, env=environment, check=True
    )
    return os.read(controller, 65536).decode()


class Layout(unittest.TestCase):
    def test_static_bytes_are_those_of_ptxas(self):
        for target in "sm_75", "sm_90", "sm_120":
            for seed in range(40):
                text = random_ptx.Module(random.Random(f"{target} {seed}"), target).text
                ours = {name: kernel["static_bytes"] for name, kernel in layout(text).items()}
                self.assertEqual(ours, static_bytes(assemble(text)), text)

    def test_offsets_are_those_of_the_dwarf(self):
        for seed in range(30):
            ptx = llc(debug_module(random.Random(seed)), "-O0")
            kernels = layout(ptx)
            ours = {
                each["name"]: each["offset"]
                for kernel in kernels.values()
                for each in kernel["variables"]
            }
            self.assertEqual(
                ours, {name: address for name, _, _, address in dwarf.variables(ptx)}, ptx
            )
            self.assertEqual(
                {name: each["static_bytes"] for name, each in kernels.items()},
                static_bytes(assemble(ptx, "-g")),
            )

    def test_debug_build_with_no_variable_in_common(self):
        text = FIXED_PTX.replace("sm_90", "sm_90, debug")
        self.assertEqual(
            [(each["name"], each["offset"]) for each in layout(text)["kernel"]["variables"]],
            [("tile", 0x400), ("dyn", 0x800)],
        )

    def test_functions_reached_without_a_call(self):
        head = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .func f() { .shared .b8 own[400]; st.shared.u8 [own], 0; }\n"
        for rest in [
            ".func g();\n.alias g, f;\n.entry k() { call g; }",
            ".entry k() { .reg .b64 a; mov.u64 a, f; st.global.u64 [a], a; }",
            ".global .u64 table[1] = {f};\n.entry k() { .reg .b64 a; mov.u64 a, table; st.global.u64 [a], a; }",
        ]:
            self.assertEqual(
                {"k": layout(head + rest)["k"]["static_bytes"]}, static_bytes(assemble(head + rest))
            )

    def test_fields(self):
        kernel = layout(FIXED_PTX)["kernel"]
        self.assertEqual(
            [
                kernel[key]
                for key in (
                    "static_bytes",
                    "dynamic_offset",
                    "dynamic_limit",
                    "dynamic_limit_opt_in",
                )
            ],
            [1024, 0x800, 48128, 231424],
        )
        self.assertEqual(
            [
                (each["name"], each["offset"], each["size"], each["align"])
                for each in kernel["variables"]
            ],
            [("tile", 0x400, 1024, 4), ("dyn", 0x800, 0, 16)],
        )
        older = layout(FIXED_PTX, "--arch=sm_75")["kernel"]
        self.assertEqual((older["dynamic_offset"], older["dynamic_limit_opt_in"]), (0x400, 64512))
        self.assertIsNone(layout(SIZED_PTX)["kernel"]["dynamic_offset"])
        self.assertIsNone(layout(FIXED_PTX.replace("sm_90", "sm_900"))["kernel"]["dynamic_limit"])

    def test_bounds(self):
        linked = FIXED_PTX.replace(".visible", ".extern .func f();\n.visible").replace(
            "ret;", "call f;"
        )
        indirect = FIXED_PTX.replace(
            "ret;", ".reg .b64 target; shape: .callprototype _ (); call target, shape;"
        )
        for text, key, words in (
            (linked, "may_grow", "a lower bound"),
            (indirect, "may_shrink", "an upper bound"),
        ):
            self.assertTrue(layout(text)["kernel"][key] and not layout(FIXED_PTX)["kernel"][key])
            self.assertIn(words, run(tools().smemfix, "layout", "-", input=text).stdout)

    def test_ir_is_compiled(self):
        for text, expected in (rust_cuda(), (1040, None)), (fix(rust_cuda()), (1024, 0x800)):
            kernel = layout(text)["kernel"]
            self.assertEqual((kernel["static_bytes"], kernel["dynamic_offset"]), expected)
        result = run(
            tools().smemfix, "layout", "-", input='target triple = "x86_64-linux"', status=2
        )
        self.assertIn("no shared window", result.stderr)

    def test_ir_that_needs_its_architecture(self):
        fence = "void @llvm.nvvm.wgmma.fence.sync.aligned()"
        text = rust_cuda().replace("  ret void", f"  call {fence}\n  ret void") + f"declare {fence}"
        self.assertEqual(layout(text)["kernel"]["arch"], "sm_90a")

    def test_map(self):
        drawn = run(tools().smemfix, "layout", "-", input=SIZED_PTX).stdout
        self.assertRegex(
            drawn,
            r"0x00400 +16 +16 +\| +#!+\|  dyn  <- OVERLAP.*\n +0x00410 +1024 +4 +\| +#+ +\|  tile  <- overwritten",
        )
        self.assertNotIn("\033", drawn)
        self.assertNotIn("OVERLAP", run(tools().smemfix, "layout", "-", input=FIXED_PTX).stdout)
        self.assertIn("\033[1;31m", on_terminal({"TERM": "xterm"}))
        self.assertNotIn("\033", on_terminal({"TERM": "xterm", "NO_COLOR": "1"}))


main()
