"""Lends the CPU tensors of a Triton launch to the stand-in GPU, with their true bounds."""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import smemfix_driver

# No process has its heap lower.
LOWEST_ADDRESS = 1 << 22


class Span(NamedTuple):
    start: int
    end: int
    name: str


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Opens tuples, tensor descriptors and what `triton.reinterpret` returns."""
    if isinstance(value, tuple):
        for index, member in enumerate(value):
            yield from leaves(f"{name}[{index}]", member)
    elif hasattr(value, "base") and not hasattr(value, "__array_interface__"):
        yield from leaves(name, value.base)
    else:
        yield name, value


def span_of(name: str, value: Any) -> Span | None:
    """A kernel may rightly go past a view, so the bounds are those of what owns the memory."""
    if hasattr(value, "untyped_storage"):
        storage = value.untyped_storage()
        start, size = storage.data_ptr(), storage.nbytes()
    elif hasattr(value, "__array_interface__") and hasattr(value, "data_ptr"):
        while hasattr(value.base, "__array_interface__"):
            value = value.base
        start, size = value.__array_interface__["data"][0], value.nbytes
    else:
        return None
    return Span(start, start + size, name) if start and size else None


def possible_addresses(value: Any) -> Any:
    """As a tensor of torch's, or None."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, int) and LOWEST_ADDRESS <= value < 1 << 63:
        return torch.tensor([value])
    if torch and isinstance(value, torch.Tensor) and str(value.dtype).endswith("int64"):
        numbers = value.view(torch.int64) if value.is_cpu else torch.tensor([])
        large = numbers[numbers >= LOWEST_ADDRESS]
        return large if large.numel() else None
    return None


def pointed_at(values: Iterable[Any]) -> Iterator[Span]:
    """The tensors whose address is among the values or their elements, as in a grouped GEMM."""
    pending = [each for each in map(possible_addresses, values) if each is not None]
    if not pending:
        return
    torch = sys.modules["torch"]
    plain = torch.Tensor, torch.nn.Parameter
    tensors = (each for each in gc.get_objects() if type(each) in plain)
    others = [(each, span_of("", each)) for each in tensors if each.layout == torch.strided]
    while pending:
        addresses = pending.pop()
        for at, (tensor, span) in enumerate(others):
            if span and ((addresses >= span.start) & (addresses < span.end)).any():
                yield span._replace(name="a tensor that is passed by its address")
                others[at] = tensor, None
                pending += [each for each in [possible_addresses(tensor)] if each is not None]


def join_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Of several names for one storage the first counts."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda each: each.start):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined


@contextlib.contextmanager
def lent(arguments: Iterable[tuple[str, Any]]) -> Iterator[None]:
    """The host may read them at once, so this waits for the launch, and raises its fault."""
    values = [leaf for name, value in arguments for leaf in leaves(name, value)]
    spans = [*filter(None, (span_of(*each) for each in values))]
    spans += pointed_at(value for _, value in values)
    starts = [
        start
        for start, end, name in join_overlaps(spans)
        if smemfix_driver.lend(start, end - start, name)
    ]
    try:
        yield
    finally:
        faults = [smemfix_driver.take_back(start) for start in starts]
    if any(faults):
        raise RuntimeError(f"the launch failed with {faults[0]}; smemfix reports why")
