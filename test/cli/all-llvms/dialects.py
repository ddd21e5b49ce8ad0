# RUN: %python %s %t
"""Each input comes back in a form that its own LLVM reads, without the user saying which."""

import shutil
import unittest
from pathlib import Path

from harness import main, run, tools
from samples import UNSIZED, rust_cuda, with_debug_info

# Each LLVM prints this with attributes that the one before it cannot read.
TEXT = with_debug_info(rust_cuda()) + "declare float @llvm.fabs.f32(float)\n"


def installation_without(major):
    prefix = Path(f"without{major}")
    shutil.copytree(tools().program.parent, prefix / "bin")
    (prefix / "lib/smemfix").mkdir(parents=True)
    for each in tools().private.glob("engine-*.so"):
        if each.name != f"engine-{major}.so":
            (prefix / "lib/smemfix" / each.name).symlink_to(each)
    return prefix / "bin/smemfix"


def written_by(major, *options):
    return run(tools().llvm_bins[major] / "opt", "-f", *options, input=TEXT, binary=True).stdout


class Dialects(unittest.TestCase):
    def test_round_trips(self):
        for major, folder in tools().llvm_bins.items():
            for options in [], ["-S"]:
                with self.subTest(major=major, options=options):
                    result = run(
                        tools().program, "fix", "-", input=written_by(major, *options), binary=True
                    )
                    self.assertNotIn("warning", result.stderr)
                    self.assertEqual(result.stdout.startswith(b"BC"), not options)
                    self.assertIn(
                        UNSIZED, run(folder / "llc", "-mcpu=sm_70", input=result.stdout).stdout
                    )
                    if major == 7:
                        Path("fixed").write_bytes(result.stdout)
                        self.assertIn(
                            UNSIZED,
                            run(
                                tools().nvvm_client, "--verify", "-arch=compute_90", "fixed"
                            ).stdout,
                        )

    def test_emission_kind_that_only_libnvvm_has(self):
        text = TEXT.replace("FullDebug", "DebugDirectivesOnly")
        result = run(tools().program, "fix", "-", input=text)
        self.assertNotRegex(result.stderr + result.stdout, "warning|dwoId")
        Path("fixed").write_text(result.stdout)
        Path("by hand").write_text(
            text.replace("global i128", "global [0 x i8], align 16").replace(
                "i128 addr", "[0 x i8] addr"
            )
        )
        fixed, by_hand = (
            run(tools().nvvm_client, "-arch=compute_90", name).stdout
            for name in ("fixed", "by hand")
        )
        self.assertIn(".loc", fixed)
        self.assertEqual(fixed, by_hand)

    def test_chosen_llvm_cannot_read_it(self):
        result = run(tools().program, "fix", "--llvm=7", "-", input=written_by(21, "-S"), status=2)
        self.assertIn("--llvm=7 allows no other reader", result.stderr)

    def test_without_llvm_7(self):
        program = installation_without(7)
        self.assertIn("built without LLVM 7", run(program, "--version").stdout)
        for options in [], ["-S"]:
            result = run(program, "fix", "-", input=written_by(7, *options))
            self.assertRegex(
                result.stderr, "warning: .*built without LLVM 7.*libNVVM refuses below compute_100"
            )

    def test_without_llvm_22(self):
        program = installation_without(22)
        self.assertIn(
            "from LLVM 22, which is newer",
            run(program, "fix", "-", input=written_by(22), status=2).stderr,
        )
        self.assertIn(
            "LLVM newer than 21",
            run(program, "fix", "-", input=written_by(22, "-S"), status=2).stderr,
        )

    def test_real_cuobjdump_output(self):
        source = tools().source / "test/gpu/Inputs/wide_store.cu"
        run(
            tools().nvcc,
            "-c",
            "-gencode=arch=compute_80,code=[compute_80,sm_80]",
            "-gencode=arch=compute_90,code=compute_90",
            source,
        )
        dump = run(tools().toolchain / "cuobjdump/bin/cuobjdump", "-ptx", "wide_store.o").stdout
        self.assertEqual(
            run(tools().program, "check", "-", input=dump, status=1).stderr.count("[alignment]"), 2
        )


main()
