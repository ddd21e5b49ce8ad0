"""The values that instructions are tried on, as bits, for each kind of operand."""

import random

TABLE_LENGTH = 64
WIDTHS = 16, 32, 64
# The bits of the exponent and of the fraction.
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
PAIRS = {"b16x2": "b16", "f16x2": "f16", "bf16x2": "bf16"}
# Where some format or integer type ends.
LIMITS = [-149, -133, -126, -24, -16, -14, -9, -6, 7, 8, 15, 16, 31, 32, 63, 64, 127]
SIZES = [0.25, 1.5, 2.5, 3.0, 127.5, 255.5, 32768.5, 2.0**31, 2.0**32, 2.0**63, 2.0**64]


def width_of(kind):
    if kind in FORMATS:
        return 1 + sum(FORMATS[kind])
    return int(kind[1:]) if kind in ("b16", "b64") else 32


def integer_edges(bits):
    powers = [each for each in (7, 8, 15, 16, 23, 24, 31, 32, 63) if each < bits]
    edges = [0, 0, 0, 1, 1, 2, 3, 7, -1, -1, -2, -3, -(2 ** (bits - 1)), 1 - 2 ** (bits - 1)]
    edges += [near for power in powers for near in (2**power, 2**power - 1, -(2**power) - 1)]
    # Each lies just past halfway between two floats, which rounding by way of a double misses.
    edges += [2**60 + 2**36 + 1, -(2**55) - 2**31 - 1, 2**63 + 2**39 + 1] * (bits == 64)
    return [each % 2**bits for each in edges]


def real_edges(kind):
    exponent_bits, fraction_bits = FORMATS[kind]
    tiny, bias = 1 << fraction_bits, 2 ** (exponent_bits - 1) - 1
    one, infinity, sign = bias * tiny, (2 * bias + 1) * tiny, 1 << (exponent_bits + fraction_bits)
    sizes = [0, 1, tiny - 1, tiny, one - tiny, one - 1, one, one + 1, infinity - 1, infinity]
    for size in SIZES:
        exponent = int(size * 4).bit_length() - 3
        sizes.append(min(one + (exponent - 1) * tiny + int(size / 2**exponent * tiny), infinity))
    nans = [sign - 1, infinity + 5, sign + infinity + tiny // 2 + 3, sign - 9]
    # Both round to the least normal float, and .ftz flushes only the first.
    others = [0x380FFFFFE0000000, 0x380FFFFFF8000000] * (kind == "f64")
    # Their product lies just below the least normal number, and is rounded up to it.
    others += [2 * tiny - 2, one - tiny + 1]
    return [size + s for size in sizes for s in (0, sign)] + nans + others


def random_real(kind, chance):
    """Its fraction is short, or one off a short one, so that ties and near ties are common."""
    exponent_bits, fraction_bits = FORMATS[kind]
    bias = 2 ** (exponent_bits - 1) - 1
    middle = chance.choice([0, 0, 0, chance.choice(LIMITS), chance.randint(-bias, bias), -bias])
    field = max(0, min(2 * bias, bias + middle + chance.randint(-2, 2)))
    digits = min(fraction_bits, chance.choice([1, 3, 4, 8, 11, 24, 52, 52]))
    fraction = chance.getrandbits(digits) << (fraction_bits - digits)
    size = abs((field << fraction_bits) + fraction + chance.choice([0, 0, 1, -1]))
    return chance.getrandbits(1) << (exponent_bits + fraction_bits) | size


def random_value(kind, chance):
    if kind in FORMATS:
        return random_real(kind, chance)
    if kind in PAIRS:
        return random_value(PAIRS[kind], chance) << 16 | random_value(PAIRS[kind], chance)
    if kind[0] != "b":
        return chance.choice(TABLES[kind])
    bits = width_of(kind)
    size = chance.getrandbits(chance.choice([chance.randint(1, bits), bits]))
    return chance.choice([size, -size]) % 2**bits


def make_tables(chance):
    small = [*range(34), 0, 1, 8, 16, 24, 31, 32, 40, 47, 48, 56, 62, 63, 64, 65, 128, 255]
    large = [256, 257, 288, 2**16, 2**16 + 1, 2**31, 2**32 - 1]
    tables = {f"b{bits}": integer_edges(bits) for bits in WIDTHS}
    tables |= {kind: real_edges(kind) for kind in FORMATS}
    for kind, table in tables.items():
        table += [random_value(kind, chance) for _ in range(TABLE_LENGTH - len(table))]
    for kind, part in PAIRS.items():
        highs = chance.sample(tables[part], TABLE_LENGTH)
        tables[kind] = [high << 16 | low for high, low in zip(highs, tables[part], strict=True)]
    return tables | {
        "place": (small * 2)[:TABLE_LENGTH],
        "count": (large + small * 2)[:TABLE_LENGTH],
        "lane": [*range(32)] * 2,
        "offset": [each % 2**32 for each in range(-32, 32)],
    }


TABLES = make_tables(random.Random(0))
