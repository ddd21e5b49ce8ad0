# RUN: %python %s %t
"""Every container gives the findings of the PTX in it, and damage gives its cause."""

import json
import os
import random
import struct
import unittest
import zipfile
from pathlib import Path

from fatbins import fatbin, object_with, overrun
from harness import assemble, main, run, tools
from samples import SIZED_PTX, rust_cuda

FIRST_ENTRY = 16
UNPACKED_SIZE = FIRST_ENTRY + 56


def check(*words, status=1, **options):
    command = tools().program, "check", "--format=json"
    return json.loads(run(*command, *words, status=status, **options).stdout)


def files_of(items):
    return [each["file"] for each in items if each.get("rule") != "not-checked"]


def with_size(content, size):
    return content[:UNPACKED_SIZE] + struct.pack("<Q", size) + content[UNPACKED_SIZE + 8 :]


class Containers(unittest.TestCase):
    def assert_unusable(self, content, reason):
        Path("bad").write_bytes(content)
        Path("good.ptx").write_text(overrun())
        report = check("bad", "good.ptx", status=2)
        self.assertRegex(report["unchecked"][0]["reason"], reason)
        self.assertEqual(files_of(report["findings"])[-1], "good.ptx")

    def test_each_compression(self):
        (expected,) = check("-", input=overrun())["findings"]
        for mode, flag in {"none": 0, "speed": 0x20, "size": 0x80}.items():
            content = fatbin("k.fatbin", overrun(), mode=mode)
            self.assertEqual(content[FIRST_ENTRY + 41], flag)
            for name, options in ("k.fatbin", {}), ("-", {"input": content}):
                (found,) = check(name, **options)["findings"]
                self.assertEqual(found["message"], expected["message"])

    def test_a_finding_names_its_architectures(self):
        moved = overrun().replace("{", "{\n  .reg .b32 %r;")
        fatbin("k.fatbin", overrun(arch="sm_75"), moved, overrun("other", "sm_100"))
        report = check("k.fatbin")
        self.assertEqual(
            [(each["function"], each["arch"]) for each in report["findings"]],
            [("kernel", "sm_75,sm_90"), ("other", "sm_100")],
        )
        self.assertEqual([each["arch"] for each in report["kernels"]], ["sm_75", "sm_90", "sm_100"])

    def test_relocatable_section(self):
        content = fatbin("k.fatbin", SIZED_PTX)
        object_with("open.o", content, "__nv_relfatbin")
        self.assertEqual(check("open.o", status=0)["findings"][0]["severity"], "note")
        self.assertEqual(check("--whole-program", "open.o")["findings"][0]["severity"], "error")

        Path("user.ptx").write_text(SIZED_PTX)
        definer = SIZED_PTX.replace(".extern", ".visible").replace("dyn[16]", "dyn[1024]")
        object_with("definer.o", fatbin("d.fatbin", definer), "__nv_relfatbin")
        (found,) = check("--whole-program", "user.ptx", "definer.o", status=0)["findings"]
        self.assertIn("another input defines it", found["note"])

    def test_fatbins_among_data(self):
        content = fatbin("k.fatbin", overrun())
        object_with("data.o", b"\x50\xed\x55\xba no fatbin" + content, ".rodata")
        self.assertIn("keeps 1 fatbin among", check("data.o", status=2)["unchecked"][0]["reason"])
        self.assertEqual(len(check("--scan-data", "data.o")["findings"]), 1)
        # The search goes a MiB at a time.
        for offset in 64, *range((9 << 20) - 4, (9 << 20) + 1):
            Path("k.dll").write_bytes(b"MZ\x90".ljust(offset, b"\0") + content)
            self.assertEqual(len(check("k.dll")["findings"]), 1)

    def test_wheel(self):
        assemble(overrun(), output="k.cubin")
        with zipfile.ZipFile("k.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
            wheel.writestr("k/__init__.py", "")
            wheel.writestr("k/weights.bin", bytes(1 << 20))
            wheel.writestr("../größe.so", object_with("k.o", fatbin("k.fatbin", overrun("a"))))
            wheel.writestr("k/b.ptx", overrun("b"), zipfile.ZIP_STORED)
            wheel.write("k.cubin")
        Path("scratch").mkdir()
        report = check("k.whl", env={"TMPDIR": "scratch"})
        self.assertEqual(
            files_of(report["findings"]), ["k.whl(../größe.so)(1.sm_90.ptx)", "k.whl(k/b.ptx)"]
        )
        self.assertEqual(files_of(report["unchecked"]), ["k.whl(k.cubin)"])
        self.assertEqual(os.listdir("scratch"), [])

    def test_folder(self):
        for folder in "tree/deep", "tree/.git", "elsewhere", "empty":
            Path(folder).mkdir(parents=True)
        Path("tree/z.ptx").write_text(overrun("z"))
        Path("tree/a.ll").write_text(rust_cuda())
        Path("tree/notes.txt").write_text(overrun("unseen"))
        Path("tree/.git/k.ptx").write_text(overrun("unseen"))
        object_with("tree/host.o", b"no CUDA", ".rodata")
        object_with("tree/deep/libk.so.1", fatbin("k.fatbin", overrun("k")))
        os.mkfifo("tree/pipe.ptx")
        for name, target in {
            "libk.so": "deep/libk.so.1",
            "loop": ".",
            "dangling": "nowhere",
            "out": "../elsewhere",
        }.items():
            Path("tree", name).symlink_to(target)
        report = check("tree", "empty")
        self.assertEqual(
            files_of(report["findings"]),
            ["tree/a.ll", "tree/deep/libk.so.1(1.sm_90.ptx)", "tree/z.ptx"],
        )
        self.assertEqual(files_of(report["unchecked"]), ["tree/out", "empty"])

    def test_order_does_not_depend_on_the_cores(self):
        Path("many").mkdir()
        generator = random.Random(1)
        for index in range(24):
            padding = "// slow\n" * generator.choice([0, 100_000])
            Path(f"many/{index:02}.ptx").write_text(padding + overrun(f"k{index}"))
        one, several = (check(f"--jobs={jobs}", "many") for jobs in (1, 7))
        self.assertEqual((one, len(one["findings"])), (several, 24))

    def test_damage(self):
        content = fatbin("k.fatbin", overrun())
        self.assert_unusable(content[:-8], "fatbin 1 is damaged: it is cut short")
        self.assert_unusable(content + b"junk" * 8, "fatbin 2 is damaged")
        self.assert_unusable(content[:-40] + b"\xff" * 40, "compressed code is damaged")
        self.assert_unusable(with_size(content, 10), "compressed code is damaged")
        whole = object_with("k.o", content)
        self.assert_unusable(whole[: len(whole) // 2], "ELF file is damaged")
        run("ar", "rc", "libk.a", "k.o")
        self.assert_unusable(Path("libk.a").read_bytes()[:-100], "is damaged")
        with zipfile.ZipFile("cut.whl", "w") as wheel:
            wheel.writestr("k.so", whole)
        zipped = Path("cut.whl").read_bytes()
        self.assert_unusable(zipped[:-30], "zip file is damaged")
        self.assert_unusable(zipped.replace(b"fatbin", b"FATBIN"), "cannot unpack it: .*corrupted")

    def test_what_is_unpacked_is_bounded(self):
        content = fatbin("k.fatbin", overrun())
        self.assert_unusable(with_size(content, 1 << 40), "larger than the limit of 1 GiB")
        self.assert_unusable(with_size(content, 1 << 29), "would unpack to more than the limit")
        Path("bad").write_bytes(with_size(content, 100 << 20) * 50)
        self.assertEqual(len(check("bad", status=2)["unchecked"]), 3)


main()
