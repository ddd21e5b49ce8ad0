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

tools = harness.Tools(config.site_file)
everything = lit_config.params.get("extent") == "all"

config.name = f"llvm{tools.llvm}"
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = str(tests)
config.test_exec_root = str(Path(config.site_file).parent)
config.suffixes = [".ll", ".ptx", ".cu", ".cuf", ".f90", ".py", ".test"]
config.excludes = ["Inputs", "support", "bench", "pack.py", "fuzz.py"]

# What does not apply to an LLVM is no part of its suite, so that only a missing GPU skips a test.
if tools.llvm == 7:
    applies = {"rules", "library", "property"}
    config.excludes += [each.name for each in tests.iterdir() if each.name not in applies]
    config.excludes += ["opaque"]
    config.suffixes.remove(".cu")
if tools.llvm != 21:
    config.excludes += ["packaging", "rust", "fuzz", "gpu", "all-llvms"]
if tools.llvm != 22:
    config.excludes += ["flang"]
if not everything:
    config.excludes += ["rust", "all-llvms"]

if shutil.which("nvidia-smi") and harness.run("nvidia-smi", "-L", status=None).returncode == 0:
    config.available_features.add("gpu")
if everything:
    config.available_features.add("all")

config.environment["SMEMFIX_SITE"] = config.site_file
config.environment["PYTHONPATH"] = str(tests / "support")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# GCC 12's runtime misreads a loaded library's thread-local block if it lies 16 bytes into a page,
# and the leak check then crashes. Without the interceptor the blocks are still scanned.
config.environment["ASAN_OPTIONS"] = "intercept_tls_get_addr=0"
config.environment["PATH"] = os.pathsep.join(
    [str(tools.filecheck.parent), config.environment["PATH"]]
)

commands = {
    "%smemfix": tools.smemfix,
    "%repair": [sys.executable, tests / "support" / "rule_steps.py", "repair"],
    "%untouched": [sys.executable, tests / "support" / "rule_steps.py", "untouched"],
    "%cases": [sys.executable, tests / "support" / "rule_steps.py", "cases"],
    "%debug-llc": tools.debug_llc,
    "%dwarf": [sys.executable, tests / "support" / "rule_steps.py", "dwarf"],
    "%python": [sys.executable],
    "%opt": tools.opt,
    "%llc": tools.llc,
    "%nvvm": tools.nvvm,
    "%ptxas": tools.ptxas,
    "%clang-plugin": tools.clang_with_plugin,
    "%clang": tools.clang,
    "%llvm-bin": [tools.llvm_bin],
    "%cuda-bin": [tools.cuda / "bin"],
    "%test-bin": [tools.build / "test" / "bin"],
    "%major": [tools.llvm],
}
for name, words in commands.items():
    config.substitutions.append((name, shlex.join(str(word) for word in words)))
