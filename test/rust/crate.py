# RUN: %python %s %t
"""The crate by itself, and inside a stand-in for rustc_codegen_nvvm with each of its LLVMs."""

import os
import re
import sys
import unittest
from pathlib import Path

from harness import llc, main, run, tools
from samples import UNSIZED, rust_cuda

BACKEND = Path(__file__).resolve().parent / "Inputs/backend"
# As rustc loads a back end, but so that a missing symbol shows at once.
LOAD = "import ctypes, os, sys; sys.exit(ctypes.CDLL(sys.argv[1], os.RTLD_NOW).run_backend())"


def llvm_config(major):
    return str(tools().llvm_bins[major] / "llvm-config")


def archive(major):
    return str(tools().private / f"libsmemfix-{major}.a")


def cargo(command, crate, *options, status=0, **variables):
    rust = tools().toolchain / "rust" / "bin"
    environment = {
        "CARGO_TARGET_DIR": str(Path("target").resolve()),
        "PATH": f"{rust}:{os.environ['PATH']}",
        "CC": tools().cc,
        "CXX": tools().cxx,
        "CMAKE_BUILD_TYPE": "None",
        "RUSTFLAGS": f"-Clinker={tools().cc} -Clink-arg=-fuse-ld=bfd -Clink-arg=-Wl,--no-relax",
        "SNIPPET": str(Path("snippet.rs").resolve()),
    }
    words = [command, "--locked", "--offline", "--manifest-path", crate / "Cargo.toml", *options]
    return run(rust / "cargo", words, env=environment | variables, status=status)


class Crate(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        manual = (tools().source / "docs/integrations.md").read_text()
        Path("snippet.rs").write_text("{" + re.search(r"(?s)```rust\n(.*?)```", manual)[1] + "}")

    def test_own_tests(self):
        """For LLVM 7 the crate builds the library; for 21 it does so under the back end."""
        crate = tools().source / "tools/rust"
        for major, given in (7, ""), (21, archive(21)):
            variables = {"LLVM_CONFIG": llvm_config(major), "SMEMFIX_ARCHIVE": given}
            result = cargo("test", crate, "--features=link-llvm", "--test=repair", **variables)
            self.assertIn("2 passed", result.stdout)

    def assert_backend_repairs(self, library, major):
        overrun = rust_cuda().replace("i32 0, i32 %t", "i32 0, i32 256")
        bitcode = run(tools().llvm_bins[major] / "llvm-as", input=overrun, binary=True).stdout
        result = run(sys.executable, "-c", LOAD, library, input=bitcode, binary=True)
        self.assertIn(UNSIZED, llc(result.stdout))
        self.assertRegex(
            result.stderr, r"^(warning: .*\[out-of-bounds\]\n  note: .*\n  help: .*\n)+$"
        )
        self.assertNotRegex(run("nm", "-Du", library).stdout, r" U (LLVM|\w*4llvm)")

    def test_backend_on_llvm_7(self):
        variables = {"LLVM_CONFIG": llvm_config(7), "SMEMFIX_ARCHIVE": archive(7)}
        cargo("build", BACKEND, "--release", **variables)
        self.assert_backend_repairs("target/release/libbackend.so", 7)

    def test_backend_on_llvm_21(self):
        """Here the crate builds the library, and must pass over LLVM_CONFIG as the back end does."""
        variables = {"LLVM_CONFIG": llvm_config(7), "LLVM_CONFIG_21": llvm_config(21)}
        cargo("build", BACKEND, "--features=llvm21", **variables)
        self.assert_backend_repairs("target/debug/libbackend.so", 21)


main()
