# RUN: %python %s %t
"""Each architecture's limit is the one that ptxas enforces."""

import unittest

from harness import assemble, findings, llc, main, module

LIMITS = {
    "sm_75": 49152,
    "sm_90": 49152,
    "sm_90a": 232448,
    "sm_100a": 232448,
    "sm_100f": 49152,
    "sm_120a": 101376,
}


def kernels(total):
    """Only @kernel reaches both variables, of which one is padded."""
    large = f"[{total - 16} x i8]"
    return module(f"""
@small = addrspace(3) global i8 undef, align 1
@large = internal addrspace(3) global {large} undef, align 16
define void @helper() {{
  store volatile i8 0, i8 addrspace(3)* getelementptr ({large}, {large} addrspace(3)* @large, i32 0, i32 0)
  ret void
}}
define void @kernel() {{
  store volatile i8 0, i8 addrspace(3)* @small
  call void @helper()
  ret void
}}
define void @kernel_within() {{
  call void @helper()
  ret void
}}""")


def as_ptx(total, arch):
    body = llc(kernels(total)).split(".address_size")[1]
    return f".version 8.8\n.target {arch}\n.address_size{body}"


class OverBudget(unittest.TestCase):
    def test_at_and_above_each_limit(self):
        for arch, limit in LIMITS.items():
            with self.subTest(arch):
                assemble(as_ptx(limit, arch))
                self.assertEqual(
                    findings(as_ptx(limit, arch)) + findings(kernels(limit), f"--arch={arch}"), []
                )
                self.assertIn("too much shared data", assemble(as_ptx(limit + 1, arch), status=255))
                for (found,) in (
                    findings(as_ptx(limit + 1, arch)),
                    findings(kernels(limit + 1), f"--arch={arch}"),
                ):
                    self.assertEqual(
                        (found["rule"], found["severity"], found["symbol"]),
                        ("over-budget", "error", "kernel"),
                    )
                    self.assertRegex(
                        found["message"],
                        rf"{limit + 1} bytes.* {limit} on {arch}.*'large' \({limit - 15}\), 'small' \(1\)",
                    )

    def test_target_from_the_ir(self):
        for arch, expected in ("sm_90", ["error"]), ("sm_90a", []):
            text = kernels(60000).replace("@kernel() {", f'@kernel() "target-cpu"="{arch}" {{')
            self.assertEqual(
                [each["severity"] for each in findings(text) if each["symbol"] == "kernel"],
                expected,
            )

    def test_unknown_target(self):
        self.assertEqual({each["severity"] for each in findings(kernels(60000))}, {"warning"})
        self.assertEqual({each["severity"] for each in findings(kernels(300000))}, {"error"})


main()
