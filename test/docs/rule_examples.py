# RUN: %python %s %t
"""Each example of docs/rules.md has its rule's fault, and none at all after its cure.

An example is a diff of CUDA or of IR. A comment in it may give options, as "// check --block=64".
"""

import json
import re
import unittest
from pathlib import Path

from harness import main, run, tools

# Only a compiler's author can make the first two, and the last is no fault.
WITHOUT_EXAMPLE = {"debug-info", "managed-pointer", "not-checked"}
# The mark of the lines that each version lacks.
VERSIONS = {"faulty": "+", "cured": "-"}


def sections():
    manual = (tools().source / "docs/rules.md").read_text()
    return dict(re.findall(r"^## ([a-z-]+)\n(.*?)(?=^## )", manual, re.M | re.S))


def examples():
    for rule, text in sections().items():
        for number, diff in enumerate(re.findall(r"^```diff\n(.*?)^```", text, re.M | re.S)):
            for version, mark in VERSIONS.items():
                code = "".join(line[1:] for line in diff.splitlines(True) if line[0] != mark)
                name = f"{version}_{rule.replace('-', '_')}_{number}"
                yield name, code, rule if version == "faulty" else None


class Examples(unittest.TestCase):
    def expect(self, rule, *words):
        result = run(tools().program, "check", "--format=json", *words, status=None)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        findings = json.loads(result.stdout)["findings"]
        found = [each["rule"] for each in findings]
        for each in findings:
            self.assertLessEqual(len(each["message"]), 100)
            self.assertTrue(each["help"] or each["rule"] == "not-checked", each)
        if rule:
            self.assertIn(rule, found)
        else:
            self.assertEqual(found, [])

    def test_each_rule_has_one(self):
        lacking = {rule for rule, text in sections().items() if "```diff" not in text}
        self.assertEqual(lacking, WITHOUT_EXAMPLE)

    def test_cuda(self):
        kernels = [each for each in examples() if "__global__" in each[1]]
        source = "".join(f"namespace {name} {{\n{code}}}\n" for name, code, _ in kernels)
        Path("examples.cu").write_text(f"#include <cuda/ptx>\n{source}")
        run(tools().nvcc, "-arch=sm_90", "-lineinfo", "-ptx", "examples.cu")
        for name, code, expected in kernels:
            options = " ".join(re.findall(r"// check (.*)", code)).split()
            with self.subTest(name):
                self.expect(expected, f"--kernel={name}::*", options, "examples.ptx")

    def test_ir(self):
        for name, code, expected in examples():
            if "__global__" not in code:
                Path(f"{name}.ll").write_text(f'target triple = "nvptx64-nvidia-cuda"\n{code}')
                with self.subTest(name):
                    self.expect(expected, f"{name}.ll")


main()
