# RUN: %python %s %t
"""CUB, cooperative groups, cuda::barrier and cuda::pipeline are correct, at every stage."""

import collections
import json
import re
import unittest
from pathlib import Path

from harness import findings, layout, llc, main, run, tools, unoptimised_ir

SOURCE = Path(__file__).resolve().parent / "Inputs" / "libraries.cu"


class Libraries(unittest.TestCase):
    def test_no_error_or_warning(self):
        unoptimised = unoptimised_ir(SOURCE)
        optimised = run(tools().llvm_bin / "opt", "-O2", "-S", input=unoptimised).stdout
        ptx = llc(optimised)
        for stage, text in {"unoptimised": unoptimised, "optimised": optimised, "PTX": ptx}.items():
            found = findings(text)
            print(
                stage, dict(collections.Counter((each["severity"], each["rule"]) for each in found))
            )
            self.assertEqual([each["message"] for each in found if each["severity"] != "note"], [])

        sizes = {name: kernel["static_bytes"] for name, kernel in layout(ptx).items()}
        print(len(sizes), "kernels,", sum(map(bool, sizes.values())), "with static shared memory")
        self.assertGreaterEqual(sum(map(bool, sizes.values())), 20)

        # The analysis does reach the accesses: with every alignment taken away, it finds the needs.
        stripped = re.sub(
            r"^(@\S+ = [^\n]*addrspace\(3\) global .*align) \d+", r"\1 1", unoptimised, flags=re.M
        )
        raised = [each for each in findings(stripped) if each["rule"] == "alignment"]
        print(
            len(raised), "of", unoptimised.count("addrspace(3) global"), "variables raised from 1"
        )
        self.assertGreaterEqual(len(raised), 20)

        self.check_simulation(ptx)

    def check_simulation(self, ptx):
        command = [tools().smemfix, "check", "--format=json", "--simulate", "-"]
        report = json.loads(run(*command, input=ptx).stdout)
        self.assertEqual([each for each in report["findings"] if each["severity"] != "note"], [])
        for kernel in report["kernels"]:
            if kernel["simulated"] != "complete":
                self.assertRegex(kernel["reason"], "guessed|made.up")

        # Without their block barriers, CUB's kernels race. Its radix sorts then take a minute.
        stripped = "".join(
            each
            if re.match(r"entry \w*Radix", each)
            else re.sub(r"\bbar(rier)?\.sync\s+0;", "", each)
            for each in re.split(r"(?<=\.)(?=entry )", ptx)
        )
        found = findings(stripped, "--simulate")
        racing = {each["kernel"] for each in found if each["rule"] == "race"}
        print(len(racing), "of", len(report["kernels"]), "kernels race without block barriers")
        self.assertGreaterEqual(len(racing), 12)


main()
