"""Finds the user's Python line: the one that is running, that of a string, or those of a kernel.

The module `smemfix` loads this file too.
"""

from __future__ import annotations

import linecache
import os
import re
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

Place = tuple[str, int]

# What lies between a user's call and the driver.
LIBRARIES = {"cuda", "cupy", "numba", "numba_cuda", "smemfix", "torch", "triton", "warp"}
ANCHORS = 3
LEAST_SHARE_FOUND = 2 / 3


def is_library(module: str) -> bool:
    package = module.partition(".")[0]
    is_glue = package in LIBRARIES or package in ("contextlib", "functools")
    return (is_glue and ".tests." not in module) or package.startswith("smemfix_")


def user_frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        if not is_library(str(frame.f_globals.get("__name__"))):
            yield frame
        frame = frame.f_back


def running_line() -> Place | None:
    frame = next(user_frames(), None)
    return (frame.f_code.co_filename, frame.f_lineno or 0) if frame else None


def user_files() -> Iterator[str]:
    """The callers', and then those of the modules that are not installed."""
    yield from (frame.f_code.co_filename for frame in user_frames())
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and not file.startswith((sys.prefix, sys.base_prefix)):
            yield file


def place_of_text(text: str) -> Place | None:
    """Where its first line is. A few lines may differ, as they do once a template is filled in."""
    lines = [(at, line.strip()) for at, line in enumerate(text.split("\n")) if line.strip()]
    anchors = sorted(lines, key=lambda each: -len(each[1]))[:ANCHORS]
    scores: dict[Place, int] = {}
    for file in dict.fromkeys(user_files()):
        # The name goes into a #line directive.
        if not file.endswith(".py") or any(each in file for each in '"\\\n'):
            continue
        theirs = linecache.getlines(file)
        starts = {n - at for at, line in anchors for n, each in enumerate(theirs) if line in each}
        for start in starts:
            found = sum(
                start + at < len(theirs) and line in theirs[start + at] for at, line in lines
            )
            if start >= 0 and found >= LEAST_SHARE_FOUND * len(lines):
                scores[os.path.abspath(file), start + 1] = found
    best = [place for place, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def triton_ptx(kernel: Any) -> str:
    """Triton's cache takes no notice of paths, so a kernel may name those of another checkout."""
    ptx: str = kernel.asm["ptx"]
    function = getattr(getattr(kernel.src, "fn", None), "fn", None)
    first = re.search(r'\.file\s+1\s+"([^"\\]+)"', ptx)
    file = function.__code__.co_filename if function else ""
    if not first or first[1] == file or not os.path.isfile(file):
        return ptx

    def move(found: re.Match[str]) -> str:
        relative = os.path.relpath(found[2], os.path.dirname(first[1]) or ".")
        path = os.path.normpath(os.path.join(os.path.dirname(file), relative))
        path = file if found[2] == first[1] else path
        is_usable = os.path.isfile(path) and not any(each in path for each in '"\\\n')
        return f'{found[1]}"{path}"' if is_usable else found[0]

    return re.sub(r'(\.file\s+\d+\s+)"([^"\\]+)"', move, ptx)
