"""One suite for each LLVM. test/support/harness.py knows where the tools are."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import lit.formats

# lit defines these before it runs this file.
config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

tests = Path(__file__).resolve().parent / "test"
sys.path.insert(0, str(tests / "support"))
import harness  # noqa: E402

support = tests / "support"
tools = harness.Tools(config.site_file)
everything = lit_config.params.get("extent") == "all"

config.name = f"llvm{tools.llvm}"
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = str(tests)
config.test_exec_root = str(Path(config.site_file).parent)
config.suffixes = [".ll", ".ptx", ".cu", ".cuf", ".f90", ".py", ".test"]
config.excludes = ["Inputs", "support", "bench", "pack.py", "fuzz.py"]

# What does not apply is no part of a suite, so that only a missing GPU skips a test. The other
# LLVMs repeat only the folders whose results can depend on the LLVM.
repeated = {
    7: {"rules", "library", "property"},
    22: {"rules", "library", "property", "plugin", "flang", "cli", "nvvm", "ptx", "real-code"},
}
if tools.llvm == 21:
    config.excludes += ["flang"]
else:
    applies = repeated[tools.llvm]
    config.excludes += [each.name for each in tests.iterdir() if each.name not in applies]
    config.excludes += ["all-llvms", "cutlass"]
    config.suffixes.remove(".ptx")
if tools.llvm == 7:
    config.excludes += ["opaque"]
    config.suffixes.remove(".cu")
# These make builds of their own, so a second pass would only repeat the first.
if tools.asan_runtime:
    config.excludes += ["packaging", "crate.py", "fuzz", "lint", "cutlass"]
    config.excludes += ["builds.py"]  # nvcc cannot compile with the sanitizer preloaded
    config.excludes += ["browser.py"]  # contents.py, beside it, runs the same C
    # These take minutes there, in code that smaller tests run too.
    config.excludes += ["real-code", "rustc.py", "releases.py", "caches.py", "harmless"]
    if tools.llvm != 21:
        config.excludes += ["cli", "ptx", "property"]
if not everything:
    config.excludes += ["rust", "all-llvms", "cutlass"]

if shutil.which("nvidia-smi") and harness.run("nvidia-smi", "-L", status=None).returncode == 0:
    config.available_features.add("gpu")
if everything:
    config.available_features.add("all")

config.environment["SMEMFIX_SITE"] = config.site_file
config.environment["PYTHONPATH"] = str(support)
config.environment["PYTHONPYCACHEPREFIX"] = str(tools.build / "test" / "pycache")
# GCC 12's runtime misreads a loaded library's thread-local block if it lies 16 bytes into a page,
# and the leak check then crashes. Without the interceptor the blocks are still scanned.
config.environment["ASAN_OPTIONS"] = "intercept_tls_get_addr=0"
config.environment["PATH"] = os.pathsep.join(
    [str(tools.filecheck.parent), config.environment["PATH"]]
)

steps = ["repair", "untouched", "refused", "ptxas", "assembles", "simulate", "quiet"]
commands = {
    "%smemfix": tools.smemfix,
    "%cases": [sys.executable, "-S", support / "cases.py"],
    **{f"%{step}": [support / "step", step] for step in steps},
    "%debug-llc": tools.debug_llc,
    "%dwarf": [sys.executable, support / "dwarf.py"],
    "%cc": [tools.cc],
    "%nvcc": tools.nvcc,
    "%plain-smemfix": [tools.program],
    "%python": [sys.executable],
    "%with-module": [*tools.host, "env", f"PYTHONPATH={tools.build}/lib/python:{support}"],
    "%opt": tools.opt,
    "%llc": tools.llc,
    "%nvvm": tools.nvvm,
    "%bare-clang-plugin": tools.bare_clang_with_plugin,
    "%bare-clang": tools.bare_clang,
    "%to-ptx": tools.to_ptx,
    "%clang-plugin": tools.clang_with_plugin,
    "%clang": tools.clang,
    "%llvm-bin": [tools.llvm_bin],
    "%cuda-bin": [tools.cuda / "bin"],
    "%test-bin": [tools.build / "test" / "bin"],
    "%toolchain": [tools.toolchain],
    "%major": [tools.llvm],
}
spelled = {name: shlex.join(str(word) for word in words) for name, words in commands.items()}
config.substitutions += spelled.items()
for name in "smemfix", "opt", "llvm-bin", "cuda-bin", "major":
    config.environment["STEP_" + name.upper().replace("-", "_")] = spelled[f"%{name}"]
