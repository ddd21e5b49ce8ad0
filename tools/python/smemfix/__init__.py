"""Finds and repairs faults in CUDA shared memory, without a GPU.

    smemfix.simulate(kernel[1, 128], args=(x, out)).assert_clean()

A source is PTX or LLVM IR as text or bytes, a path, or a Triton, numba or CuPy kernel. Further
keywords are the tool's options: `keep="tile"`, `disable=["race"]`, `werror=True`.
"""

import linecache
from collections.abc import Callable, Iterable
from dataclasses import replace
from types import ModuleType
from typing import Any

from . import _kernels, _launch, _library, _tool
from ._installation import prefix
from ._results import (
    GAP_RULE,
    Error,
    Finding,
    Fixed,
    Kernel,
    Layout,
    Related,
    Report,
    Unchecked,
    Variable,
    Witness,
)
from ._source import Arguments, Source

__all__ = [
    "Error",
    "Finding",
    "Fixed",
    "Kernel",
    "Layout",
    "Related",
    "Report",
    "Unchecked",
    "Variable",
    "Witness",
    "check",
    "fix",
    "layout",
    "prefix",
    "simulate",
]

Option = str | int | bool | Iterable[str] | None


def _spell(options: dict[str, Option]) -> list[str]:
    words = []
    for keyword, value in options.items():
        name = "--" + keyword.replace("_", "-")
        if value is True:
            words.append(name)
        elif isinstance(value, Iterable) and not isinstance(value, str):
            words += [f"{name}={each}" for each in value]
        elif value is not None and value is not False:
            words.append(f"{name}={value}")
    if any("\0" in word for word in words):
        raise Error("an option cannot hold a NUL")
    return words


def _reader(source: Source, words: list[str]) -> ModuleType:
    """LLVM may abort on a damaged module, so all but PTX in memory goes to the tool's process."""
    return _library if source.is_ptx and _library.takes(words) else _tool


def _needs_source(finding: Finding) -> bool:
    """For an ignore comment, or for the names and spellings of a Python kernel."""
    files = {finding.file, *(each.file for each in finding.related)}
    lines = (line for file in files for line in linecache.getlines(file))
    return finding.file.endswith(".py") or any("smemfix:" in line for line in lines)


def _check(source: Source, options: dict[str, Option], simulates: bool) -> Report:
    arguments = _launch.arguments(source.arguments) if simulates else None
    if arguments and any(isinstance(each, bytes) for each in arguments):
        words = _spell({**source.options, **options})
        return Report.from_json(_tool.check(source, words, arguments), simulates)
    listed = {"args": ",".join(map(str, arguments))} if arguments else {}
    words = _spell({**source.options, **listed, **options})
    reader = _reader(source, words)
    report = Report.from_json(reader.check(source, words), simulates)
    # Reading source files is the tool's job, since the library opens no file.
    if reader is _library and any(map(_needs_source, report.findings)):
        return Report.from_json(_tool.check(source, words), simulates)
    return report


def _layout(source: Source, options: dict[str, Option]) -> list[Layout]:
    words = _spell({**source.options, **options})
    return [
        Layout.from_json(each) for each in _reader(source, words).layout(source, words)["kernels"]
    ]


def _fits(source: Source, arch: str | None) -> bool:
    """Whether the dynamic bytes that the object knows are within the GPU's limit."""
    needed = int(source.launch.get("dynamic_bytes", 0))
    limits = (
        [each.dynamic_limit_opt_in for each in _layout(source, {"arch": arch})] if needed else []
    )
    return all(limit is None or needed <= limit for limit in limits)


def _for_each(
    sources: list[Source], arch: str | None, report_on: Callable[[Source], Report]
) -> Report:
    """An autotuner passes over a configuration that does not fit, so that is only a note."""
    if len(sources) == 1:
        return report_on(sources[0])
    misfits = [each for each in sources if not _fits(each, arch)]
    reports = []
    for source in sources:
        report = report_on(source)
        is_passed_over = any(source is each for each in misfits) and len(misfits) < len(sources)
        findings = [
            replace(
                each,
                severity="note" if is_passed_over else each.severity,
                launch=f"{each.launch or source.name}, with {source.configuration}",
            )
            for each in report.findings
            if not is_passed_over or each.rule != GAP_RULE
        ]
        kernels = () if is_passed_over else report.kernels
        reports.append(replace(report, findings=tuple(findings), kernels=kernels))
    return Report(
        tuple(each for report in reports for each in report.findings),
        tuple(each for report in reports for each in report.kernels),
        tuple(each for report in reports for each in report.unchecked),
        reports[0].is_simulation,
    )


def check(
    source: object, *, args: Arguments = None, arch: str | None = None, **options: Option
) -> Report:
    """Runs the rules that need no launch. `args` gives a Python kernel its argument types."""

    def report_on(code: Source) -> Report:
        # The library learns the dynamic bytes only from a launch, which it then refuses.
        launch = {} if _fits(code, arch) else code.launch
        return _check(code, {**launch, **options, "arch": arch}, False)

    return _for_each(_kernels.read(source, args, arch), arch, report_on)


def simulate(
    source: object,
    *,
    block: _launch.Shape | None = None,
    grid: _launch.Shape | Callable[[dict[str, Any]], _launch.Shape] | None = None,
    cluster: _launch.Shape | None = None,
    dynamic_bytes: int | None = None,
    args: str | Arguments = None,
    arch: str | None = None,
    **options: Option,
) -> Report:
    """As `check`, and also runs a launch of each kernel.

    What is not given of the launch is taken from the kernel object or the code, or else guessed.
    """
    sources = _kernels.read(source, None if isinstance(args, str) else args, arch, grid)
    launch: dict[str, Option] = {
        "block": _launch.shape(block),
        "grid": None if callable(grid) else _launch.shape(grid),
        "cluster": _launch.shape(cluster),
        "dynamic_bytes": dynamic_bytes,
        "args": args if isinstance(args, str) else None,
    }
    given = {name: value for name, value in launch.items() if value is not None}

    def report_on(code: Source) -> Report:
        # Triton counts a cluster as one program, so its own reading of the grid stands.
        own = {"grid": code.launch["grid"]} if {"grid", "cluster"} <= code.launch.keys() else {}
        chosen = {**code.launch, **given, **own, **options, "arch": arch, "simulate": True}
        return _check(code, chosen, True)

    return _for_each(sources, arch, report_on)


def fix(
    source: object, *, args: Arguments = None, arch: str | None = None, **options: Option
) -> Fixed:
    """Returns the repaired code, in the form that the source has. No file or kernel is changed."""
    code, *others = _kernels.read(source, args, arch)
    if others:
        raise Error("an autotuned kernel is several modules, and fix takes one")
    words = _spell(options | {"arch": arch})
    after: bytes = _reader(code, words).fix(code, words)
    left = _check(Source(after, code.name), options | {"arch": arch}, False)
    return Fixed(after, after != code.read_bytes(), left)


def layout(
    source: object, *, args: Arguments = None, arch: str | None = None, **options: Option
) -> list[Layout]:
    """Says where each kernel's shared variables are."""
    sources = _kernels.read(source, args, arch)
    return [each for code in sources for each in _layout(code, options | {"arch": arch})]


def __getattr__(name: str) -> str:
    """pytest imports this package in every run, so the tool is not asked until it has to be."""
    if name == "__version__":
        return _tool.version()
    raise AttributeError(f"module 'smemfix' has no attribute '{name}'")
