# RUN: %python %s %t
"""The drop-in under a plain C client."""

import shutil
import unittest
from pathlib import Path

from cases import PRELUDE
from harness import fix, main, module, run, tools
from nvvm_client import compile_modules, environment
from samples import DECLARATION, UNSIZED, rust_cuda

SIZED = UNSIZED.replace("[]", "[16]")


def opaque(text):
    return fix(text + "@unused = external addrspace(3) global i8\n", "--keep=_Zcuda_std_dyn_shared")


class DropIn(unittest.TestCase):
    def test_repairs_and_logs(self):
        text = opaque(rust_cuda())
        self.assertIn(SIZED, compile_modules([text], how=None).stdout)
        for how in "LD_LIBRARY_PATH", "LD_PRELOAD":
            result = compile_modules([text], "--verify", how=how)
            self.assertIn(UNSIZED, result.stdout)
            self.assertEqual(result.stderr, "")
            self.assertRegex(
                result.findings,
                r"^module0: note: .* \[sized-extern\]\n.*repaired with an unsized declaration\n\n$",
            )

    def test_annotations_survive(self):
        text = opaque(
            rust_cuda().replace('!"kernel", i32 1', '!"kernel", i32 1, !"maxntidx", i32 64')
        )
        self.assertRegex(compile_modules([text]).stdout, r"(?s)\.entry kernel.*\.maxntid 64")

    def test_nothing_to_repair(self):
        libdevice = next(tools().cuda.glob("nvvm/libdevice/*.bc"))
        results = [
            compile_modules([fix(rust_cuda())], "--lazy", libdevice, how=how)
            for how in (None, "LD_LIBRARY_PATH")
        ]
        self.assertEqual(
            (results[0].stdout, results[0].stderr), (results[1].stdout, results[1].stderr)
        )

    def test_sees_all_modules(self):
        definer = module(DECLARATION.replace("external ", "") + "i128 undef, align 16")
        modules = [opaque(rust_cuda()), opaque(definer)]
        result = compile_modules(modules)
        self.assertIn("another input defines it", result.findings)
        self.assertEqual(result.stdout, compile_modules(modules, how=None).stdout)
        self.assertIn("left alone", compile_modules(modules[:1], "-gen-lto").findings)

    def test_ptx_keeps_the_extern_that_the_ir_keeps(self):
        text = opaque(rust_cuda()) + '!llvm.ident = !{!50}\n!50 = !{!"clang version 21.1.8"}\n'
        result = compile_modules([text])
        self.assertIn(SIZED, result.stdout)
        self.assertRegex(
            result.findings, r"^module0: note: .*left alone .*\n  note: clang.*\n  help: .*\n\n$"
        )

    def test_errors_do_not_fail_the_build(self):
        text = fix(rust_cuda()).replace("[256 x i32] undef", "[20000 x i32] undef")
        self.assertRegex(
            compile_modules([text]).stderr,
            r"error: kernel 'kernel' has 80000 bytes.*\n.* on compute_120",
        )

    def test_bad_modules_fail_as_before(self):
        for content in (
            PRELUDE + "@a = addrspace(3) nonsense",
            b"BC\xc0\xde" + bytes(range(60)),
            "plain words",
        ):
            plain, through = (
                compile_modules([content], how=how, status=1) for how in (None, "LD_LIBRARY_PATH")
            )
            self.assertEqual(through.stderr, plain.stderr)

    def test_older_intrinsics_survive(self):
        """LLVM's reader would turn this one into an intrinsic that libNVVM 13.0 does not know."""
        text = opaque(rust_cuda()).replace(
            'asm sideeffect "bar.sync 0;", "~{memory}"()', "@llvm.nvvm.barrier0()"
        )
        result = compile_modules([text + "declare void @llvm.nvvm.barrier0()\n"])
        self.assertIn(UNSIZED, result.stdout)
        self.assertIn("bar.sync", result.stdout)

    def test_program_that_fails_with_or_without_the_repair(self):
        """The result is the real library's, and no repair is claimed."""
        text = opaque(rust_cuda()) + "declare void @llvm.nvvm.unheard.of()\n"
        text = text.replace("  ret void", "  call void @llvm.nvvm.unheard.of()\n  ret void")
        plain, through = (
            compile_modules([text], how=how, status=None) for how in (None, "LD_LIBRARY_PATH")
        )
        self.assertEqual((through.returncode, through.stdout), (plain.returncode, plain.stdout))
        self.assertRegex(
            through.findings,
            r"error: .*\[sized-extern\]\n(  .*\n)+module0: warning: libNVVM rejects the repaired program",
        )

    def test_budget_is_judged_after_optimisation(self):
        text = module("""
@unread = internal addrspace(3) global [20000 x i32] undef, align 4
define void @kernel(i32 %i) {
  %at = getelementptr [20000 x i32], [20000 x i32] addrspace(3)* @unread, i32 0, i32 %i
  %word = load i32, i32 addrspace(3)* %at
  ret void
}""")
        result = compile_modules([text])
        self.assertNotIn(".shared", result.stdout)
        self.assertEqual(result.stderr, "")

    def test_fault_in_both_ir_and_ptx_is_told_once(self):
        text = opaque(rust_cuda().replace("i32 0, i32 %t", "i32 0, i32 256"))
        in_ir = run(tools().smemfix, "check", "-", input=text, status=1)
        self.assertEqual(
            compile_modules([text]).stderr.count("[out-of-bounds]"),
            (in_ir.stdout + in_ir.stderr).count("[out-of-bounds]"),
        )

    def test_intrinsic_with_libnvvms_own_signature(self):
        mapa = "ptr addrspace(3) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3)"
        call = f"  %peer = call {mapa} %dynamic, i32 1)\n  store ptr addrspace(3) %peer, ptr %out\n"
        text = opaque(rust_cuda()).replace("  ret void", call + "  ret void")
        result = compile_modules([text + f"declare {mapa}, i32)\n"])
        self.assertRegex(result.findings, r"^module0: note: .*\n  note: .*repaired.*\n\n$")
        self.assertIn(UNSIZED, result.stdout)
        self.assertIn("mapa.shared::cluster", result.stdout)

    def test_lazy_module(self):
        helper = opaque(rust_cuda()).replace('!"kernel", i32 1', '!"maxnreg", i32 64')
        caller = module(
            "declare void @helper(ptr)\n"
            "define void @kernel(ptr %out) {\n  call void @helper(ptr %out)\n  ret void\n}"
        ).replace("void (ptr)*", "ptr")
        as_bitcode = [tools().llvm_bins[21] / "llvm-as", "-o", "helper.bc"]
        run(as_bitcode, input=helper.replace("@kernel", "@helper"))
        result = compile_modules([caller], "--lazy", "helper.bc")
        self.assertIn(UNSIZED, result.stdout)
        self.assertNotIn("rejects", result.findings)
        self.assertEqual(result.stderr, "")

    def test_verifier_sees_the_repair(self):
        text = opaque(rust_cuda()).replace("[256 x i32] undef", "[256 x i32] zeroinitializer")
        leaky = {"ASAN_OPTIONS": "detect_leaks=0"}  # libNVVM's own verifier, when it fails
        plain = compile_modules([text], "--verify", how=None, status=1, **leaky)
        self.assertIn("initializ", plain.stderr)
        self.assertIn(UNSIZED, compile_modules([text], "--verify", **leaky).stdout)

    def test_options(self):
        text = opaque(rust_cuda())
        self.assertIn(
            UNSIZED.replace("16", "128"),
            compile_modules([text], SMEMFIX_OPTIONS="align=128").stdout,
        )
        result = compile_modules([text], SMEMFIX_OPTIONS="align=3")
        self.assertIn(SIZED, result.stdout)
        self.assertIn("nothing is repaired, because of SMEMFIX_OPTIONS", result.stderr)

    def test_never_takes_itself_for_the_real_one(self):
        Path("copy").mkdir()
        shutil.copy(tools().private / "libnvvm.so.4", "copy")
        folders = f"{tools().private}:{Path('copy').resolve()}"
        result = compile_modules(
            [opaque(rust_cuda())],
            how=None,
            LD_LIBRARY_PATH=folders,
            SMEMFIX_LIBNVVM=str(tools().private / "libnvvm.so.4"),
        )
        self.assertIn(UNSIZED, result.stdout)
        self.assertIn("is not NVIDIA's libnvvm.so.4", result.stderr)

    def test_threads(self):
        Path("a").write_text(opaque(rust_cuda()))
        Path("b").write_text(opaque(rust_cuda().replace("_Zcuda_std_dyn_shared", "second")))
        ptx = run(tools().build / "test/bin/nvvm-threads", "a", "b", env=environment()).stdout
        self.assertEqual((ptx.count(UNSIZED), ptx.count("second[];")), (3, 3))

    def test_exec(self):
        Path("in.ll").write_text(opaque(rust_cuda()))
        preload = {"LD_PRELOAD": tools().asan_runtime}
        result = run(
            tools().program,
            "exec",
            "--align=64",
            "--",
            tools().nvvm_client,
            "-arch=compute_120",
            "in.ll",
            env=preload | {"SMEMFIX_LOG": "own.log"},
        )
        self.assertIn("[alignment]", Path("own.log").read_text())
        self.assertIn(UNSIZED.replace("16", "64"), result.stdout)
        self.assertRegex(
            result.stderr, r"\nsmemfix: checked 1 kernel from libNVVM: .*; \d+ repairs\n$"
        )
        self.assertIn(
            "compiled nothing",
            run(tools().program, "exec", "sh", "-c", "exit 7", status=7, env=preload).stderr,
        )
        self.assertIn(
            "cannot run 'no-such-program'",
            run(tools().program, "exec", "--", "no-such-program", status=127).stderr,
        )


main()
