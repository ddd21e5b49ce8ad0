"""Calls smemfix.h on PTX, and gives the results in the shape of the tool's JSON."""

import contextlib
import ctypes
import functools
import itertools
from collections.abc import Iterator
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from typing import Any

from ._installation import LIBRARY, prefix
from ._results import Error, Finding, Json
from ._source import Source

OK, OUT_OF_MEMORY = 0, 3
_OPTIONS_OF_THE_TOOL = {"--launches", "--baseline", "--write-baseline", "--jobs", "--llvm"}


def _struct(**members: Any) -> type[ctypes.Structure]:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(members.items())})


# Those that are reached by pointer may have more members after these.
_Related = _struct(file=c_char_p, line=c_uint, column=c_uint, message=c_char_p)
_Witness = _struct(offset=c_uint64, size=c_uint64, thread_count=c_size_t, threads=c_uint32 * 3 * 2)
_Finding = _struct(
    rule=c_char_p,
    severity=c_int,
    repaired=c_bool,
    symbol=c_char_p,
    demangled=c_char_p,
    message=c_char_p,
    function=c_char_p,
    file=c_char_p,
    line=c_uint,
    column=c_uint,
    value=c_void_p,
    kernel=c_char_p,
    arch=c_char_p,
    related_count=c_size_t,
    related=POINTER(_Related),
    witness=POINTER(_Witness),
    space=c_char_p,
    label=c_char_p,
    launch=c_char_p,
    help=c_char_p,
    note=c_char_p,
)
_Coverage = _struct(
    name=c_char_p,
    demangled=c_char_p,
    arch=c_char_p,
    simulated=c_int,
    reason=c_char_p,
    launch=c_char_p,
    dynamic_bytes_used=c_uint64,
    accesses=c_uint64,
    accesses_reached=c_uint64,
    span_count=c_size_t,
    spans=c_void_p,
    guessed=c_uint,
    launches=c_uint64,
    blocks=c_uint64,
    blocks_run=c_uint64,
    excuses=c_uint32 * 32,
)
_Variable = _struct(
    name=c_char_p,
    demangled=c_char_p,
    storage=c_int,
    offset=c_uint64,
    size=c_uint64,
    align=c_uint32,
    padding=c_uint64,
)
_Kernel = _struct(
    name=c_char_p,
    demangled=c_char_p,
    arch=c_char_p,
    reserved_bytes=c_uint64,
    static_bytes=c_uint64,
    has_dynamic=c_bool,
    dynamic_offset=c_uint64,
    has_limits=c_bool,
    dynamic_limit=c_uint64,
    dynamic_limit_opt_in=c_uint64,
    may_grow=c_bool,
    may_shrink=c_bool,
    variable_count=c_size_t,
    variables=POINTER(POINTER(_Variable)),
)

_ON_PTX = (c_int, c_char_p, c_size_t, c_void_p, POINTER(c_void_p))
# The result's type, and then the parameters'.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "options_new": (c_void_p,),
    "options_free": (None, c_void_p),
    "options_set": (c_int, c_void_p, c_char_p),
    "options_error": (c_char_p, c_void_p),
    "ptx_check": _ON_PTX,
    "ptx_fix": _ON_PTX,
    "ptx_layout": _ON_PTX,
    "report_free": (None, c_void_p),
    "report_finding": (POINTER(_Finding), c_void_p, c_size_t),
    "report_coverage": (POINTER(_Coverage), c_void_p, c_size_t),
    "report_kernel": (POINTER(_Kernel), c_void_p, c_size_t),
    "report_ptx": (c_void_p, c_void_p, POINTER(c_size_t)),
}


@functools.cache
def _functions() -> dict[str, Any]:
    library = ctypes.CDLL(str(prefix() / LIBRARY))
    return {
        name: ctypes.CFUNCTYPE(*types)((f"smemfix_{name}", library))
        for name, types in _FUNCTIONS.items()
    }


def _call(name: str, *arguments: object) -> Any:
    return _functions()[name](*arguments)


def _members(struct: Any) -> Json:
    values = ((name, getattr(struct, name)) for name, _ in struct._fields_)
    return {k: v.decode(errors="replace") if isinstance(v, bytes) else v for k, v in values}


def _each(getter: str, report: c_void_p) -> Iterator[Json]:
    pointers = (_call(getter, report, index) for index in itertools.count())
    return (_members(pointer.contents) for pointer in itertools.takewhile(bool, pointers))


def _findings(report: c_void_p, name: str) -> Iterator[Json]:
    for finding in _each("report_finding", report):
        related = [_members(each) for each in finding["related"][: finding["related_count"]]]
        for place in finding, *related:
            place["file"] = place["file"] or name
        witness = _members(finding["witness"].contents) if finding["witness"] else None
        if witness:
            witness["threads"] = [list(t) for t in witness["threads"][: witness["thread_count"]]]
        severity = ("note", "warning", "error")[finding["severity"]]
        yield finding | {"severity": severity, "related": related, "witness": witness}


def takes(words: list[str]) -> bool:
    return not any(word.partition("=")[0] in _OPTIONS_OF_THE_TOOL for word in words)


@contextlib.contextmanager
def _report(function: str, source: Source, words: list[str]) -> Iterator[c_void_p]:
    options, report = _call("options_new"), c_void_p()
    try:
        if not options:
            raise MemoryError
        for word in words:
            if _call("options_set", options, word.encode()) != OK:
                raise Error(_call("options_error", options).decode(errors="replace"))
        text = source.read_bytes()
        status = _call(function, text, len(text), options, ctypes.byref(report))
        if status == OUT_OF_MEMORY:
            raise MemoryError
        if status != OK:
            reasons = map(Finding.from_json, _findings(report, source.name)) if report else ()
            raise Error("\n".join(map(str, reasons)) or f"{source.name} is unusable")
        globs = [word for word in words if word.startswith("--kernel=")]
        if globs and not _call("report_coverage", report, 0):
            raise Error(f"{' '.join(globs)} matches no kernel")
        yield report
    finally:
        _call("report_free", report)
        _call("options_free", options)


def check(source: Source, options: list[str]) -> Json:
    with _report("ptx_check", source, options) as report:
        kernels = list(_each("report_coverage", report))
        for kernel in kernels:
            if not kernel["simulated"]:
                kernel["dynamic_bytes_used"] = None
            kernel["simulated"] = ("no", "partial", "complete")[kernel["simulated"]]
            parts = enumerate(("block", "grid", "args", "data"))
            kernel["guessed"] = [name for bit, name in parts if kernel["guessed"] >> bit & 1]
        findings = list(_findings(report, source.name))
        return {"findings": findings, "kernels": kernels, "unchecked": []}


def layout(source: Source, options: list[str]) -> Json:
    with _report("ptx_layout", source, options) as report:
        kernels = list(_each("report_kernel", report))
        for kernel in kernels:
            pointers = kernel["variables"][: kernel["variable_count"]]
            kernel["variables"] = [_members(pointer.contents) for pointer in pointers]
            for variable in kernel["variables"]:
                variable["storage"] = ("static", "dynamic", "sized-extern")[variable["storage"]]
            if not kernel["has_dynamic"]:
                kernel["dynamic_offset"] = None
            if not kernel["has_limits"]:
                kernel["dynamic_limit"] = kernel["dynamic_limit_opt_in"] = None
        return {"kernels": kernels}


def fix(source: Source, options: list[str]) -> bytes:
    with _report("ptx_fix", source, options) as report:
        size = c_size_t()
        text = _call("report_ptx", report, ctypes.byref(size))
        return ctypes.string_at(text, size.value) if text else source.read_bytes()
