# REQUIRES: all
# RUN: %python %s %t
"""The stand-ins have the numbers, layouts, names and exports of NVIDIA's libraries."""

import re
import sys
import unittest

from harness import main, run, tools
from under_run import INPUTS, ran

OURS = tools().private / "cuda"
TOOLKITS = {12: next(tools().toolchain.glob("cudart12/targets/*")), 13: tools().cuda_include.parent}

# Prints each error's name, and its description if the stand-ins may return it.
ERRORS = """
import ctypes, sys
runtime = ctypes.CDLL(sys.argv[1])
runtime.cudaGetErrorName.restype = runtime.cudaGetErrorString.restype = ctypes.c_char_p
for code in range(1000):
    print(code, runtime.cudaGetErrorName(code), str(code) in sys.argv and runtime.cudaGetErrorString(code))
"""

# Prints the name of the function that the driver gives for each name and version.
LOOKUPS = """
import ctypes, sys
driver, found = ctypes.CDLL("libcuda.so"), ctypes.c_void_p()
for name, version, wanted in map(str.split, sys.stdin):
    driver.cuGetProcAddress_v2(name.encode(), ctypes.byref(found), int(version), ctypes.c_uint64(0), None)
    if found.value != ctypes.cast(getattr(driver, wanted), ctypes.c_void_p).value:
        print(name, version, "is not", wanted)
"""


def library(major, name):
    return next(TOOLKITS[major].glob(f"lib*/**/{name}"))


def functions(path):
    return set(re.findall(r" [TW] (\S+)", run("nm", "-D", "--defined-only", path).stdout))


class Abi(unittest.TestCase):
    def test_structs_and_numbers(self):
        for major, toolkit in TOOLKITS.items():
            runtime = library(major, f"libcudart.so.{major}")
            headers = "-isystem", toolkit / "include", "-isystem", tools().cuda_include
            run(tools().cc, INPUTS / "abi.c", *headers, "-I", tools().source / "tools", runtime)
            self.assertEqual(
                ran("./a.out", options=["--arch=sm_103"], status=2).stdout,
                f"CUDA {major}: smemfix sm_103, 270 GiB, ends with 0 before 255\n",
            )

    def test_every_function_is_exported(self):
        pairs = [(library(n, f"libcudart.so.{n}"), f"libcudart.so.{n}") for n in TOOLKITS]
        for theirs, ours in *pairs, (library(13, "libcuda.so"), "libcuda.so.1"):
            self.assertGreater(len(functions(theirs)), 400)
            self.assertEqual(functions(theirs) - functions(OURS / ours), set())

    def test_names_of_errors(self):
        header = (tools().source / "tools/cuda/abi.h").read_text()
        codes = re.findall(r"= (\d+)", re.search(r"enum status {(.*?)}", header, re.S)[1])
        script = sys.executable, "-S", "-c", ERRORS
        theirs = run(*script, library(13, "libcudart.so.13"), codes).stdout
        self.assertEqual(ran(*script, "libcudart.so.13", codes, status=2).stdout, theirs)

    def test_lookup_gives_what_the_header_means(self):
        """A name at its newest version is the form that cuda.h defines it as."""
        header = (tools().cuda_include / "cuda.h").read_text().split("CUDA_VERSION 1", 1)[0]
        forms = dict(re.findall(r"#define (cu\w+) +(?:__CUDA_API_PT\w+\()?(\1_v\d)", header))
        typedefs = (tools().cuda_include / "cudaTypedefs.h").read_text()
        known = functions(library(13, "libcuda.so"))
        questions = ["cuCtxGetDevice 2000 cuCtxGetDevice", "cuCtxCreate 3020 cuCtxCreate_v2"]
        for name, form in forms.items():
            versions = [int(n) for n in re.findall(rf"PFN_{name}_v(\d+)", typedefs)]
            if versions and form in known:
                questions.append(f"{name} {max(versions)} {form}")
        self.assertGreater(len(questions), 60)
        result = ran(sys.executable, "-S", "-c", LOOKUPS, input="\n".join(questions), status=2)
        self.assertEqual((result.stdout, len(result.stderr.splitlines())), ("", 1), result.stderr)


main()
