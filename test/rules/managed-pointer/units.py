# RUN: %python %s %t
"""Links and runs host units, with a runtime that, like CUDA's, fills pointers in only once."""

import itertools
import re
import unittest
from pathlib import Path

from harness import findings, fix, main, run, tools
from managed_model import unit

RUNTIME = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static struct { void **pointer; const char *name; } slots[8];
static int count, is_loaded;
void *_FortranACUFRegisterModule(void *image) { return &count; }
void _FortranACUFRegisterManagedVariable(void *image, void **pointer, const char *name, long size) {
    for (int i = 0; i < count; i++)
        if (!strcmp(slots[i].name, name)) return;
    slots[count].pointer = pointer;
    slots[count++].name = name;
}
void _FortranACUFInitModule(void *image) {
    for (int i = 0; i < count && !is_loaded && image == &count; i++) *slots[i].pointer = malloc(16);
    is_loaded = 1;
}
void *first_0(void), *second_0(void), *second_1(void);
int main(void) { return !(first_0() && first_0() == second_0() && second_1()); }
"""
G, H, SAVED = "_QMmEg", "_QMnEh", "_QMmFsubEsaved"


def works(units):
    for index, text in enumerate(units):
        run(
            tools().llvm_bin / "llc",
            "-filetype=obj",
            "-relocation-model=pic",
            "-o",
            f"{index}.o",
            input=text,
        )
    run(tools().cc, "0.o", "1.o", "-x", "c", "-", input=RUNTIME)
    return run("./a.out", status=None).returncode == 0


def calls(text):
    return re.findall(r"call void @_FortranACUF(\w+)", text)


class ManagedPointer(unittest.TestCase):
    def test_programs(self):
        kinds = [("definer", "user", ".managed.ptr"), ("common", "optimised user", "XmanagedXptr")]
        for (definer, user, suffix), order in itertools.product(kinds, [1, -1]):
            with self.subTest(suffix=suffix, order=order):
                units = [
                    unit("first", {G: definer}, suffix),
                    unit("second", {G: user, H: definer}, suffix),
                ][::order]
                self.assertFalse(works(units))
                self.assertTrue(works([fix(each) for each in units]))

    def test_a_user_neither_registers_nor_initialises(self):
        text = unit("only", {G: "user"})
        self.assertEqual([each["severity"] for each in findings(text)], ["error"])
        self.assertEqual(calls(fix(text)), [])
        self.assertRegex(fix(text), rf"@{G}.managed.ptr = external global")

    def test_a_user_still_initialises_its_own(self):
        fixed = fix(unit("both", {G: "user", SAVED: "local"}))
        self.assertEqual(calls(fixed), ["RegisterManagedVariable", "InitModule"])
        self.assertIn(f"@{SAVED}.managed.ptr = internal global", fixed)

    def test_left_alone(self):
        definer = unit("a", {G: "definer"})
        for text in [
            unit("a", {SAVED: "local"}),
            unit("a", {SAVED: "optimised user"}),
            fix(definer),
            definer.replace("__nv_managed_data__", ".data"),
            definer.replace(".managed.ptr", ".pointer"),
        ]:
            self.assertEqual((fix(text), findings(text)), (text, []))
        self.assertEqual(fix(definer, "--keep=m::g"), definer)

    def test_mixed_program(self):
        definer, user = unit("a", {G: "definer"}), unit("b", {G: "user"})
        for texts, mixed in (
            ((fix(definer), user), 1),
            ((definer, fix(user)), 1),
            ((fix(definer), fix(user)), 0),
        ):
            for name, text in zip("ab", texts, strict=True):
                Path(name).write_text(text)
            result = run(tools().smemfix, "check", "a", "b", status=mixed)
            self.assertEqual(
                result.stderr.count("error: repaired and unrepaired units are mixed"), mixed
            )


main()
