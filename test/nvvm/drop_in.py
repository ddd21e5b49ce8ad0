# RUN: %python %s %t
"""The drop-in under a plain C client."""

import shutil
import unittest
from pathlib import Path

from harness import PRELUDE, fix, main, module, run, tools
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
            self.assertRegex(
                result.stderr,
                r"^module0: note: .*repaired with an unsized declaration \[sized-extern\]\n$",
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
        self.assertIn("another input defines it", result.stderr)
        self.assertEqual(result.stdout, compile_modules(modules, how=None).stdout)
        self.assertIn("left alone", compile_modules(modules[:1], "-gen-lto").stderr)

    def test_errors_do_not_fail_the_build(self):
        text = fix(rust_cuda()).replace("[256 x i32] undef", "[20000 x i32] undef")
        self.assertRegex(
            compile_modules([text]).stderr,
            r"error: kernel 'kernel' has 80000 bytes.* on compute_120",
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
            self.assertTrue(through.stderr.endswith(plain.stderr), through.stderr)

    def test_older_intrinsics_survive(self):
        """LLVM's reader would turn this one into an intrinsic that libNVVM 13.0 does not know."""
        text = opaque(rust_cuda()).replace(
            'asm sideeffect "bar.sync 0;", "~{memory}"()', "@llvm.nvvm.barrier0()"
        )
        result = compile_modules([text + "declare void @llvm.nvvm.barrier0()\n"])
        self.assertIn(UNSIZED, result.stdout)
        self.assertIn("bar.sync", result.stdout)

    def test_falls_back_on_the_original(self):
        """The result is the real library's, and the log does not claim a repair."""
        text = opaque(rust_cuda()) + "declare void @llvm.nvvm.unheard.of()\n"
        text = text.replace("  ret void", "  call void @llvm.nvvm.unheard.of()\n  ret void")
        plain, through = (
            compile_modules([text], how=how, status=None) for how in (None, "LD_LIBRARY_PATH")
        )
        self.assertEqual((through.returncode, through.stdout), (plain.returncode, plain.stdout))
        self.assertRegex(
            through.stderr,
            r"error: .*\[sized-extern\]\nsmemfix: warning: libNVVM rejects the repaired program",
        )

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
        self.assertIn("is not NVIDIA's libNVVM", result.stderr)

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
            result.stderr, r"\[alignment\]\nsmemfix: \d+ repairs in 1 libNVVM compilation\n$"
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
