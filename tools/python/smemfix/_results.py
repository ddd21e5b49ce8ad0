"""What the calls return. The fields are those of the tool's JSON."""

from dataclasses import dataclass, fields
from typing import Any, Literal, NoReturn, TypeVar

Json = dict[str, Any]
T = TypeVar("T")
GAP_RULE = "not-checked"


class Error(ValueError):
    """The input or an option is unusable. Faults in the code are findings, not errors."""


def _build(kind: type[T], json: Json, **converted: object) -> T:
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: converted.get(name, json.get(name)) for name in names})


def _place(file: str, line: int, column: int) -> str:
    return f"{file}:{line}:{column or 1}" if line else file


@dataclass(frozen=True)
class Related:
    """The other access, or a frame that the finding is inlined in."""

    file: str
    line: int
    column: int
    message: str

    def __str__(self) -> str:
        return f"{_place(self.file, self.line, self.column)}: note: {self.message}"


@dataclass(frozen=True)
class Witness:
    """The bytes of the shared window, and the threads, that a simulation saw at fault."""

    offset: int
    size: int
    threads: tuple[tuple[int, int, int], ...]


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Literal["note", "warning", "error"]
    message: str
    symbol: str
    demangled: str
    function: str
    kernel: str
    arch: str
    file: str
    line: int
    column: int
    related: tuple[Related, ...]
    witness: Witness | None
    space: Literal["shared", "global", "local", "tensor"]
    label: str
    launch: str
    note: str
    help: str

    @classmethod
    def from_json(cls, json: Json) -> "Finding":
        seen = json.get("witness")
        return _build(
            cls,
            json,
            related=tuple(_build(Related, each) for each in json["related"]),
            witness=seen and _build(Witness, seen, threads=tuple(map(tuple, seen["threads"]))),
        )

    @property
    def sentence(self) -> str:
        """The headline and its note, on one line."""
        return f"{self.message}: {self.note}" if self.note else self.message

    def __str__(self) -> str:
        place = _place(self.file, self.line, self.column)
        first = f"{place}: {self.severity}: {self.message} [{self.rule}]"
        lines = [first, self.label and f"{place}: note: {self.label}", *map(str, self.related)]
        lines += [self.note and f"  note: {self.note}"]
        lines += [self.launch and f"  note: in {self.launch}", self.help and f"  help: {self.help}"]
        return "\n".join(filter(None, lines))


@dataclass(frozen=True)
class Kernel:
    """How far one kernel was checked."""

    name: str
    demangled: str
    arch: str
    simulated: Literal["no", "partial", "complete"]
    reason: str
    launch: str
    dynamic_bytes_used: int | None
    accesses: int
    accesses_reached: int
    guessed: tuple[Literal["block", "grid", "args", "data"], ...]
    launches: int
    blocks: int
    blocks_run: int


@dataclass(frozen=True)
class Unchecked:
    file: str
    reason: str


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    kernels: tuple[Kernel, ...]
    unchecked: tuple[Unchecked, ...]
    is_simulation: bool

    @classmethod
    def from_json(cls, json: Json, is_simulation: bool) -> "Report":
        return cls(
            tuple(map(Finding.from_json, json["findings"])),
            tuple(_build(Kernel, each, guessed=tuple(each["guessed"])) for each in json["kernels"]),
            tuple(_build(Unchecked, each) for each in json["unchecked"]),
            is_simulation,
        )

    @property
    def faults(self) -> tuple[Finding, ...]:
        """The errors and warnings, other than those of gaps."""
        return tuple(each for each in self._about_code if each.severity != "note")

    @property
    def _about_code(self) -> tuple[Finding, ...]:
        return tuple(each for each in self.findings if each.rule != GAP_RULE)

    @property
    def gaps(self) -> tuple[str, ...]:
        """A line for each thing that was not checked to its end."""
        lines = [f"{each.file}: not checked: {each.reason}" for each in self.unchecked]
        if self.is_simulation:
            short = [each for each in self.kernels if each.simulated != "complete"]
            lines += [f"{each.demangled}: not fully simulated: {each.reason}" for each in short]
            lines += [] if self.kernels else ["there is no kernel to simulate"]
        named = {
            each.name
            for each in self.kernels
            if self.is_simulation and each.simulated != "complete"
        }
        others = (
            each for each in self.findings if each.rule == GAP_RULE and each.kernel not in named
        )
        lines += [line for each in others if (line := f"{each.file}: {each.sentence}") not in lines]
        return tuple(lines)

    def assert_clean(self, *, allow_gaps: bool = False) -> None:
        """Raises AssertionError on a fault or a gap, with all of them as its message."""
        __tracebackhide__ = True  # for pytest
        lines = [*map(str, self.faults), *(() if allow_gaps else self.gaps)]
        if lines:
            raise AssertionError("\n".join(lines))

    def __bool__(self) -> NoReturn:
        raise TypeError("a report is neither true nor false; use assert_clean() or faults")

    def __str__(self) -> str:
        return "\n".join([*map(str, self._about_code), *self.gaps])


@dataclass(frozen=True)
class Fixed:
    data: bytes
    changed: bool
    left: Report  # of a check of the result

    @property
    def text(self) -> str:
        return self.data.decode()


@dataclass(frozen=True)
class Variable:
    name: str
    demangled: str
    storage: Literal["static", "dynamic", "sized-extern"]
    offset: int
    size: int
    align: int
    padding: int


@dataclass(frozen=True)
class Layout:
    """One kernel's shared window."""

    name: str
    demangled: str
    arch: str
    reserved_bytes: int
    static_bytes: int
    dynamic_offset: int | None
    dynamic_limit: int | None
    dynamic_limit_opt_in: int | None
    may_grow: bool
    may_shrink: bool
    variables: tuple[Variable, ...]

    @classmethod
    def from_json(cls, json: Json) -> "Layout":
        variables = tuple(_build(Variable, each) for each in json["variables"])
        return _build(cls, json, variables=variables)
