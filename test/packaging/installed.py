# REQUIRES: all
# RUN: %python %s %t
"""Installs from a clone and from its archive, removes the clone, and uses what is left."""

import os
import re
import shutil
import unittest
from pathlib import Path

from harness import llc, main, run, tools
from samples import UNSIZED, rust_cuda

CONSUMER = Path(__file__).resolve().parent / "consumer"
COMPILERS = {"CC": tools().cc, "CXX": tools().cxx}


def make_repository():
    """Of the working tree, so that the test needs no commit."""
    ignored = shutil.ignore_patterns(".*", "build", "build-*", "target", "__pycache__")
    shutil.copytree(tools().source, "origin", ignore=ignored)
    git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=test"]:
        run(git, command)
    return Path("origin").resolve().as_uri()


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.url = make_repository()
        run("git", "clone", cls.url, "clone")
        llvms = {
            f"SMEMFIX_LLVM{major}": str(folder.parent)
            for major, folder in tools().llvm_bins.items()
        }
        for command in ["install", "from clone"], ["package"]:
            run("clone/tools/dev", command, env=COMPILERS | llvms)
        shutil.unpack_archive(next(Path("clone/build").glob("*.tar.gz")), "unpacked")
        shutil.rmtree("clone")
        cls.prefixes = [Path("from clone").resolve(), next(Path("unpacked").iterdir()).resolve()]
        cls.prefix = cls.prefixes[1]

    def assert_consumer_works(self, program, **options):
        result = run(program, **options)
        self.assertIn("repaired with an unsized declaration", result.stdout)
        self.assertIn("global [0 x i8], align 16", result.stderr)

    def build_consumer(self, folder, *definitions):
        run("cmake", "-G", "Ninja", "-S", CONSUMER, "-B", folder, *definitions, env=COMPILERS)
        run("cmake", "--build", folder)
        for name in "with_shared", "with_static":
            self.assert_consumer_works(f"{folder}/{name}")

    def test_main_job(self):
        Path("in.ll").write_text(rust_cuda())
        for prefix in self.prefixes:
            program = prefix / "bin/smemfix"
            self.assertEqual(
                re.findall(r"^LLVM (\d+)", run(program, "--version").stdout, re.M),
                ["7", "21", "22"],
            )
            self.assertIn(UNSIZED, llc(run(program, "fix", "in.ll").stdout))
            self.assertIn("OVERLAP", run(program, "layout", "in.ll").stdout)
            for major in 21, 22:
                opt = [
                    tools().llvm_bins[major] / "opt",
                    f"-load-pass-plugin={prefix}/lib/smemfix/SmemFix-{major}.so",
                ]
                self.assertIn(
                    "[0 x i8], align 16", run(opt, "-passes=smemfix", "-S", "in.ll").stdout
                )
            client = [tools().nvvm_client, "-arch=compute_90", "in.ll"]
            self.assertIn(
                UNSIZED,
                run(program, "exec", "--", client, env={"LD_PRELOAD": tools().asan_runtime}).stdout,
            )
            self.assertTrue((prefix / "share/man/man1/smemfix.1").stat().st_size)

    def test_needs_nothing_of_the_toolchain(self):
        for path in [self.prefix / "bin/smemfix", *(self.prefix / "lib/smemfix").glob("*.so*")]:
            self.assertNotRegex(run("readelf", "-d", path).stdout, r"(?i)r(un)?path|NEEDED.*llvm")

    def test_shared_library(self):
        library = self.prefix / "lib/libsmemfix.so"
        self.assertIn("soname: [libsmemfix.so.0]", run("readelf", "-d", library).stdout)
        declared = set(
            re.findall(r"\b(smemfix_\w+)\(", (self.prefix / "include/smemfix.h").read_text())
        )
        self.assertEqual(
            {
                line.split()[-1]
                for line in run("nm", "-D", "--defined-only", library).stdout.splitlines()
            },
            declared,
        )

    def test_library_keeps_its_promises(self):
        """It never prints, exits or aborts, has no global state, and cannot clash with its host."""
        symbols = run("nm", self.prefix / "lib/libsmemfix.a").stdout
        self.assertEqual(
            re.findall(
                r" U (_?exit|abort|f?printf|f?puts|fwrite|getenv|__assert_fail)$", symbols, re.M
            ),
            [],
        )
        self.assertEqual(
            [
                name
                for name in re.findall(r" T (\w+)", symbols)
                if not name.startswith(("smf_", "smemfix_"))
            ],
            [],
        )
        objects = run("objdump", "-t", self.prefix / "lib/libsmemfix.a").stdout
        self.assertEqual(
            [
                line
                for line in objects.splitlines()
                if re.search(r" O \.(bss|data(?!\.rel\.ro))", line) and "_Z" not in line
            ],
            [],
        )

    def test_find_package(self):
        self.build_consumer("found", f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def test_fetch_content(self):
        self.build_consumer(
            "fetched",
            f"-DSMEMFIX_URL={self.url}",
            f"-DLLVM_DIR={tools().llvm_bin}/../lib/cmake/llvm",
        )

    def test_pkg_config(self):
        def ask(*words):
            program = tools().toolchain / "pkg-config/bin/pkg-config"
            return run(
                program,
                *words,
                "smemfix",
                env={"PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")},
            ).stdout.split()

        include = ask("--variable=llvm_includedir")
        run(
            tools().cc,
            CONSUMER / "main.c",
            "-I",
            include,
            ask("--cflags", "--libs", "--static"),
            "-o",
            "consumer",
        )
        folders = os.pathsep.join(ask("--variable=libdir") + ask("--variable=llvm_libdir"))
        self.assert_consumer_works("./consumer", env={"LD_LIBRARY_PATH": folders})


main()
