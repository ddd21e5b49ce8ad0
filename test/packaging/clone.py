# REQUIRES: all
# RUN: %python %s %t
"""What a new user does with the repository: tools/dev run, install, package and wheel, and pip.

The builds share the compiler cache that tools/dev filled for the tests, so they do little but link.
The clones are deleted before anything installed is used. The toolchain cannot be, while other tests
run, so it is hidden in a mount namespace, and no installed file may name it or need its libraries.
"""

import os
import re
import shutil
import tempfile
import unittest
import zipfile
from pathlib import Path

from harness import llc, main, run, tools
from pytest_suites import SUITES, caches, packages_of
from repository import make_repository
from samples import SIZED_PTX, UNSIZED, rust_cuda

INPUTS = Path(__file__).resolve().parent / "Inputs"
EXAMPLE = tools().source / "examples/rust-cuda.ll"
# What every Linux with glibc and a C++ runtime has.
SYSTEM = r"(ld-linux[\w-]*|lib(c|m|dl|rt|pthread|z|gcc_s|stdc\+\+))\.so\.\d"


def build_environment(temporary):
    cache = f"{tools().toolchain}/caches/bin/ccache;cache_dir={tools().source}/build/ccache"
    launcher = (
        f"{cache};depend_mode=true;ignore_options=-Werror;sloppiness=locale;base_dir={temporary}"
    )
    return {
        "CC": tools().cc,
        "CXX": tools().cxx,
        "CMAKE_C_COMPILER_LAUNCHER": launcher,
        "CMAKE_CXX_COMPILER_LAUNCHER": launcher,
        "SMEMFIX_TOOLCHAIN": str(tools().toolchain),
        "TMPDIR": str(temporary),
        **{f"SMEMFIX_LLVM{major}": str(bin.parent) for major, bin in tools().llvm_bins.items()},
    }


def pip_install(venv, *what, env=None):
    """numba comes with the interpreter, as a user's own would."""
    python = tools().toolchain / "numba/bin/python"
    run(python, "-m", "venv", "--without-pip", "--system-site-packages", venv)
    offline = "--no-index", "--no-cache-dir", f"--find-links={tools().toolchain}/wheel/downloads"
    run(venv / "bin/python", "-m", "pip", "install", *offline, *what, env=env)
    return venv


def without(folders):
    """A command that runs the next with those folders empty, and with no variable that names one."""
    script = (
        'while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'
    )
    return [
        "env",
        "-i",
        "PATH=/usr/bin:/bin",
        "unshare",
        "-rm",
        "sh",
        "-c",
        script,
        "sh",
        *folders,
        "--",
    ]


class Clone(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.outside = outside = Path(tempfile.mkdtemp()).resolve()
        cls.addClassCleanup(shutil.rmtree, outside)
        cls.typed = outside / "typed.ll"
        cls.typed.write_text(rust_cuda())
        work = outside / "work"
        work.mkdir()
        environment = build_environment(work)
        url = make_repository(work / "origin")
        run("git", "clone", url, work / "clone")
        dev = work / "clone/tools/dev"

        Path("in.ptx").write_text(SIZED_PTX)
        bare = environment | {"SMEMFIX_TOOLCHAIN": str(work / "toolchain")}
        cls.on_ptx = run(dev, "run", "fix", "in.ptx", env=bare).stdout
        cls.fetched_for_ptx = list(work.glob("toolchain/*")) + list(work.glob("clone/**/engine-*"))
        cls.on_ir = run(dev, "run", "fix", EXAMPLE, env=environment).stdout
        cls.engines_for_ir = [path.name for path in work.glob("clone/build/lib/smemfix/engine-*")]

        cls.wheel = Path(run(dev, "wheel", env=environment).stdout.strip())
        cls.venvs = [
            pip_install(outside / "from wheel", cls.wheel),
            pip_install(outside / "from-git", f"git+{url}", env=environment),
        ]
        run(dev, "install", outside / "from clone", env=environment)
        run(dev, "package", env=environment)
        (outside / "unpacked").mkdir()
        run("tar", "-xf", *work.glob("clone/build/*.tar.gz"), "-C", outside / "unpacked")
        cls.prefixes = [*cls.venvs, outside / "from clone", *(outside / "unpacked").iterdir()]
        shutil.rmtree(work)

    def test_run_takes_only_what_its_job_needs(self):
        self.assertIn(".b8 dyn[];", self.on_ptx)
        self.assertEqual(self.fetched_for_ptx, [])
        self.assertIn(UNSIZED, llc(self.on_ir))
        self.assertEqual(self.engines_for_ir, ["engine-21.so"])

    def test_wheel_is_for_any_python(self):
        self.assertRegex(self.wheel.name, r"^smemfix-[\d.]+-py3-none-manylinux_2_\d+_\w+\.whl$")

    def test_has_all_that_the_build_has(self):
        def names(folder):
            paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
            return {path.relative_to(folder) for path in paths}

        for prefix in self.venvs:
            self.assertEqual(names(prefix / "lib/smemfix"), names(tools().private))
            self.assertTrue(any(prefix.glob("lib/python3*/site-packages/smemfix/py.typed")))

    def test_needs_nothing_of_the_toolchain(self):
        gone = [os.fsencode(path) for path in (tools().toolchain, tools().source)]
        for prefix in self.prefixes:
            # installed.py judges the copy of LLVM, through the library that needs it.
            own = set(prefix.glob("lib/smemfix/**/*")) - set(prefix.glob("lib/smemfix/llvm/**/*"))
            for path in prefix / "bin/smemfix", *own, *prefix.glob("lib/python*/**/smemfix/*.py"):
                content = path.read_bytes() if path.is_file() else b""
                self.assertFalse(any(name in content for name in gone), path)
                if content.startswith(b"\x7fELF"):
                    entries = run("readelf", "-d", path).stdout
                    self.assertNotRegex(entries, r"PATH\).*[\[:]/", path)
                    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", entries):
                        if not any(prefix.glob(f"lib/smemfix/*/{library}")):
                            self.assertRegex(library, SYSTEM, path)

    def test_the_library_outlives_the_toolchain_after_a_first_run(self):
        for prefix in set(self.prefixes) - set(self.venvs):
            texts = [path.read_text() for path in prefix.glob("lib/cmake/smemfix/*")]
            texts.append((prefix / "lib/pkgconfig/smemfix.pc").read_text())
            texts.append(run("ldd", prefix / "lib/libsmemfix.so").stdout)
            self.assertNotIn(str(tools().toolchain), "".join(texts))
            self.assertIn(f"{prefix}/lib/smemfix/llvm/", texts[-1])

    def test_carries_the_notices_of_what_it_links(self):
        linked = {"llvmdev", "elfutils", "json-c", "zstd", "lz4-c", "zlib", "miniz"}
        for prefix in self.prefixes:
            folder = prefix / "share/doc/smemfix/licenses"
            notices = (each.relative_to(folder) for each in folder.rglob("*") if each.is_file())
            packages = {re.sub(r"(-static)?-\d.*", "", each.parts[0]) for each in notices}
            carried = set() if prefix in self.venvs else {"libllvm21", "libxml2", "libiconv"}
            self.assertLessEqual(linked | carried, packages, prefix)
            self.assertNotIn("MISSING", packages)
            self.assertIn("[libelf.so.1]", run("readelf", "-d", prefix / "bin/smemfix").stdout)

    def test_works_with_the_toolchain_gone(self):
        """Of the toolchain and the checkout only numba's Python is left, as the user's own."""
        if run(without([]), "true", status=None).returncode:
            self.skipTest("this machine allows no mount namespace")
        python = tools().toolchain / "numba"
        folders = *tools().toolchain.iterdir(), *tools().source.iterdir()
        hidden = [each for each in folders if each.is_dir() and not python.is_relative_to(each)]

        def alone(*words, **options):
            return run(without(hidden), *words, cwd=self.outside, **options)

        self.assertEqual(alone("find", hidden, "-mindepth", "1").stdout, "")
        shutil.copy(INPUTS / "user.py", self.outside)
        with zipfile.ZipFile(self.outside / "k.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
            wheel.writestr("k.ptx", SIZED_PTX)
        for prefix in self.prefixes:
            program = prefix / "bin/smemfix"
            for major in tools().llvm_bins:
                repaired = alone(program, "fix", f"--llvm={major}", self.typed).stdout
                self.assertIn("[0 x i8], align 16", repaired)
            self.assertIn("OVERLAP", alone(program, "layout", self.typed).stdout)
            self.assertIn("[sized-extern]", alone(program, "check", "k.whl", status=1).stderr)
        for prefix in self.venvs:
            script = [prefix / "bin/python", "user.py"]
            result = alone(prefix / "bin/smemfix", "exec", "--", script, "views")
            self.assertEqual(result.stdout, "1 dynamic symbol\n")
            self.assertIn("[race]", alone(script, "race", status=1).stderr)

    def test_tool_and_plugins(self):
        for prefix in self.prefixes:
            program = prefix / "bin/smemfix"
            version = run(program, "--version").stdout
            self.assertEqual(re.findall(r"^LLVM (\d+)", version, re.M), ["7", "21", "22"])
            self.assertIn(UNSIZED, llc(run(program, "fix", EXAMPLE).stdout))
            self.assertIn("OVERLAP", run(program, "layout", EXAMPLE).stdout)
            for major in 21, 22:
                plugin = f"-load-pass-plugin={prefix}/lib/smemfix/SmemFix-{major}.so"
                opt = tools().llvm_bins[major] / "opt"
                repaired = run(opt, plugin, "-passes=smemfix", "-S", EXAMPLE).stdout
                self.assertIn("[0 x i8], align 16", repaired)
            self.assertTrue((prefix / "share/man/man1/smemfix.1").stat().st_size)

    def test_exec_over_libnvvm(self):
        client = [tools().nvvm_client, "-arch=compute_90", self.typed]
        for prefix in self.prefixes:
            self.assertIn(UNSIZED, run(prefix / "bin/smemfix", "exec", "--", client).stdout)

    def test_exec_over_nvcc(self):
        for prefix in self.prefixes:
            compile = [
                *tools().nvcc,
                "-arch=sm_90",
                "-fatbin",
                INPUTS / "overrun.cu",
                "-o",
                "k.fatbin",
            ]
            for command in ["exec", "--error-exitcode=1", "--", *compile], ["check", "k.fatbin"]:
                result = run(prefix / "bin/smemfix", command, status=1)
                self.assertIn("[out-of-bounds]", result.stderr)

    def test_exec_over_numba(self):
        for prefix in self.venvs:
            script = [prefix / "bin/python", INPUTS / "user.py", "views"]
            result = run(prefix / "bin/smemfix", "exec", "--", script)
            self.assertEqual(result.stdout, "1 dynamic symbol\n")
            self.assertIn("[dynamic-alias]", result.stderr)

    def test_pytest_over_numba_and_triton(self):
        python = [self.venvs[0] / "bin/python", "-m"]
        self.assertIn("smemfix ", run(python, "smemfix", "--version").stdout)
        folders = os.pathsep.join(map(packages_of, ["pytest", "jit"]))
        for suite, fault, path in [
            ("numba_suite.py", "lost_count", packages_of("pytest")),
            ("triton_suite.py", "pending", folders),
        ]:
            shutil.copy(SUITES / suite, ".")
            chosen = f"(test_right and not gluon) or {fault}"
            environment = caches() | {"PYTHONPATH": path}
            result = run(
                python, "pytest", "--smemfix", suite, "-k", chosen, env=environment, status=1
            )
            self.assertRegex(
                result.stdout, rf"(?s){suite}:\d+:\d+: error: data race.*1 failed, 1 passed"
            )

    def test_race_from_python(self):
        for prefix in self.venvs:
            result = run(prefix / "bin/python", INPUTS / "user.py", "race", status=1)
            self.assertRegex(result.stderr, r"AssertionError: .*user.py:\d+:\d+: error: .*\[race\]")


main()
