# RUN: %python %s %t
"""Behind the drop-in, a client gets the libNVVM that it gets without it.

Each place holds a stand-in whose nvvmVersion says which one it is. The judge is the client itself:
the dynamic loader, or cuda.pathfinder.
"""

import shutil
import unittest
from pathlib import Path

from harness import main, run, tools
from nvvm_client import environment

STAND_IN = "int nvvmCreateProgram(void) { return 0; } int nvvmVersion(int *a, int *b) { *a = *b = ID; return 0; }"
ASK = "int nvvmVersion(int *, int *); int ask(void) { int id; nvvmVersion(&id, &id); return id; }"
EMPTY_LOADER = """
#include <string.h>
int openat(int, const char *, int, ...), faccessat(int, const char *, int, int);
enum { AT_FDCWD = -100 };
int open(const char *path, int flags, int mode) {
    return openat(AT_FDCWD, strstr(path, "ld.so.cache") ? "" : path, flags, mode);
}
int access(const char *path, int mode) {
    return faccessat(AT_FDCWD, strstr(path, "libnvvm") ? "" : path, mode, 0);
}
"""
PYTHON = tools().toolchain / "numba/bin/python"
PACKAGES = "lib/python3.12/site-packages"
# Python's leaks are its own.
PLAIN = {"ASAN_OPTIONS": "detect_leaks=0"}
NO_HINTS = PLAIN | dict.fromkeys(["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "LD_LIBRARY_PATH"], "")

# Prints the stand-in's number, or for a real library its file.
REPORT = """
a = ctypes.c_int()
library.nvvmVersion(ctypes.byref(a), ctypes.byref(a))
real = {line.split()[-1] for line in open("/proc/self/maps") if "libnvvm" in line and "/smemfix/" not in line}
print(a.value if a.value >= 100 else real)
"""
BY_NAME = 'import ctypes; library = ctypes.CDLL("libnvvm.so.4")' + REPORT
BY_PATHFINDER = (
    "import ctypes, cuda.pathfinder as p; library = ctypes.CDLL(p.load_nvidia_dynamic_lib('nvvm').abs_path)"
    + REPORT
)


def compile_c(source, output, *options):
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    run(tools().cc, "-shared", "-fPIC", "-xc", "-", "-xnone", *options, "-o", output, input=source)
    return Path(output).resolve()


def place(folder, number):
    options = f"-DID={number}", "-Wl,-soname,libnvvm.so.4"
    return compile_c(STAND_IN, f"{folder}/libnvvm.so.4", *options)


def root(name):
    return str(Path(name).resolve())


class Search(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        run(PYTHON, "-m", "venv", "--without-pip", "a [venv]")
        cls.packages = Path("a [venv]", PACKAGES)
        (cls.packages / "cuda").mkdir()
        pathfinder = tools().toolchain / "numba" / PACKAGES / "cuda/pathfinder"
        (cls.packages / "cuda/pathfinder").symlink_to(pathfinder)
        place("conda/nvvm/lib64", 103)
        place("listed", 104)
        place("path/nvvm/lib64", 105)
        place("home/nvvm/lib64", 106)
        cls.hints = {
            "CONDA_PREFIX": root("conda"),
            "LD_LIBRARY_PATH": root("listed"),
            "CUDA_PATH": root("path"),
            "CUDA_HOME": root("home"),
        }

    def answer(self, script, command=("a [venv]/bin/python", "-c"), **variables):
        """The same with the drop-in as without."""
        variables = NO_HINTS | variables
        plain = run(*command, script, env=variables).stdout
        active = environment("LD_PRELOAD", **variables)
        self.assertEqual(run(*command, script, env=active).stdout, plain, variables)
        return plain.strip()

    def add_wheel(self, folder, number):
        library = place(self.packages / "nvidia" / folder, number)
        self.addCleanup(shutil.rmtree, library.parent)

    def test_pathfinder(self):
        hints = dict(self.hints)
        self.assertEqual(self.answer(BY_PATHFINDER, **hints), "103")
        del hints["CONDA_PREFIX"]
        self.assertEqual(self.answer(BY_PATHFINDER, **hints), "104")
        del hints["LD_LIBRARY_PATH"]
        self.assertRegex(self.answer(BY_PATHFINDER, **hints), "105|libnvvm")  # if ldconfig has one
        self.add_wheel("cuda_nvcc/nvvm/lib64", 102)
        self.assertEqual(self.answer(BY_PATHFINDER, **self.hints), "102")
        self.add_wheel("cu13/lib", 101)
        self.assertEqual(self.answer(BY_PATHFINDER, **self.hints), "101")

    def test_wheels_that_python_does_not_see(self):
        place("extra/nvidia/cu13/lib", 107)
        place(f"other/{PACKAGES}/nvidia/cu13/lib", 108)
        place(f".local/{PACKAGES}/nvidia/cu13/lib", 109)
        others = {"PYTHONPATH": root("extra"), "VIRTUAL_ENV": root("other"), "HOME": root(".")}
        self.assertEqual(self.answer(BY_PATHFINDER, **self.hints, **others), "103")

    def test_script_that_names_its_interpreter(self):
        self.add_wheel("cu13/lib", 101)
        Path("venv").symlink_to("a [venv]")
        Path("script").write_text(f"#!{Path.cwd()}/venv/bin/python\n{BY_PATHFINDER}")
        Path("script").chmod(0o755)
        self.assertEqual(self.answer("", command=["./script"], **self.hints), "101")

    def test_python_without_pathfinder(self):
        self.add_wheel("cu13/lib", 101)
        self.assertEqual(self.answer(BY_NAME, **self.hints), "104")

    def test_where_the_loader_finds_none(self):
        """The client alone would fail. The machine's own libNVVM is hidden from the drop-in."""
        active = environment("LD_PRELOAD", **NO_HINTS)
        active["LD_PRELOAD"] += f" {compile_c(EMPTY_LOADER, 'hide.so')}"

        def found(**hints):
            return run("a [venv]/bin/python", "-c", BY_NAME, env=active | hints).stdout.strip()

        self.assertEqual(found(CUDA_HOME=root("home")), "106")
        self.assertEqual(found(CUDA_HOME=root("home"), CUDA_PATH=root("path")), "105")
        self.add_wheel("cu13/lib", 101)
        self.assertEqual(found(CUDA_HOME=root("home")), "101")

    def test_run_path_of_a_library_that_links_it(self):
        """As rustc loads its back end."""
        private = place("private", 110)
        compile_c(ASK, "backend.so", private, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private")
        script = "import ctypes; print(ctypes.CDLL('./backend.so').ask())"
        self.assertEqual(self.answer(script, CUDA_HOME=root("home")), "110")
        self.assertEqual(self.answer(script, **self.hints), "104")

    def test_loaded_already(self):
        script = f"import ctypes; ctypes.CDLL('{root('home')}/nvvm/lib64/libnvvm.so.4')\n"
        self.assertEqual(self.answer(script + BY_PATHFINDER, **self.hints), "106")

    def test_chosen(self):
        self.add_wheel("cu13/lib", 101)
        for chosen, number in [
            ("home/nvvm/lib64/libnvvm.so.4", "106"),
            ("listed", "104"),
            ("path", "105"),
            ("a [venv]", "101"),
        ]:
            active = environment("LD_PRELOAD", **self.hints, **PLAIN, SMEMFIX_LIBNVVM=root(chosen))
            self.assertEqual(run(PYTHON, "-c", BY_NAME, env=active).stdout.strip(), number)


main()
