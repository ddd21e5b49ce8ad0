"""Code to examine, and what the object that it came from knows of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ._results import Error

Arguments = Sequence[object] | Mapping[str, object] | None

DEFAULT_ARCH = "sm_90"
_PTX_START = re.compile(rb"^[ \t]*\.version\s", re.MULTILINE)


def capability(arch: str | None) -> str:
    """As in "90a"."""
    found = re.fullmatch(r"(?:sm|compute)_(\d{2,3}[af]?)", arch or DEFAULT_ARCH)
    if not found:
        raise Error(f"'arch' takes a GPU architecture such as sm_90, not '{arch}'")
    return found[1]


@dataclass(frozen=True)
class Source:
    content: bytes | Path
    name: str = "<input>"
    options: dict[str, str] = field(default_factory=dict)
    launch: dict[str, str] = field(default_factory=dict)
    # One for each parameter of the kernel in PTX.
    arguments: Sequence[object] | None = None
    # Of Triton's autotuner.
    configuration: str = ""

    @property
    def is_ptx(self) -> bool:
        """In memory, and with nothing that the tool would have to decode or unpack."""
        return (
            isinstance(self.content, bytes)
            and self.content.isascii()
            and b"\0" not in self.content.rstrip(b"\0")
            and _PTX_START.search(self.content) is not None
        )

    def read_bytes(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()
