"""Each spelling of arithmetic that sm_90 has."""

import itertools
import random
import re
from typing import NamedTuple

from .edges import FORMATS, PAIRS

INTEGERS = "{u16,u32,u64,s16,s32,s64}"
LONG = "{u32,s32,u64,s64}"
WORDS = "{u32,s32}"
BITS = "{b16,b32,b64}"
ROUNDED = "{rn,rz,rm,rp}"
HALVES = "{ftz.,}{f16,f16x2}"
BFLOATS = "{bf16,bf16x2}"
ORDERED = "eq,ne,lt,le,gt,ge"
JOINTS = "{,.and,.or,.xor}"


class Form(NamedTuple):
    """Each operand is a key of edges.TABLES, "pred", "!pred", "b8" or "constant". That of a video
    instruction may have a sign and a selector. "carry" and "borrow" stand for the flag, as a sum or
    a difference writes or reads it."""

    opcode: str
    results: list
    inputs: list

    def __str__(self):
        return f"{self.opcode} {'|'.join(self.results)}, {', '.join(self.inputs)}"

    @property
    def name(self):
        return self.opcode.partition(".")[0]

    @property
    def vector_length(self):
        return next((count for count in (2, 4, 8) if f".v{count}." in self.opcode), 1)


def spellings(pattern):
    """Expands braces as a shell does, in each of the words."""
    return [
        "".join(parts)
        for word in pattern.split()
        for parts in itertools.product(*(each.split(",") for each in re.split("[{}]", word)))
    ]


def kind_of(type):
    if type in FORMATS or type in PAIRS or type == "pred":
        return type
    others = {"tf32": "f32", "e4m3x2": "b16", "e5m2x2": "b16"}
    return others.get(type, "b" + type[1:])


def forms(pattern, operands):
    """In "T = T count", T is the opcode's last type and D the one before it; W is twice as wide."""
    found = []
    for opcode in spellings(pattern):
        *_, before, last = ["", *opcode.split(".")]
        kinds = {"T": kind_of(last), "D": kind_of(before), "W": "b32" if "16" in last else "b64"}
        sides = ([kinds.get(each, each) for each in side.split()] for side in operands.split("="))
        found.append(Form(opcode, *sides))
    return found


def integers():
    return [
        *forms("{add,sub,mul.lo,mul.hi,div,rem,min,max}." + INTEGERS, "T = T T"),
        *forms("{add,sub}.sat.s32 {add,min,max}.{u,s}16x2 {min,max}.relu.s{32,16x2}", "T = T T"),
        *forms("{mad.lo,mad.hi,sad}." + INTEGERS + " mad{,24}.hi.sat.s32", "T = T T T"),
        *forms("mul.wide.{u,s}{16,32}", "W = T T"),
        *forms("mad.wide.{u,s}{16,32}", "W = T T W"),
        *forms("mul24.{lo,hi}." + WORDS, "T = T T"),
        *forms("mad24.{lo,hi}." + WORDS, "T = T T T"),
        *forms("{dp4a,dp2a.lo,dp2a.hi}." + f"{WORDS}.{WORDS}", "T = T T T"),
        *forms("{neg,abs}.s{16,32,64}", "T = T"),
    ]


def carries():
    found = []
    for name, inputs in {"add": "T T", "sub": "T T", "mad{}.{lo,hi}": "T T T"}.items():
        plain = name.replace("{}", "")
        chained = name.replace("{}", "c") if "{}" in name else name + "c"
        for flag in "carry", "borrow":
            found += forms(f"{plain}.cc.{LONG}", f"T {flag} = {inputs}")
            found += forms(f"{chained}.{LONG}", f"T = {inputs} {flag}")
            found += forms(f"{chained}.cc.{LONG}", f"T {flag} = {inputs} {flag}")
    return found


def bits():
    return [
        *forms("{and,or,xor}.{pred,b16,b32,b64}", "T = T T"),
        *forms("{not,mov}.pred brev.b{32,64} {not,cnot,mov}." + BITS, "T = T"),
        *forms(f"shl.{BITS} shr.{BITS} shr.{INTEGERS} szext.{{wrap,clamp}}.{WORDS}", "T = T count"),
        *forms("bfe." + LONG, "T = T place place"),
        *forms("bfi.b{32,64}", "T = T T place place"),
        *forms("{popc,clz}.b{32,64} bfind{,.shiftamt}." + LONG, "b32 = T"),
        *forms("prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "b32 = b32 b32 b32"),
        *forms("lop3.b32", "T = T T T constant") * 8,
        *forms("lop3.{and,or}.b32", "T pred = T T T constant pred"),
        *forms("shf.{l,r}.{wrap,clamp}.b32", "T = T T count"),
        *forms("bmsk.{wrap,clamp}.b32", "T = count count"),
        *forms("fns.b32", "T = T lane offset"),
        *forms(f"selp.{BITS} selp.{INTEGERS} selp.f{{32,64}}", "T = T T pred"),
    ]


def reals():
    floats = "{ftz.,}{sat.,}f32"
    halves = "{ftz.,}{sat.,}{f16,f16x2}"
    extremes = "{min,max}.{,NaN.}{,xorsign.abs.}"
    return [
        *forms("{add,sub,mul}.{,rn.,rz.,rm.,rp.}" + floats, "T = T T"),
        *forms("{add,sub,mul}.{,rn.,rz.,rm.,rp.}f64", "T = T T"),
        *forms(f"{{fma,mad}}.{ROUNDED}.{floats} {{fma,mad}}.{ROUNDED}.f64", "T = T T T"),
        *forms(f"div.{ROUNDED}.{{f32,ftz.f32,f64}}", "T = T T"),
        *forms(f"{{sqrt,rcp}}.{ROUNDED}.{{f32,ftz.f32,f64}}", "T = T"),
        *forms(f"{{add,sub,mul}}.{{,rn.}}{halves} {{add,sub,mul}}.{{,rn.}}{BFLOATS}", "T = T T"),
        *forms(f"fma.rn.{halves} fma.rn.{{ftz.,}}relu.{{f16,f16x2}}", "T = T T T"),
        *forms(f"fma.rn.{{,relu.}}{BFLOATS} fma.rn.oob.{{,relu.}}{{,b}}f16{{,x2}}", "T = T T T"),
        *forms(f"{extremes}{{ftz.,}}{{f32,f16,f16x2}} {extremes}{BFLOATS}", "T = T T"),
        *forms("{min,max}.f64 copysign.f{32,64}", "T = T T"),
        *forms(f"{{neg,abs}}.{{f32,ftz.f32,f64,bf16,bf16x2}} {{neg,abs}}.{HALVES}", "T = T"),
    ]


def holds_all(to, source):
    more_bits = int(to[1:]) - int(source[1:])
    return more_bits >= 0 if to[0] == source[0] else to[0] == "s" and more_bits > 0


def conversion(to, source):
    """The pattern of all the modifiers that it may have."""
    is_bfloat = "bf16" in (to, source)
    flush, saturate = "{,ftz.}" * ("f32" in (to, source)), "{,sat.}" * (not is_bfloat)
    integral = "{rni,rzi,rmi,rpi}."
    if source not in FORMATS and to not in FORMATS:
        return "" if holds_all(to, source) else saturate
    if to not in FORMATS:
        return integral + flush + saturate
    if to == source:
        return "{,rni.,rzi.,rmi.,rpi.}" + flush + saturate
    is_exact = source in FORMATS and to in ("f32", "f64") and source != "f64"
    return f"{ROUNDED}." * (not is_exact) + flush + saturate


def conversions():
    types = [*spellings("{u,s}{8,16,32,64}"), *FORMATS]
    pairs = itertools.product(types, types)
    pairs = [each for each in pairs if "bf16" not in each or not {"u8", "s8"} & set(each)]
    narrowing = "cvt.{rn,rz}.{,relu.}{,satfinite.}"
    return [
        *(f for to, a in pairs for f in forms(f"cvt.{conversion(to, a)}{to}.{a}", "D = T")),
        *forms("cvt.{rn,rz}.{relu,satfinite,relu.satfinite}.{f16,bf16}.f32", "D = T"),
        *forms(narrowing + "{f16x2,bf16x2}.f32", "D = T T"),
        *forms("cvt.{rna,rna.satfinite,rn,rz,rn.relu,rz.relu}.tf32.f32", "D = T"),
        *forms("cvt.rn.satfinite.{,relu.}{e4m3x2,e5m2x2}.f32", "D = T T"),
        *forms("cvt.rn.satfinite.{,relu.}{e4m3x2,e5m2x2}.f16x2", "D = T"),
        *forms("cvt.rn.{,relu.}f16x2.{e4m3x2,e5m2x2}", "D = T"),
        *forms("cvt.pack.sat.{u,s}16.s32", "T = T T"),
        *forms("cvt.pack.sat.{u,s}{2,4,8}.s32.b32", "T = T T T"),
    ]


def comparisons():
    tests = {
        "b": "{eq,ne}",
        "s": f"{{{ORDERED}}}",
        "u": f"{{{ORDERED},lo,ls,hi,hs}}",
        "f": f"{{{ORDERED},{ORDERED.replace(',', 'u,')}u,num,nan}}",
    }
    results = {"f16": "u16 s16 u32 s32 f16 bf16", "bf16": "u16 s16 u32 s32"}
    results |= {pair: f"u32 s32 {pair}" for pair in PAIRS}
    found = []
    for type in spellings(f"{BITS} {INTEGERS} {{f32,ftz.f32,f64}} {HALVES} {BFLOATS}"):
        flush, _, name = type.rpartition(".")
        # `set` goes round its result types, for all the combinations would be thousands.
        turns = itertools.cycle(results.get(name, "u32 s32 f32 f16 bf16").split())
        for modes in spellings(tests["f" if "f" in name else name[0]] + JOINTS):
            inputs = "T T" + " !pred" * ("." in modes)
            count = 1 if name in ("f16", "bf16") else 2
            found += forms(f"setp.{modes}.{type}", f"{'pred ' * count}= {inputs}")
            result = next(turns)
            is_odd = result == "bf16" and flush
            if not is_odd and not ("f16" in result and re.match("lo|ls|hi|hs", modes)):
                found += forms(
                    f"set.{modes}.{flush + '.' * bool(flush)}{result}.{name}", f"D = {inputs}"
                )
    selected = "{b16,b32,b64,u16,u32,u64,s16,s32,s64,f32,f64}"
    return [
        *found,
        *forms("testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64}", "pred = T"),
        *forms(f"slct.{selected}.s32 slct.{{,ftz.}}{selected}.f32", "D = D D T"),
    ]


def is_as_in_manual(form):
    """ptxas 13.0 emulates the scalar video instructions, and in some cases not by the manual."""
    types = [each for each in form.opcode.split(".") if each in ("u32", "s32")]
    is_whole = ["." not in each for each in form.inputs[:2]]
    if form.name == "vmad":
        is_signed = "s32" in types[1:] or "-" in str(form)
        has_unsigned_word = ("u32", True) in zip(types[1:], is_whole, strict=True)
        return not re.search("sat|shr", form.opcode) or (is_signed and not has_unsigned_word)
    if form.name == "vset":
        return form.results != ["b32.h1"] and not re.match(r"vset\.s32.*(min|max)", form.opcode)
    if form.opcode.endswith(("min", "max")):
        return types[0] == "s32" and form.name != "vshl" and not any(is_whole)
    if ".sat" in form.opcode:
        return form.results == ["b32"] and (types[0] == "s32" or len(set(types[1:])) == 1)
    return form.results != ["b32.h1"]


def videos():
    """Selectors are drawn by chance, for all of them would be millions."""
    chance, found = random.Random(0), []

    def part(choices="{,,,.b0,.b1,.b2,.b3,.h0,.h1}"):
        return "b32" + chance.choice(spellings(choices))

    def parts(count):
        digits = "".join(str(chance.randrange(2 * count)) for _ in range(count))
        return "b32" + chance.choice(["", f".{'h' if count == 2 else 'b'}{digits}"])

    signs = f"{WORDS}.{WORDS}"
    arithmetic = "{vadd,vsub,vabsdiff,vmin,vmax}"
    scalar = f"{arithmetic}.{WORDS}.{signs}{{,.sat}} vset.{signs}.{{{ORDERED}}} "
    for opcode in spellings(scalar + f"{{vshl,vshr}}.{signs}.u32{{,.sat}}.{{clamp,wrap}}"):
        inputs = [part(), part().replace("b32", "count") if "vsh" in opcode else part()]
        found += [
            Form(opcode, ["b32"], inputs),
            Form(opcode, [part("{.b0,.b1,.b2,.b3,.h0,.h1}")], [part(), inputs[1], "b32"]),
            *(
                Form(f"{opcode}.{x}", ["b32"], [part(), inputs[1], "b32"])
                for x in ("add", "min", "max")
            ),
        ]
    for opcode in spellings(f"vmad.{WORDS}.{signs}{{,.po}}{{,.sat}}{{,.shr7,.shr15}}"):
        for negated in ["   "] if ".po" in opcode else ["   ", "-  ", " - ", "  -", "---"]:
            operands = zip(negated, [part(), part(), "b32"], strict=True)
            found.append(Form(opcode, ["b32"], [(sign + each).strip() for sign, each in operands]))
    found = list(filter(is_as_in_manual, found))
    masks = {2: "{,.h0,.h1,.h10}", 4: "{,,,.b0,.b1,.b10,.b2,.b21,.b3,.b30,.b310,.b32,.b321,.b3210}"}
    for count, mask in masks.items():
        pattern = f"{arithmetic[:-1]},vavrg}}{count}.{WORDS}.{signs}{{,.sat,.add}}"
        for opcode in spellings(f"{pattern} vset{count}.{signs}.{{{ORDERED}}}{{,.add}}"):
            found.append(Form(opcode, [part(mask)], [parts(count), parts(count), "b32"]))
    return found


def approximations():
    return [
        *forms("{ex2,lg2,sin,cos,rcp,sqrt,rsqrt}.approx.{,ftz.}f32 rsqrt.approx.f64", "T = T"),
        *forms("tanh.approx.{f32,f16,f16x2,bf16,bf16x2} {rcp,rsqrt}.approx.ftz.f64", "T = T"),
        *forms("ex2.approx.{f16,f16x2,ftz.bf16,ftz.bf16x2}", "T = T"),
        *forms("div.{approx,full}.{,ftz.}f32", "T = T T"),
    ]


def atomics():
    """The first input is what memory holds, and the result is what it holds afterwards."""
    pattern = "{add,min,max}.{u32,s32,u64} {min,max}.s64 {inc,dec}.u32 {and,or,xor}.b{32,64} "
    pattern += "add.f{32,64} add.noftz.{,b}f16{,x2}"
    scalars = [f"{{atom,red}}{{,.global,.shared}}.{each}" for each in pattern.split()]
    vectors = "{atom,red}.global.{add,min,max}.noftz.{v2.,v4.}{,b}f16{,x2} "
    vectors += "{atom,red}.global.{add,min,max}.noftz.v8.{,b}f16 {atom,red}.global.add.v{2,4}.f32"
    return forms(" ".join([*scalars, vectors]), "T = T T")


FAMILIES = [integers() + carries(), bits(), reals(), conversions(), comparisons(), videos()]
