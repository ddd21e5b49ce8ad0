# RUN: %python %s %t
"""Files as people really have them give the same result as clean ones."""

import re
import unittest
from pathlib import Path

from harness import findings, fix, layout, main, run, tools
from samples import FIXED_PTX, SIZED_PTX, rust_cuda

FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "trailing NUL": lambda text: text + "\0",
    "all of them": lambda text: "\ufeff" + text.rstrip("\n").replace("\n", "\r\n") + "\0",
}
BANNER = "\nFatbin {} code:\n================\narch = sm_90\ncode version = [8,0]\nhost = linux\ncompile_size = 64bit\nptxasOptions = \n\n"


class FileForms(unittest.TestCase):
    def test_ptx_keeps_its_form(self):
        for name, form in FORMS.items():
            with self.subTest(name):
                self.assertEqual(findings(form(SIZED_PTX)), findings(SIZED_PTX))
                self.assertEqual(layout(form(SIZED_PTX)), layout(SIZED_PTX))
                self.assertEqual(fix(form(SIZED_PTX)), form(FIXED_PTX))

    def test_ir(self):
        text = "; ModuleID = 'kernels'\n" + rust_cuda()
        fixed = fix(text)
        self.assertTrue(fixed.startswith("; ModuleID = 'kernels'\ntarget"))
        for name, form in FORMS.items():
            with self.subTest(name):
                self.assertEqual(findings(form(text)), findings(text))
                self.assertEqual(
                    fix(form(text)), fixed.replace("\n", "\r\n") if "\r" in form(text) else fixed
                )
                self.assertEqual(fix(form(fixed)), form(fixed))

    def test_bitcode_with_a_trailing_nul(self):
        bitcode = run(tools().llvm_bin / "llvm-as", input=rust_cuda(), binary=True).stdout
        self.assertEqual(findings(bitcode + b"\0"), findings(bitcode))
        fixed = run(tools().program, "fix", "-", input=bitcode + b"\0", binary=True).stdout
        self.assertIn("[0 x i8], align 16", run(tools().llvm_bin / "llvm-dis", input=fixed).stdout)

    def test_cuobjdump_output(self):
        def dump(ptx):
            module = BANNER.format("elf") + BANNER.format("ptx") + ptx
            return f"\nmember lib.a:größe.o:\n{module}{module.replace('kernel', 'second')}{BANNER.format('elf')}"

        self.assertEqual(fix(dump(SIZED_PTX)), dump(FIXED_PTX))
        self.assertEqual(list(layout(dump(SIZED_PTX))), ["kernel", "second"])
        lines = dump(SIZED_PTX).splitlines()
        self.assertEqual(
            [lines[each["line"] - 1][:7] for each in findings(dump(SIZED_PTX))], [".extern"] * 2
        )

    def test_any_name(self):
        for name in "no extension", "ptx.ll", "größe/核.bc", "-dash":
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(SIZED_PTX.replace("A comment", "Größe"))
            result = run(tools().program, "check", "--", name, status=1)
            self.assertRegex(result.stderr, rf"^{re.escape(name)}:6:31: error")


main()
