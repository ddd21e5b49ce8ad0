# RUN: %python %s %t
"""CUTLASS's warp-specialised TMA GEMM is quiet, and each kind of order in it is seen to be needed."""

import json
import re
import unittest
from pathlib import Path

from harness import findings, main, run, tools

SOURCE = """
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
using namespace cutlass;
using Block = cute::Shape<cute::_64, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::_1, cute::_1, cute::_1>;
using Rows = layout::RowMajor;
using Epilogue = epilogue::collective::CollectiveBuilder<arch::Sm90, arch::OpClassTensorOp, Block,
    Cluster, epilogue::collective::EpilogueTileAuto, float, float, half_t, Rows, 8, half_t, Rows, 8,
    epilogue::TmaWarpSpecialized>::CollectiveOp;
using Mainloop = gemm::collective::CollectiveBuilder<arch::Sm90, arch::OpClassTensorOp, half_t, Rows,
    8, half_t, Rows, 8, float, Block, Cluster, gemm::collective::StageCount<3>,
    gemm::KernelTmaWarpSpecialized>::CollectiveOp;
using Gemm = gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>;
extern __shared__ __align__(1024) char pool[];
__global__ void product(const __grid_constant__ Gemm::Params params) { Gemm()(params, pool); }
"""
LAUNCH = "--block=256"
MUTATIONS = [
    (r"bar\.sync\s[^;]*;", "", "race"),
    (r"mbarrier\.try_wait\S*\s+(\S+),[^;]*;", r"setp.eq.u32 \1, 0, 0;", "race"),
    (r"wgmma\.wait_group[^;]*;", "", "race"),
    (r"cp\.async\.bulk\.wait_group[^;]*;", "", "race"),
    (r"fence\.proxy\.async[^;]*;", "", "proxy-fence"),
]


class Gemm(unittest.TestCase):
    def test_whole_and_mutated(self):
        headers = next((tools().toolchain / "cutlass/lib").glob("*/site-packages/*/source/include"))
        Path("gemm.cu").write_text(SOURCE)
        options = ["-std=c++17", "-DNDEBUG", "--expt-relaxed-constexpr", "-w", f"-I{headers}"]
        run(tools().nvcc, options, "-arch=sm_90a", "-ptx", "gemm.cu")
        report = json.loads(
            run(tools().smemfix, "check", "--format=json", LAUNCH, "gemm.ptx").stdout
        )
        self.assertEqual([each for each in report["findings"] if each["severity"] != "note"], [])
        (kernel,) = report["kernels"]
        self.assertRegex(kernel["reason"], "^$|^a guessed launch reached")
        self.assertGreater(kernel["accesses_reached"], 0.8 * kernel["accesses"])

        for pattern, replacement, rule in MUTATIONS:
            with self.subTest(pattern):
                found = findings(re.sub(pattern, replacement, Path("gemm.ptx").read_text()), LAUNCH)
                self.assertIn(rule, [each["rule"] for each in found if each["severity"] != "note"])


main()
