# RUN: %python %s %t
"""A gap is a finding like any other, and the closing line claims no more than was done."""

import json
import unittest
from pathlib import Path

from harness import main, run, tools
from sources import build

BY_THREAD = """\
.version 8.0
.target sm_90
.entry k() {
  .reg .b32 %r<3>; .reg .pred %p;
  .shared .align 4 .b8 tile[4096];
  mov.u32 %r0, %tid.x;
  mov.u32 %r1, tile;
  mad.lo.u32 %r2, %r0, 4, %r1;
  st.shared.u32 [%r2], 1;
  setp.lt.u32 %p, %r0, 32;
  @%p ret;
  st.shared.u32 [%r2], 2;
  ret;
}
"""


def check(*words, status=0):
    return run(tools().program, "check", *words, "k.ptx", status=status)


def launches(*kernels, comment=""):
    entries = [{"kernel": name, "block": 64, "grid": 1} for name in kernels]
    Path("l.json").write_text(f"{comment}\n" + json.dumps({"version": 1, "launches": entries}))
    return "--launches=l.json"


class Gaps(unittest.TestCase):
    def setUp(self):
        Path("k.ptx").write_text(BY_THREAD)

    def test_reaches_quiet_and_sarif(self):
        said = check("--quiet", launches("k", "typo")).stderr
        self.assertRegex(said, r"^l.json: warning: .*'typo' matches no kernel \[not-checked\]\n$")
        log = json.loads(check("--format=sarif", launches("k", "typo")).stdout)
        (result,) = log["runs"][0]["results"]
        self.assertEqual((result["ruleId"], result["level"]), ("not-checked", "warning"))

    def test_can_be_silenced(self):
        check("--werror", "--disable=race,not-checked", launches("typo"))
        check("--werror", launches("typo", comment="// smemfix: ignore[not-checked]"))
        check("--werror", launches("typo", comment="// smemfix: ignore[race]"), status=1)

    def test_one_in_the_baseline_hides_no_other(self):
        check("--write-baseline=base.json", launches("k", "old"))
        check("--werror", "--baseline=base.json", launches("k", "old"))
        check("--werror", "--baseline=base.json", launches("k", "new"), status=1)

    def test_a_typo_is_found_beside_a_selection(self):
        Path("k.ptx").write_text(BY_THREAD + ".entry _Z5otherv() { ret; }")
        check("--werror", "--kernel=k", launches("k", "other"))
        said = check("--werror", "--kernel=k", launches("typo", "other"), status=1).stderr
        self.assertIn("'typo' matches no kernel", said)

    def test_a_launch_behind_another_is_not_dropped_in_silence(self):
        for first, second in ("k", "k"), ("*", "k"), ("*", "k*"):
            said = check("--werror", launches(first, second), status=1).stderr
            self.assertIn(f"the launch for '{second}' is never used", said)
        check("--werror", launches("k", "*"))

    def test_notes_take_one_line(self):
        for name in "abc":
            Path(name).mkdir()
        self.assertRegex(
            check("--brief", *"abc").stderr, r"^a: note: .*\n  note: and 2 more gaps.*\n$"
        )
        self.assertEqual(check("--quiet", *"abc").stderr, "")
        self.assertEqual(len(json.loads(check("--format=json", *"abc").stdout)["findings"]), 3)

    def test_closing_line(self):
        for options, figures in {
            "--block=64 --grid=1": "(1 simulated in full; 2 of 2 shared",
            "--block=32 --grid=1": "(1 simulated; 1 of 2 shared",
            "--simulate": "(1 simulated, 1 with a guessed launch; ",
        }.items():
            self.assertIn(figures, check(options.split()).stderr)

    def test_json_says_what_was_guessed(self):
        (given,) = json.loads(check("--format=json", launches("k")).stdout)["kernels"]
        counts = given["launches"], given["blocks"], given["blocks_run"]
        self.assertEqual((given["guessed"], counts), ([], (1, 1, 1)))
        (guessed,) = json.loads(check("--format=json", "--simulate").stdout)["kernels"]
        self.assertIn("block", guessed["guessed"])

    def test_each_form_of_a_name_finds_its_launch(self):
        Path("k.ptx").write_text(BY_THREAD.replace(" k(", " _ZN2ns4scanEv("))
        for name in (
            "_ZN2ns4scanEv",
            "ns::scan()",
            "ns::scan",
            "scan",
            "sc?n",
            "*can",
            "[s]can",
            "ns::*",
        ):
            report = json.loads(check("--format=json", launches("sca", name, "scans*")).stdout)
            self.assertIn("block=64", report["kernels"][0]["launch"], name)
            self.assertEqual(len(report["unchecked"]), 2, name)


class Quotes(unittest.TestCase):
    def shown(self, path):
        Path("k.ptx").write_text(
            build("tile[40] = SECRET;").replace(str(Path("k.cu").resolve()), path)
        )
        results = [check(f"--format={each}", status=1) for each in ("text", "sarif", "html")]
        check("--write-baseline=base.json")
        texts = [each.stdout + each.stderr for each in results] + [Path("base.json").read_text()]
        return ["SECRET" in text for text in texts]

    def test_only_source_files_are_quoted(self):
        Path("private.txt").write_text("SECRET")
        Path("link.cu").symlink_to("private.txt")
        self.assertEqual(self.shown("k.cu"), [True] * 4)
        for path in "private.txt", "link.cu":
            self.assertEqual(self.shown(path), [False] * 4)

    def test_a_comment_counts_in_any_file(self):
        Path("k.ptx").write_text(build("tile[40] = 1; // smemfix: ignore[out-of-bounds]", "k.new"))
        check()


main()
