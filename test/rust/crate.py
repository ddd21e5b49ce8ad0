# RUN: %python %s %t
"""The crate builds the library for each LLVM that rustc_codegen_nvvm can have, and links to it."""

import os
import unittest
from pathlib import Path

from harness import main, run, tools


class Crate(unittest.TestCase):
    def test_each_llvm(self):
        rust = tools().toolchain / "rust" / "bin"
        for major in 7, 21:
            environment = {
                "LLVM_CONFIG": str(tools().llvm_bins[major] / "llvm-config"),
                "CARGO_TARGET_DIR": str(Path(str(major)).resolve()),
                "PATH": f"{rust}:{os.environ['PATH']}",
                "CC": tools().cc,
                "CXX": tools().cxx,
                "RUSTFLAGS": f"-Clinker={tools().cc}",
            }
            manifest = tools().source / "tools/rust/Cargo.toml"
            result = run(
                rust / "cargo",
                "test",
                "--locked",
                "--offline",
                "--features=link-llvm",
                "--manifest-path",
                manifest,
                env=environment,
            )
            self.assertIn("2 passed", result.stdout)


main()
