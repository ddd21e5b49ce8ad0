"""Runs the tool, which reads files, IR and binaries."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._installation import program
from ._results import Error, Json
from ._source import Source

EXIT_ERRORS = 1


def _run(command: str, source: Source, options: list[str]) -> bytes:
    content = source.content
    # The folder keeps a name such as "-o" from being taken for an option.
    is_odd = isinstance(content, Path) and str(content).startswith("-")
    name = "-" if isinstance(content, bytes) else os.path.join("." if is_odd else "", content)
    result = subprocess.run(
        [program(), command, *options, name],
        input=content if isinstance(content, bytes) else b"",
        capture_output=True,
    )
    if result.returncode not in (0, EXIT_ERRORS):
        said = result.stderr.decode(errors="replace").strip()
        raise Error(said or f"smemfix ended with status {result.returncode}")
    return result.stdout


def _name_input(report: Any, name: str) -> Any:
    """The tool reads code in memory from standard input, and calls it so."""
    if isinstance(report, dict):
        return {key: _name_input(value, name) for key, value in report.items()}
    if isinstance(report, list):
        return [_name_input(each, name) for each in report]
    return name if report == "<stdin>" else report


def check(source: Source, options: list[str], arguments: Sequence[str | bytes] = ()) -> Json:
    """`arguments` go through a launch file, and each buffer's bytes through a file of their own."""
    with tempfile.TemporaryDirectory(prefix="smemfix-") as folder:
        items: list[object] = list(arguments)
        for at, each in enumerate(arguments):
            if isinstance(each, bytes):
                Path(folder, str(at)).write_bytes(each)
                items[at] = {"file": f"{folder}/{at}"}
        if items:
            launches = {"version": 1, "launches": [{"kernel": "*", "args": items}]}
            Path(folder, "launches.json").write_text(json.dumps(launches))
            options = [f"--launches={folder}/launches.json", *options]
        report = json.loads(_run("check", source, [*options, "--format=json"]))
    return dict(_name_input(report, source.name))


def version() -> str:
    return subprocess.check_output([program(), "--version"], text=True).split()[1]


def layout(source: Source, options: list[str]) -> Json:
    return dict(json.loads(_run("layout", source, [*options, "--format=json"])))


def fix(source: Source, options: list[str]) -> bytes:
    return _run("fix", source, options)
