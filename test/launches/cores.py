# RUN: %python %s %t
"""One module's kernels are spread over the cores, and the report does not show it."""

import json
import unittest
from pathlib import Path

from harness import main, run, tools

KERNEL = """
.visible .entry k{index}()
{{
  .reg .b32 %r<4>;
  .shared .align 4 .b8 tile{index}[{size}];
  mov.u32 %r1, %tid.x;
  mov.u32 %r2, tile{index};
  mad.lo.u32 %r3, %r1, 4, %r2;
  st.shared.u32 [%r3], 1;
  {more}
  ret;
}}
"""


class Cores(unittest.TestCase):
    def test_any_count(self):
        kernels = [
            KERNEL.format(
                index=index,
                size=128 if index % 3 else 256,
                more="" if index % 7 else f"st.shared.u32 [tile{index}+400], 1;",
            )
            for index in range(200)
        ]
        Path("k.ptx").write_text(".version 8.0\n.target sm_90\n.address_size 64" + "".join(kernels))
        command = tools().program, "check", "--format=json", "--block=64", "k.ptx"
        one, *others = (run(*command, f"--jobs={jobs}", status=1).stdout for jobs in (1, 2, 5))
        self.assertEqual(others, [one, one])
        report = json.loads(one)
        self.assertEqual([each["launches"] for each in report["kernels"]], [1] * 200)
        self.assertEqual(
            [each["kernel"] for each in report["findings"] if each["severity"] == "error"],
            [f"k{i}" for i in range(200) for fault in (i % 3, not i % 7) if fault],
        )


main()
