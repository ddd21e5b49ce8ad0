"""`pytest --smemfix`: runs the suite under `smemfix run`, and fails a test on its launches' errors.

The stand-in driver copies its records to a folder of this process's own. After each phase of a test
the tool judges them. Its verdict travels on the test's report, which xdist's workers send on.
"""

import ctypes
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pytest

from ._installation import program
from ._results import GAP_RULE, Report

EXIT_UNUSABLE = 2
MOST_LISTED = 20

Function = TypeVar("Function")


def hook(**options: bool) -> Callable[[Function], Function]:
    """`pytest.hookimpl`, with its type also where pytest is not installed."""
    mark: Any = pytest.hookimpl
    return mark(**options)  # type: ignore[no-any-return]


REAL_GPU = "gpu"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("smemfix").addoption(
        "--smemfix",
        nargs="?",
        const="",
        metavar="sm_NN|gpu",
        help="run CUDA kernels on the CPU as this GPU (sm_90), and fail a test on their errors; "
        "with 'gpu', run them on the real one and check a sample of each",
    )


def run_options(arch: str) -> list[str]:
    mode = ["--gpu"] if arch == REAL_GPU else [f"--arch={arch}"] if arch else []
    return ["run", "--for-pytest", *mode, "--"]


@hook(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, args: list[str]
) -> Generator[None, Any, None]:
    """Before output is captured, and before a conftest.py can look for a GPU."""
    # A path that follows the option is not its value.
    end = args.index("--") if "--" in args else len(args)
    for at in range(end):
        if args[at] == "--smemfix" and not "".join(args[at + 1 : at + 2]).startswith("sm_"):
            args[at] = "--smemfix="
    arch = early_config.known_args_namespace.smemfix
    if arch is not None and "SMEMFIX_RUN" not in os.environ:
        restart(arch if f"--smemfix={arch}" in args or arch.startswith("sm_") else "")
    if arch is not None:
        early_config.pluginmanager.register(Checker(), "smemfix-checker")
    yield


def restart(arch: str) -> None:
    """The stand-ins have to be loaded before all else."""
    script = Path(sys.argv[0])
    if "pytest" not in (script.name, script.parent.name) and script.name != "py.test":
        raise pytest.UsageError(
            f"--smemfix cannot restart {script.name}, which calls pytest itself; "
            f"start it as: smemfix run -- python {script.name}"
        )
    sys.stdout.flush()
    os.execv(program(), [program(), *run_options(arch), sys.executable, *sys.orig_argv[1:]])


@dataclass
class Verdict:
    """Of the launches of one phase. Only plain values, since it goes between processes."""

    status: int = 0
    text: str = ""
    launches: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


def verdict_of(status: int, text: str, output: str) -> Verdict:
    if not output:
        return Verdict(EXIT_UNUSABLE, text or f"smemfix ended with status {status}")
    report = Report.from_json(json.loads(output), is_simulation=False)
    launches: Counter[str] = Counter()
    for kernel in report.kernels:
        launches[kernel.demangled] += kernel.launches
    warnings = [str(each) for each in report.faults if each.severity == "warning"]
    gaps = [f"{each.file}: {each.sentence}" for each in report.findings if each.rule == GAP_RULE]
    # A launch that ends at its error needs no further word.
    short = [each for each in report.kernels if each.simulated != "complete" and not status]
    # Nor does a sample that is only smaller than its grid.
    short = [each for each in short if not each.reason.startswith("a sample ran ")]
    gaps += [f"{each.demangled}: checked in part: {each.reason}" for each in short]
    return Verdict(status, text.strip(), dict(launches), warnings, gaps)


class Checker:
    def __init__(self) -> None:
        session = Path(os.environ["SMEMFIX_RUN"])
        self.driver = ctypes.CDLL(None)
        if not session.is_dir() or not hasattr(self.driver, "smemfix_end_test"):
            raise pytest.UsageError("SMEMFIX_RUN is set, but this is not under 'smemfix run'")
        self.start, *self.options = os.fsdecode((session / "options").read_bytes()).split("\0")[:-1]
        self.folder = Path(tempfile.mkdtemp(prefix="test-", dir=session))
        for name in "records", "nothing-lost":
            (self.folder / name).touch()
        os.environ["SMEMFIX_TEST"] = str(self.folder)
        self.environment = dict(os.environ)  # which a test may change
        self.launches: Counter[str] = Counter()
        # Each with the first test that showed it.
        self.warnings: dict[str, str] = {}
        self.gaps: dict[str, str] = {}
        self.outside_tests: dict[str, int] = {}
        self.verdicts_outside: list[Verdict] = []
        self.has_run_tests = False

    def judge(self) -> Verdict:
        self.driver.smemfix_end_test()
        records = self.folder / "records"
        if not records.stat().st_size and (self.folder / "nothing-lost").exists():
            return Verdict()
        command = [program(), "run", *self.options, f"--judge={self.folder}"]
        result = subprocess.run(
            command,
            cwd=self.start,
            env=self.environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        return verdict_of(result.returncode, result.stderr, result.stdout)

    def take(self, verdict: Verdict, test: str) -> None:
        self.launches.update(verdict.launches)
        for known, news in (self.warnings, verdict.warnings), (self.gaps, verdict.gaps):
            for each in news:
                known.setdefault(each, test)
        if verdict.status and not test:
            self.outside_tests[verdict.text] = verdict.status

    def pytest_configure(self, config: pytest.Config) -> None:
        asked = config.getoption("smemfix")
        archs = [each.partition("=")[2] for each in self.options if each.startswith("--arch=")]
        self.arch = archs[-1] if archs else "sm_90"
        self.arch = REAL_GPU if "--gpu" in self.options else self.arch
        if asked and asked != self.arch:
            option = "--gpu" if self.arch == REAL_GPU else f"--arch={self.arch}"
            raise pytest.UsageError(f"--smemfix={asked}, but 'smemfix run' has {option}")

    def pytest_report_header(self) -> str:
        if self.arch == REAL_GPU:
            return "smemfix: kernels run on the GPU, and a sample of each is checked"
        return f"smemfix: kernels run on the CPU, as on {self.arch}"

    def pytest_collection_finish(self) -> None:
        self.verdicts_outside.append(self.judge())

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        verdict = self.judge()
        failure = None
        if verdict.status:
            with pytest.raises(pytest.fail.Exception) as failure:
                pytest.fail(verdict.text, pytrace=False)
            # In place before the other plugins look, so that xfail counts it.
            call.excinfo = call.excinfo or failure
        report = (yield).get_result()
        report.smemfix = asdict(verdict)
        if failure and call.excinfo is not failure and not hasattr(report, "wasxfail"):
            if call.excinfo:
                report.sections.append(("What the test itself raised", call.excinfo.exconly()))
            report.outcome, report.longrepr = "failed", item.repr_failure(failure)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.has_run_tests |= report.when == "call"
        self.take(Verdict(**getattr(report, "smemfix", {})), report.nodeid)

    @hook(optionalhook=True)
    def pytest_xdist_setupnodes(self, specs: list[Any]) -> None:
        """A worker with a Python of its own, as on another machine, needs a run of its own."""
        for spec in specs:
            if spec.ssh or spec.python:
                python = spec.python or "python"
                words = shlex.join(run_options(self.arch))
                spec.python = f"{python} -m smemfix {words} {python}"

    @hook(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        sent = getattr(node, "workeroutput", {}).get("smemfix", [])
        self.verdicts_outside += [Verdict(**each) for each in sent]

    @hook(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.verdicts_outside.append(self.judge())
        output = getattr(session.config, "workeroutput", {})
        output["smemfix"] = [asdict(each) for each in self.verdicts_outside]
        for verdict in self.verdicts_outside:
            self.take(verdict, "")
        if self.has_run_tests and not self.launches and not session.exitstatus:
            self.outside_tests["smemfix: error: nothing was checked: no test launched a kernel"] = (
                EXIT_UNUSABLE
            )
        if self.outside_tests and not session.exitstatus:
            session.exitstatus = min(self.outside_tests.values())

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        write = terminalreporter.write_line
        terminalreporter.section("smemfix")
        for text in self.outside_tests:
            write(text, red=True)
        for known in self.warnings, self.gaps:
            most = len(known) if terminalreporter.verbosity > 0 else MOST_LISTED
            for text, test in list(known.items())[:most]:
                write(f"{text}\n  note: first in {test}" if test else text)
            if len(known) > most:
                write(f"and {len(known) - most} more, which -v lists")
        counts = (
            counted(sum(self.launches.values()), "launch", "es"),
            counted(len(self.launches), "kernel"),
            counted(len(self.warnings), "warning"),
            counted(len(self.gaps), "gap"),
        )
        verb = "sampled" if self.arch == REAL_GPU else "checked"
        write("{} {} of {}: {}, {}".format(verb, *counts))


def counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count} {noun}{'' if count == 1 else plural}"
