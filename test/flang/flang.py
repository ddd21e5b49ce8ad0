# REQUIRES: all
# RUN: %python %s %t
"""Real flang 22 with the plugin."""

import re
import unittest
from pathlib import Path

import managed_model
from harness import assemble, findings, fix, llc, main, run, static_bytes, tools

INPUTS = Path(__file__).resolve().parent / "Inputs"
BIN = tools().toolchain / "flang" / "bin"
PLUGIN = f"-fpass-plugin={tools().plugin}"

# fir-opt's lowering to LLVM takes only ordinary functions, and no NVVM operations.
PLAIN_FORMS = [
    (r"fir\.global external", "fir.global"),
    (r"gpu\.func (.*?) kernel\b.*\{$", r"func.func \1 attributes {entry} {"),
    (r"gpu\.return", "return"),
    (r"nvvm\.(read\S+) : i32", r'llvm.call_intrinsic "llvm.nvvm.\1"() : () -> i32'),
    (r"nvvm\.barrier0", 'llvm.inline_asm has_side_effects "bar.sync 0;", "~{memory}" : () -> ()'),
]


def fir_opt(text, *passes):
    return run(
        BIN / "fir-opt", "--verify-each=false", [f"--{each}" for each in passes], input=text
    ).stdout


def device_part(text):
    return re.search(r"^  gpu\.module [^\n]*\n(.*?)^  }$", text, re.M | re.S)


def device_mlir(source):
    """flang has no driver for CUDA Fortran's device code, so its passes are run one by one."""
    fir = run(BIN / "flang", "-fc1", "-emit-fir", source, "-o", "-").stdout
    fir = fir_opt(
        fir,
        "cuf-predefined-var-to-gpu",
        "cuf-transform-device-func",
        "cuf-device-global",
        "cuf-convert",
        "cuf-compute-shared-memory",
    )
    text = f"{fir.splitlines()[0]}\n{device_part(fir)[0]}\n}}"
    for pattern, plain in PLAIN_FORMS:
        text = re.sub(pattern, plain, text, flags=re.M)
    text = fir_opt(
        text,
        "canonicalize",
        "cfg-conversion",
        "cg-rewrite",
        "cuf-gpu-convert-to-llvm",
        "mlir-print-op-generic",
    )
    text = text.replace("builtin.unrealized_conversion_cast", "fir.convert")
    text = fir_opt(
        text, "mlir-very-unsafe-disable-verifier-on-parsing", "fir-to-llvm-ir", "canonicalize"
    )
    return (
        "module {\n"
        + re.sub(r"llvm\.func (?=.*\{entry\})", "llvm.func ptx_kernelcc ", device_part(text)[1])
        + "}"
    )


def flang(*words, **options):
    return run(tools().host, BIN / "flang", *words, **options)


class Flang(unittest.TestCase):
    def test_cuda_fortran(self):
        Path("device.mlir").write_text(device_mlir(INPUTS / "kernels.cuf"))
        for level in "-O0", "-O2":
            command = [
                "-fc1",
                "-triple",
                "nvptx64-nvidia-cuda",
                "-target-cpu",
                "sm_90",
                level,
                "-emit-llvm",
                "device.mlir",
                "-o",
                "-",
            ]
            plain, repaired = flang(command).stdout, flang(command, PLUGIN)
            self.assertRegex(plain, r"__tile = .*zeroinitializer")
            self.assertRegex(repaired.stdout, r"__tile = .*undef")
            self.assertEqual(
                re.findall(
                    r"alignment 8, but its offset in '(\S+)'.*(?:\n.*){1,6}steps of 4",
                    repaired.stderr,
                ),
                ["kernels::narrow_first__shared_mem__"],
            )
            self.assertEqual(
                [
                    (each["rule"], each["function"])
                    for each in findings(plain)
                    if each["severity"] != "note"
                ],
                [("misaligned-offset", "kernels::narrow_first")],
            )
            self.assertEqual(
                sorted(static_bytes(assemble(llc(repaired.stdout))).values()), [0, 0, 0, 256]
            )

    def test_openmp_offload(self):
        command = [
            "-fopenmp",
            "--offload-arch=sm_90",
            "-nogpulib",
            "-O2",
            "-S",
            "-emit-llvm",
            INPUTS / "offload.f90",
            "-o",
            "-",
        ]
        for part in "--offload-device-only", "--offload-host-only":
            plain, repaired = flang(command, part).stdout, flang(command, part, PLUGIN).stdout
            self.assertEqual(repaired, plain)
            self.assertEqual((findings(plain), fix(plain)), ([], plain))
        self.assertIn("nvptx64", flang(command, "--offload-device-only").stdout)
        bad_option = flang(
            command, "--offload-device-only", PLUGIN, env={"SMEMFIX_OPTIONS": "bogus"}, status=None
        )
        self.assertIn("unknown option 'bogus'", bad_option.stderr)

    def test_host_module_twice(self):
        Path("unit.ll").write_text(managed_model.unit("a", {"_QMmEg": "definer"}))
        for _ in range(2):
            text = flang("-O0", "-S", "-emit-llvm", PLUGIN, "unit.ll", "-o", "-").stdout
            Path("unit.ll").write_text(text)
            self.assertEqual(len(re.findall(r"^define .*@__smemfix_managed_init", text, re.M)), 1)
            self.assertIn("@_QMmEg.managed.ptr = global ptr null", text)


main()
