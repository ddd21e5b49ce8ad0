"""The errors that the PTX manual allows the approximate instructions."""

import math
import struct

from .edges import FORMATS, PAIRS


def decode(kind, bits):
    if kind == "bf16":
        kind, bits = "f32", bits << 16
    code, size = {"f16": ("<e", 2), "f32": ("<f", 4), "f64": ("<d", 8)}[kind]
    return struct.unpack(code, (bits % 256**size).to_bytes(size, "little"))[0]


def divide(a, b):
    return a / b if b else a * math.copysign(math.inf, b)


def root(x):
    return math.sqrt(x) if x >= 0 else math.nan


def periodic(function):
    return lambda x: function(x) if math.isfinite(x) else math.nan


FUNCTIONS = {
    "ex2": lambda x: math.inf if x > 200 else 2.0**x,
    "lg2": lambda x: math.log2(x) if x > 0 else -math.inf if x == 0 else math.nan,
    "sin": periodic(math.sin),
    "cos": periodic(math.cos),
    "tanh": math.tanh,
    "sqrt": root,
    "rcp": lambda x: divide(1, x),
    "rsqrt": lambda x: divide(1, root(x)),
    "div": divide,
}
# As powers of two. An error of n units in the last place is at most n * 2**-23 of the result.
RELATIVE_ERRORS = {
    "f32": {
        "ex2": -21.6,
        "lg2": -22,
        "tanh": -11,
        "sqrt": -23,
        "rcp": -23,
        "rsqrt": -22.9,
        "div": -22,
    },
    "f16": {"ex2": -9.9},
    "bf16": {"ex2": -7},
    "f64": {"rcp": -19, "rsqrt": -19},  # with .ftz they keep 20 bits; the manual says no more
}


def allowed_error(name, kind, x, truth):
    if name in ("sin", "cos"):
        return 2**-20.5 if abs(x) <= 2 * math.pi else 2**-14.7 if abs(x) <= 100 * math.pi else 2
    if name == "tanh" and kind != "f32":
        return 2**-10.987 if kind == "f16" else 2**-8
    if name == "lg2" and 0.5 < x < 2:
        return 2**-22
    return abs(truth) * 2 ** RELATIVE_ERRORS[kind][name]


def is_close(form, kind, inputs, result):
    exponent_bits, fraction_bits = FORMATS[kind]
    bias = 2 ** (exponent_bits - 1) - 1
    tiny, huge, flushes = (
        2.0 ** (1 - bias),
        2.0**bias * (2 - 2.0**-fraction_bits),
        ".ftz" in form.opcode,
    )
    inputs = [math.copysign(0, x) if flushes and abs(x) < tiny else x for x in inputs]
    if form.opcode.startswith("div.approx") and abs(inputs[1]) > 2.0**126:
        inputs[1] *= math.inf
    truth = FUNCTIONS[form.name](*inputs)
    if not math.isfinite(truth) or not (truth or form.name == "lg2"):
        return repr(truth) == repr(result)
    error = allowed_error(form.name, kind, inputs[0], truth)
    if math.isinf(result):
        return abs(truth) + error > huge and truth * result > 0
    if flushes and not result:
        return abs(truth) <= tiny + error
    return abs(result - truth) <= error + 2 * tiny * 2.0**-fraction_bits


def misses(form, columns, outputs):
    """The inputs for which the result is too far off, and that result."""
    kind = PAIRS.get(form.inputs[0], form.inputs[0])
    found = []
    if form.opcode.endswith("ftz.f64"):
        columns = [[each >> 32 << 32 for each in columns[0]]]
    for shift in [0, 16] if form.inputs[0] in PAIRS else [0]:
        for row in zip(*columns, outputs, strict=True):
            *inputs, result = (decode(kind, each >> shift) for each in row)
            if not is_close(form, kind, inputs, result):
                found.append((*inputs, result))
    return found
