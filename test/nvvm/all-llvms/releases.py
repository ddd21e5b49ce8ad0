# RUN: %python %s %t
"""Each dialect, on each release of libNVVM."""

import itertools
import json
import re
import unittest

from harness import assemble, fix, main, module, run, static_bytes, tools
from nvvm_client import compile_modules
from samples import UNSIZED, rust_cuda, with_debug_info


def library(release):
    return str(tools().toolchain / f"nvvm{release}/nvvm/lib64/libnvvm.so.4")


def exports(path):
    return set(re.findall(r" [TW] (\w+)", run("nm", "-D", "--defined-only", path).stdout))


def bitcode(major, text):
    return run(tools().llvm_bins[major] / "llvm-as", input=text, binary=True).stdout


def opaque(text):
    return re.sub(r"(\[256 x i32\]|i\d+|void \(i32\*\))( addrspace\(3\))?\*", r"ptr\2", text)


class Releases(unittest.TestCase):
    def test_every_export_is_forwarded(self):
        theirs = set().union(*(exports(library(release)) for release in ("12.9", "13.0", "13.2")))
        self.assertEqual(exports(tools().private / "libnvvm.so.4"), theirs | {"smemfix_adopt"})

    def test_llvm_7(self):
        for release, text in itertools.product(
            ["12.9", "13.0", "13.2"], [rust_cuda(), with_debug_info(rust_cuda())]
        ):
            for content, arch in itertools.product([text, bitcode(7, text)], ["90", "120"]):
                with self.subTest(release=release, arch=arch):
                    ptx = compile_modules(
                        [content], "--verify", arch=arch, SMEMFIX_LIBNVVM=library(release)
                    ).stdout
                    self.assertIn(UNSIZED, ptx)
                    self.assertIn(f"release {release}", ptx)
                    if release == "13.0":
                        self.assertEqual(static_bytes(assemble(ptx)), {"kernel": 1024})

    def test_llvm_21_bitcode(self):
        for release, text in itertools.product(
            ["13.0", "13.2"], [rust_cuda(), with_debug_info(rust_cuda())]
        ):
            with self.subTest(release=release, debug="!dbg" in text):
                ptx = compile_modules([bitcode(21, text)], SMEMFIX_LIBNVVM=library(release)).stdout
                self.assertIn(UNSIZED, ptx)
                self.assertRegex(ptx, rf"(?s)release {release}.*\.entry kernel")

    def test_llvm_7_intrinsic_with_libnvvms_own_signature(self):
        match = "i32 @llvm.nvvm.match.any.sync.i64(i32"
        call = f"  %peers = call {match} -1, i64 1)\n  store i32 %peers, i32* %out\n"
        text = rust_cuda().replace("  ret void", call + "  ret void") + f"declare {match}, i64)\n"
        result = compile_modules([text], arch="90")
        self.assertRegex(result.findings, r"^module0: note: .*\n  note: .*repaired.*\n\n$")
        self.assertIn(UNSIZED, result.stdout)
        self.assertIn("match.any.sync.b64", result.stdout)

    def test_release_older_than_our_llvm(self):
        """LLVM 21 writes `nocapture` in a form that libNVVM 12.9 cannot read."""
        text = opaque(rust_cuda()).replace("(ptr %out)", "(ptr nocapture %out)")
        result = compile_modules([text], SMEMFIX_LIBNVVM=library("12.9"))
        self.assertIn(UNSIZED, result.stdout)
        self.assertEqual(result.stderr, "")

    def test_falls_back_on_repairing_the_ptx(self):
        """LLVM 22's parser renames an undeclared intrinsic to one that libNVVM does not know."""
        text = opaque(rust_cuda()).replace(
            'asm sideeffect "bar.sync 0;", "~{memory}"()', "@llvm.nvvm.barrier0()"
        )
        result = compile_modules([text])
        self.assertEqual(result.stdout, fix(compile_modules([text], how=None).stdout))
        self.assertIn(UNSIZED, result.stdout)
        self.assertRegex(
            result.findings, r"^module0 \(PTX\):[\d:]+ note: .*\n  note: .*repaired.*\n\n$"
        )

    def test_says_what_the_fallback_leaves(self):
        text = module("""
@a = external addrspace(3) global [0 x i32], align 16
@b = external addrspace(3) global [0 x i32], align 16
define void @kernel(ptr %out) {
  store i32 1, ptr addrspace(3) @a
  store i32 2, ptr addrspace(3) @b
  %word = load i32, ptr addrspace(3) @a
  store i32 %word, ptr %out
  call void @llvm.nvvm.barrier0()
  ret void
}""").replace("void (ptr)*", "ptr")
        result = compile_modules([text])
        self.assertEqual(result.stdout, compile_modules([text], how=None).stdout)
        self.assertRegex(
            result.stderr,
            r"^[^\n]*\[dynamic-alias\]\n(  .*\n)+module0: warning: libNVVM rejects the repaired program.*\n$",
        )

    def test_numba(self):
        script = tools().source / "test/support/numba_kernels.py"
        for mode in "plain", "lineinfo":
            command = [
                tools().toolchain / "numba/bin/python",
                "-Werror::Warning:numba.cuda.cudadrv.nvvm",
                script,
                "compile",
                mode,
            ]
            plain = json.loads(run(command).stdout)
            result = run(tools().host, tools().program, "exec", "--", command)
            repaired = json.loads(result.stdout)
            before, after = plain.pop("two_views"), repaired.pop("two_views")
            self.assertEqual((before["stored"], after["stored"]), (1, 2))
            self.assertEqual(".loc" in after["ptx"], mode == "lineinfo")
            self.assertNotRegex(result.stderr, r"(?m)^:")
            self.assertEqual(len(plain), 12)
            self.assertEqual(plain, repaired)


main()
