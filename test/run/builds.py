# RUN: %python %s %t
"""Programs as each way of building makes them."""

import unittest

from harness import main, run, tools
from under_run import INPUTS, ran

PROJECT = INPUTS / "project"
NVCC = [*tools().nvcc, "-cudart", "shared"]
SOURCES = [PROJECT / "main.cu", PROJECT / "scale.cu"]


class Builds(unittest.TestCase):
    def test_cmake_and_ctest(self):
        """It has separate compilation, and asks for the static runtime by both of CMake's names."""
        script = (
            'cmake -G Ninja -S "$0" -B build && cmake --build build && ctest --test-dir build -j2'
        )
        environment = {"CUDACXX": str(tools().nvcc[0]), "CUDAHOSTCXX": tools().cxx}
        result = ran("sh", "-c", script, PROJECT, env=environment)
        self.assertIn("100% tests passed", result.stdout)
        self.assertEqual(result.closing, "smemfix: checked 2 launches of 1 kernel: no findings")

    def test_no_ptx(self):
        run(NVCC, "-gencode=arch=compute_90,code=sm_90", "-DWHOLE", SOURCES[0], "-o", "sass")
        result = ran("./sass", status=2)
        self.assertEqual(result.stdout, "cudaErrorNoKernelImageForDevice 0\n")
        self.assertRegex(result.stderr, "^./sass: error: its GPU code has no PTX.*code=compute_NN")

    def test_ptx_is_chosen_as_by_a_driver(self):
        codes = [f"-gencode=arch=compute_{n},code=compute_{n}" for n in (80, "90a", "100f")]
        per_thread = "--default-stream=per-thread"
        run(NVCC, codes, per_thread, "-DWHOLE", SOURCES[0], "-o", "several")
        for gpu, chosen in (89, "80"), (90, "90a"), (103, "100f"), (120, "80"):
            (kernel,) = ran("./several", options=[f"--arch=sm_{gpu}"]).report["kernels"]
            self.assertEqual(kernel["arch"], f"sm_{chosen}")

    def test_clang(self):
        """By steps, since clang 21 cannot drive CUDA 13's fatbinary."""
        source = "-O1", "-DWHOLE", SOURCES[0]
        run(tools().clang, *source, "-S", "-o", "clang.ptx")
        image = "--image3=kind=ptx,sm=90,file=clang.ptx"
        run(tools().cuda / "bin/fatbinary", "-64", "--create=clang.fatbin", image)
        host = "--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", "clang.fatbin"
        run(tools().clang, *host, *source, "-fPIC", "-c", "-o", "clang.o")
        run(NVCC, "--no-device-link", "clang.o", "-o", "clang")
        self.assertEqual(ran("./clang").stdout, "cudaSuccess 42\n")


main()
