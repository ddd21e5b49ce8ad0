# RUN: %python %s %t
"""Checked and unchecked objects never stand for each other, and a hit brings its findings back."""

import json
import tempfile
import unittest
from pathlib import Path

from harness import main, run, tools
from under_exec import FAULTY, OVERRUN, checked

CACHES = tools().toolchain / "caches" / "bin"
COMPILE = [*tools().nvcc, "-arch=sm_90", "--no-compress", "-c", "k.cu", "-o", "k.o"]
FOUND = [("error", "out-of-bounds"), ("note", "alignment")]


def is_repaired():
    return b".extern .shared .align 128" in Path("k.o").read_bytes()


class Caches(unittest.TestCase):
    def exercise(self, cache, environment, count_hits):
        Path("k.cu").write_text(FAULTY + OVERRUN)
        run(cache, COMPILE, env=environment)
        self.assertFalse(is_repaired())
        for hits in 0, 1:
            Path("k.o").unlink()
            result = checked(
                cache, COMPILE, options=["--error-exitcode=9"], status=9, env=environment
            )
            self.assertEqual((sorted(result.found), count_hits()), (FOUND, hits))
            self.assertTrue(is_repaired())
            self.assertRegex(result.closing, "checked 2 kernels from nvcc: .* 1 repair$")
            self.assertNotIn("smemfix-record", result.stderr)
        self.assertEqual(run(cache, COMPILE, env=environment).stderr, "")
        self.assertEqual((is_repaired(), count_hits()), (False, 2))

    def test_ccache(self):
        Path("extra").write_text("1")
        Path("ccache.conf").write_text(f"extra_files_to_hash = {Path('extra').resolve()}\n")
        environment = {"CCACHE_DIR": str(Path().resolve())}

        def count_hits():
            lines = run(CACHES / "ccache", "--print-stats", env=environment).stdout.splitlines()
            return sum(int(line.split()[1]) for line in lines if "_cache_hit" in line)

        self.exercise(CACHES / "ccache", environment, count_hits)

        Path("host.c").write_text("int unused;")
        host = [CACHES / "ccache", tools().cc, "-I", "cuda", "-c", "host.c"]
        run(host, env=environment)
        checked(host, env=environment)
        self.assertEqual(count_hits(), 3)

        # As a link with the compiler's name, and with the user's own part of the key changed.
        Path("extra").write_text("2")
        Path("nvcc").symlink_to(CACHES / "ccache")
        environment["CCACHE_PATH"] = str(tools().cuda / "bin")
        self.assertEqual(sorted(checked("./nvcc", COMPILE[1:], env=environment).found), FOUND)
        self.assertEqual(count_hits(), 3)

    def test_a_hit_from_another_checkout_obeys_this_one(self):
        ignored = OVERRUN.replace("tile)[8];", "tile)[8]; // smemfix: ignore[out-of-bounds]")
        environment = {"CCACHE_DIR": str(Path("shared").resolve())}
        command = [CACHES / "ccache", *COMPILE[:-3], "-lineinfo", "../k.cu"]
        for name, source, status in ("a", ignored, 0), ("b", OVERRUN, 1), ("c/d", ignored, 0):
            Path(name, "build").mkdir(parents=True)
            Path(name, "k.cu").write_text(source)
            keywords = {"env": environment, "cwd": f"{name}/build", "status": status}
            report = checked(command, options=["--error-exitcode=1"], **keywords).report
            (finding,) = report["findings"] + report.get("silenced", [])
            self.assertTrue(Path(name, "k.cu").samefile(finding["file"]), finding)
        shown = run(CACHES / "ccache", "--print-stats", env=environment).stdout
        self.assertIn("cache_miss\t1", shown.splitlines())

    def test_sccache(self):
        Path("sccache.toml").write_text("")
        # A socket's path must be short.
        folder = self.enterContext(tempfile.TemporaryDirectory(dir="/tmp"))
        environment = {
            "SCCACHE_DIR": str(Path("objects").resolve()),
            "SCCACHE_CONF": str(Path("sccache.toml").resolve()),
            "SCCACHE_SERVER_UDS": f"{folder}/socket",
            "SCCACHE_IDLE_TIMEOUT": "120",
        }
        run(CACHES / "sccache", "--start-server", env=environment)
        self.addCleanup(run, CACHES / "sccache", "--stop-server", env=environment)

        def count_hits():
            shown = run(CACHES / "sccache", "--show-stats", "--stats-format=json", env=environment)
            return json.loads(shown.stdout)["stats"]["cache_hits"]["counts"].get("CUDA", 0)

        self.exercise(CACHES / "sccache", environment, count_hits)

    def test_a_hit_without_findings_is_not_checked(self):
        """A script loads the hook no more than a static program does."""
        Path("fake").mkdir()
        Path("fake/sccache").write_text("#!/bin/sh\necho a warning >&2\n")
        Path("fake/sccache").chmod(0o755)
        for parent in [], ["sh", "-c", '"$@"; true', "sh"]:
            result = checked(parent, "fake/sccache", COMPILE)
            self.assertRegex(result.stderr, r"^a warning\nk\.cu: warning: not checked: .* cache")

    def test_numba_finds_nothing_in_its_cache(self):
        """The real method would need a GPU, and a cache to be called on."""
        script = "from numba.cuda.dispatcher import CUDACache as c; print(c.load_overload(0, 0, 0))"
        self.assertEqual(
            checked(tools().toolchain / "numba/bin/python", "-c", script).stdout, "None\n"
        )


main()
