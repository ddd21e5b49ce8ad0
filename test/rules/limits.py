# RUN: %python %s %t
"""Modules whose cost would be a product are cut short, and say so."""

import unittest

from harness import findings, main, module, run, tools

HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n"


def all_reach_all(count):
    variables = "".join(f".shared .b8 v{i}[4];\n" for i in range(count))
    stores = "".join(f"st.shared.u8 [v{i}], 0;\n" for i in range(count))
    kernels = "".join(f".entry k{i}() {{ call f; }}\n" for i in range(count))
    return f"{HEAD}.extern .shared .u32 dyn;\n{variables}.func f() {{ {stores} }}\n{kernels}"


def chain_of_selects(count, variables):
    pointer = "i32 addrspace(3)*"
    text = "".join(f"@v{i} = addrspace(3) global i32 undef, align 4\n" for i in range(variables))
    text += f"define void @kernel(i1 %c, {pointer} %p0) {{\n"
    for i in range(count):
        text += f"%p{i + 1} = select i1 %c, {pointer} %p{i}, {pointer} @v{i % variables}\n"
    return module(f"{text}store i32 0, {pointer} %p{count}, align 4\nret void\n}}")


def kinds(text):
    return [(each["rule"], each["severity"]) for each in findings(text)]


class Limits(unittest.TestCase):
    def test_kernels_that_reach_everything(self):
        self.assertEqual(kinds(all_reach_all(100)), [("sized-extern", "note")])
        self.assertEqual(
            kinds(all_reach_all(1100)), [("sized-extern", "note"), ("not-checked", "warning")]
        )

    def test_chain_of_selects(self):
        self.assertEqual(kinds(chain_of_selects(100, 50)), [])
        self.assertEqual(kinds(chain_of_selects(10_000, 50)), [("not-checked", "note")])

    def test_bidirectional_controls_are_escaped(self):
        text = module('@"a\\E2\\80\\AEb" = external addrspace(3) global i32')
        plain = run(tools().smemfix, "check", "-", input=text, status=None).stderr
        as_json = run(
            tools().smemfix, "check", "--format=json", "-", input=text, status=None
        ).stdout
        self.assertIn("a\\xe2\\x80\\xaeb", plain)
        self.assertIn('"a\\u202eb"', as_json)
        self.assertNotIn("\u202e", plain + as_json)


main()
