"""What Triton needs under `smemfix run --gpu`. Its kernels are compiled and run as always."""

from __future__ import annotations

from typing import Any

import smemfix_driver
from smemfix_run import around


def watch_triton_compiler(module: Any) -> None:
    """The driver gets only the cubin, and perhaps in another process, as under torch.compile."""

    @around(module.CompiledKernel, "__init__")
    def keep_ptx(original: Any, self: Any, /, *arguments: Any, **keywords: Any) -> None:
        original(self, *arguments, **keywords)
        if "cubin" in self.asm and "ptx" in self.asm:
            smemfix_driver.keep_ptx(self.asm["cubin"], self.asm["ptx"])


WATCHERS = [("triton.compiler.compiler", watch_triton_compiler)]
