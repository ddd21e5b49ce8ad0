# RUN: %python %s %t
import json
import re
import unittest
from pathlib import Path

from harness import findings, main, module, run, tools
from samples import FIXED_PTX, SIZED_PTX, rust_cuda

# Scripts and build files spell these, so they stay.
RELEASED = """
--format --keep --dynamic --relocatable --whole-program --align --arch --disable --werror --llvm
--help sized-extern zero-size-definition dynamic-alias invalid-name alignment misaligned-offset
out-of-bounds initializer address-in-initializer over-budget debug-info managed-pointer
"""


def smemfix(*words, **options):
    return run(tools().program, *words, **options)


class Usage(unittest.TestCase):
    def test_bad_arguments(self):
        for words, message in {
            "": "a command is needed",
            "repair a": "unknown command 'repair'",
            "fix": "needs an input",
            "fix a b": "takes one input",
            "fix a -o": "-o needs a file name",
            "check a -o b": "only 'fix' takes -o",
            "fix a --format=json": "only 'check', 'layout' and 'run'",
            "check a --format=xml": "one of 'text', 'json', 'sarif'",
            "layout a --format=sarif": "only 'check' and 'run' take --format=sarif",
            "layout a --baseline=b": "only 'check', 'exec' and 'run' take --baseline",
            "check a --baseline b": "--baseline needs a value, as in --baseline=FILE",
            "check a --quiet=1": "--quiet takes no value",
            "check a --jobs=0": "from 1 to 1024",
            "fix a --block=32": "take --simulate or a launch",
            "check a --bogus": "unknown option '--bogus'",
            "check a --align=100": "power of two",
            "check a --disable=sized": "the rules are: sized-extern",
            "check a --llvm=15": "no LLVM '15'",
            "exec": "needs a command to run",
            "explain Limits": "unknown rule 'Limits'",
            "explain race deadlock": "takes one rule",
            "explain race --format=json": "and no options",
        }.items():
            with self.subTest(words):
                self.assertIn(message, smemfix(words.split(), status=2).stderr)

    def test_help_and_manuals_name_everything(self):
        text = smemfix("--help").stdout
        commands = re.findall(r"^  smemfix ([a-z]+)", text, re.M)
        pages = "".join(smemfix(each, "--help").stdout for each in commands)
        self.assertEqual(re.findall(r"^Usage: smemfix (\w+)", pages, re.M), commands)
        options = re.findall(r"^  (--[a-z-]+)", pages, re.M)
        manual = (tools().source / "docs/command-line.md").read_text()
        self.assertEqual([each for each in options if each not in manual], [])
        rules = re.findall(r"^  (\S+) +\w.+$", text.split("Rules:")[1], re.M)
        self.assertEqual([each for each in RELEASED.split() if each not in options + rules], [])
        page = (tools().source / "tools/cli/smemfix.1").read_text().replace("\\-", "-")
        self.assertEqual([each for each in options + rules if each not in page], [])
        manual = (tools().source / "docs/rules.md").read_text()
        self.assertEqual([each for each in rules if f"## {each}\n" not in manual], [])

    def test_a_page_has_only_the_options_of_its_command(self):
        for command, present, absent in [
            ("run", "--report", "--block"),
            ("check", "--block", "--report"),
            ("fix", "--keep", "--baseline"),
        ]:
            page = smemfix(command, "--help").stdout
            self.assertIn(present, page)
            self.assertNotIn(absent, page)

    def test_explain(self):
        listed = smemfix("explain").stdout
        self.assertEqual(listed, smemfix("--help").stdout.split("Rules:\n")[1])
        for rule in re.findall(r"^  (\S+)", listed, re.M):
            self.assertRegex(smemfix("explain", rule).stdout, rf"^{rule}: .+\n\n\w")
        page = smemfix("explain", "race").stdout
        self.assertRegex(page, r"(?s)Fault\. .*Symptom\. .*Cure\. .*\n    \+ +__syncthreads")
        self.assertNotRegex(page, r"```|\*\*|\]\(|## ")

    def test_version(self):
        self.assertRegex(
            smemfix("--version").stdout, rf"(?s)^smemfix \d+\.\d+\.\d+\n.*\nLLVM {tools().llvm}\."
        )

    def test_streams_and_status(self):
        result = smemfix("fix", "-", input=SIZED_PTX)
        self.assertEqual(result.stdout, FIXED_PTX)
        self.assertRegex(result.stderr, r"^<stdin>:6:31: note: .* \[sized-extern\]\n  note: .*\n$")
        self.assertEqual(smemfix("fix", "-o", "-", "/dev/stdin", input=SIZED_PTX).stdout, FIXED_PTX)
        self.assertEqual(smemfix("check", "-", input=SIZED_PTX, status=1).stdout, "")
        self.assertEqual(
            smemfix(
                "fix", "-", input=SIZED_PTX.replace("tile+4", "tile+1024"), status=1
            ).stdout.count("dyn[];"),
            1,
        )

    def test_json(self):
        (found,) = findings(rust_cuda())
        self.assertIn("static bytes", found.pop("message"))
        symbol = "_Zcuda_std_dyn_shared"
        self.assertEqual(
            found,
            {
                "rule": "sized-extern",
                "severity": "error",
                "symbol": symbol,
                "demangled": symbol,
                "function": "kernel",
                "file": "<stdin>",
                "line": 5,
                "column": 1,
                "kernel": "",
                "arch": "",
                "space": "shared",
                "label": "",
                "launch": "",
                "note": "writes past them overwrite other shared variables",
                "help": "it needs an unsized declaration, which 'smemfix fix' provides",
                "related": [],
            },
        )
        clean = json.loads(smemfix("check", "--format=json", "-", input=FIXED_PTX).stdout)
        self.assertEqual((clean["version"], clean["findings"], clean["unchecked"]), (1, [], []))
        (kernel,) = clean["kernels"]
        self.assertEqual(
            [kernel[key] for key in ("name", "file", "arch", "simulated")],
            ["kernel", "<stdin>", "sm_90", "no"],
        )

    def test_bad_inputs_cost_the_others_nothing(self):
        Path("good").write_text(SIZED_PTX)
        Path("deep").write_text("@g = external global " + "{" * 1_000_000)
        result = smemfix("check", "--format=json", "missing", "deep", "good", status=2)
        report = json.loads(result.stdout)
        self.assertEqual([each["file"] for each in report["findings"]], ["good"])
        self.assertEqual([each["file"] for each in report["unchecked"]], ["missing", "deep"])
        self.assertRegex(
            result.stderr, r"^missing: error: cannot read it: No such.*\ndeep: error: LLVM crashed"
        )
        as_text = smemfix("check", "missing", "good", status=2).stderr
        self.assertIn("missing: error: cannot read it: No such file", as_text)
        self.assertIn("good:6:31: error", as_text)

    def test_names_stay_text(self):
        text = module(r'@"a\1B[2J\22\5C\FF\0A\C2\9Bü" = external addrspace(3) global i32')
        self.assertEqual(findings(text)[0]["symbol"], 'a\x1b[2J"\\\ufffd\n\x9bü')
        printed = run(tools().smemfix, "check", "-", input=text, status=1).stderr
        self.assertIn(r"a\x1b[2J" '"' r"\\xff\x0a\xc2\x9bü", printed)
        self.assertTrue(printed.replace("\n", "").isprintable())

    def test_demangling(self):
        for symbol, plain in {
            "_ZZ6kernelPfE4tile": "kernel(float*)::tile",
            "_ZN7kernels6shared4TILE17h0123456789abcdefE": "kernels::shared::TILE",
            "_QMmodPsub__shared_mem__array": "mod::sub::array",
        }.items():
            self.assertEqual(
                findings(module(f"@{symbol} = external addrspace(3) global i32"))[0]["demangled"],
                plain,
            )


main()
