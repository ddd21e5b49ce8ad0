# RUN: %python %s %t
"""Unusable input gets exit status 2 and its cause, and the old output stays."""

import os
import random
import resource
import unittest
from pathlib import Path

from cases import PRELUDE
from harness import assemble, main, run, tools
from samples import FIXED_PTX, SIZED_PTX, rust_cuda, with_debug_info

INVALID = rust_cuda().replace("  ret void", "  %self = add i32 %self, 1\n  ret void")


def caps():
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    if not tools().asan_runtime:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def bitcode(text):
    return run(tools().llvm_bin / "llvm-as", "-disable-verify", input=text, binary=True).stdout


class BadInput(unittest.TestCase):
    def assert_refused(self, content, message, path="input", **options):
        if content is not None:
            Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
        Path("output").write_text("old")
        result = run(
            tools().program, "fix", path, "-o", "output", status=2, **{"preexec_fn": caps} | options
        )
        self.assertRegex(result.stderr, message)
        self.assertEqual((Path("output").read_text(), list(Path().glob(".smemfix*"))), ("old", []))

    def test_unreadable(self):
        self.assert_refused(None, "missing: error: cannot read it: No such file", "missing")
        self.assert_refused(None, "Is a directory", ".")

    def test_not_ir(self):
        self.assert_refused("", "is empty")
        self.assert_refused("Dear compiler,", "not LLVM IR, bitcode or PTX")
        self.assert_refused(bytes(100) + b"x", "not LLVM IR, bitcode or PTX")
        self.assert_refused(SIZED_PTX.encode("utf-16"), "UTF-16")
        self.assert_refused(SIZED_PTX.replace("\n", "\r"), "lines end with CR alone")
        self.assert_refused("gpu.module @m { gpu.func @k() }", "this is MLIR")

    def test_what_cuda_users_have(self):
        source = Path("k.cu")
        source.write_text("// A kernel.\n#include <cstdio>\n__global__ void k() {}\n")
        self.assert_refused(source.read_text(), "CUDA or C.. source; 'nvcc -ptx'")
        assemble(FIXED_PTX, output="k.cubin")
        self.assert_refused(None, "this is a cubin.*'nvcc -ptx'", "k.cubin")
        for option, name in ("-fatbin", "k.fatbin"), ("-c", "k.o"):
            run(tools().nvcc, option, source, "-o", name)
        for built in "k.fatbin", "k.o", tools().program:
            self.assert_refused(None, "already built: 'smemfix check' reads it", built)

    def test_invalid_ir(self):
        self.assert_refused(
            PRELUDE + "define void @f() {\n  frobnicate\n}",
            "input:4:3: error: expected instruction opcode",
        )
        for text in INVALID, with_debug_info(INVALID):
            self.assert_refused(text, "fails LLVM's verifier: Only PHI nodes")
        self.assert_refused(
            with_debug_info(rust_cuda()).replace("scope: !104)", "scope: !101)"),
            "fails LLVM's verifier",
        )
        self.assert_refused(bitcode(INVALID), "fails LLVM's verifier")

    def test_from_a_newer_llvm(self):
        self.assert_refused(
            PRELUDE + "declare void @f(ptr nofuture)", r"input:3:\d+: error: .*LLVM newer than 2\d"
        )

    def test_nested_too_deeply(self):
        self.assert_refused(
            PRELUDE + "@g = external global " + "{" * 1_000_000, "nested too deeply"
        )

    def test_corrupt_bitcode(self):
        whole = bitcode(with_debug_info(rust_cuda()))
        for length in 4, 40, len(whole) // 8 * 4:
            self.assert_refused(whole[:length], "cannot read this bitcode")
        generator, refused = random.Random(1), 0
        for _ in range(150):
            damaged = bytearray(whole)
            for _ in range(3):
                damaged[generator.randrange(4, len(whole))] = generator.randrange(256)
            # LLVM's reader leaks on bad input, and may ask for any amount of memory.
            sanitizer = {
                "ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1:max_allocation_size_mb=1024"
            }
            result = run(
                tools().program,
                "fix",
                "-",
                input=bytes(damaged),
                status=None,
                preexec_fn=caps,
                env=sanitizer,
            )
            self.assertIn(result.returncode, (0, 1, 2), result.stderr)
            refused += result.returncode == 2 and ": error: " in result.stderr
        self.assertGreater(refused, 75)

    def test_past_the_size_limit(self):
        Path("huge").write_text(SIZED_PTX)
        os.truncate("huge", (1 << 30) + 1)
        self.assert_refused(None, "larger than the limit of 1 GiB", "huge")
        Path("huge").unlink()

    def test_full_disk(self):
        self.assert_refused(
            SIZED_PTX,
            "output: error: cannot write it: File too large",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
        self.assertIn(
            "No space left",
            run(tools().program, "fix", "input", "-o", "/dev/full", status=2).stderr,
        )
        for command in "fix", "layout":
            self.assertIn(
                "No space left",
                run(
                    "sh", "-c", f'"$0" {command} input >/dev/full', tools().program, status=2
                ).stderr,
            )

    def test_output_to_a_descriptor_or_a_new_target(self):
        Path("log").write_text("earlier\n")
        run("sh", "-c", '"$0" fix - -o /dev/fd/1 >>log', tools().program, input=SIZED_PTX)
        Path("ahead").symlink_to("target")
        run(tools().program, "fix", "-", "-o", "ahead", input=SIZED_PTX)
        self.assertEqual(
            (Path("log").read_text(), Path("target").read_text()),
            ("earlier\n" + FIXED_PTX, FIXED_PTX),
        )

    def test_in_place_through_a_link(self):
        Path("real").write_text(SIZED_PTX)
        Path("real").chmod(0o640)
        Path("link").symlink_to("real")
        run(tools().program, "fix", "link", "-o", "link")
        self.assertEqual(
            (
                Path("real").read_text(),
                Path("real").stat().st_mode & 0o777,
                Path("link").is_symlink(),
            ),
            (FIXED_PTX, 0o640, True),
        )


main()
