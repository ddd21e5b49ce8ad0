"""Statements that call functions."""

from .memory import any_pointer

FUNCTIONS = """
.func (.reg .b32 %sum) in_registers(.reg .b32 %rounds, .reg .b64 %step) {
    .reg .pred %done; .reg .b32 %low, %left;
    cvt.u32.u64 %low, %step; mov.u32 %sum, 1; mov.u32 %left, %rounds;
again:
    setp.eq.u32 %done, %left, 0; @%done ret;
    mad.lo.u32 %sum, %sum, 3, %low; sub.u32 %left, %left, 1; bra again;
}
.func (.param .b32 result) recursive(.param .b32 depth, .param .b32 seed) {
    .local .align 4 .b8 kept[8]; .reg .pred %done; .reg .b32 %depth, %seed, %inner; .reg .b64 %at, %kept;
    ld.param.u32 %depth, [depth]; ld.param.u32 %seed, [seed];
    setp.eq.u32 %done, %depth, 0; @%done bra out;
    and.b32 %inner, %seed, 1; mov.u64 %kept, kept; mad.wide.u32 %at, %inner, 4, %kept;
    st.local.u32 [%at], %seed;
    sub.u32 %depth, %depth, 1; mad.lo.u32 %seed, %seed, 5, %depth;
    {
        .param .b32 a; .param .b32 b; .param .b32 c;
        st.param.b32 [a], %depth; st.param.b32 [b], %seed;
        call (c), recursive, (a, b);
        ld.param.b32 %inner, [c];
    }
    ld.local.u32 %seed, [%at]; mad.lo.u32 %seed, %inner, 7, %seed; add.u32 %seed, %seed, %depth;
out:
    st.param.b32 [result], %seed; ret;
}
.func (.param .b32 result) read_word(.param .b64 pointer) {
    .reg .b64 %at; .reg .b32 %word;
    ld.param.u64 %at, [pointer]; ld.u32 %word, [%at]; st.param.b32 [result], %word; ret;
}
.func write_word(.param .b64 pointer, .param .b32 word) {
    .reg .b64 %at; .reg .b32 %word;
    ld.param.u64 %at, [pointer]; ld.param.u32 %word, [word]; st.u32 [%at], %word; ret;
}
.func leave_if(.reg .b32 %wanted) {
    .reg .pred %leaves;
    setp.ne.u32 %leaves, %wanted, 0; @%leaves exit; ret;
}
""" + "".join(
    f"""
.func (.param .b32 result) by_{name}(.param .b32 a, .param .b32 b) {{
    .reg .b32 %a, %b;
    ld.param.u32 %a, [a]; ld.param.u32 %b, [b]; {name}.u32 %a, %a, %b;
    st.param.b32 [result], %a; ret;
}}"""
    for name in ("add", "sub", "max")
)


def call(w, callee, inputs, returns=True, suffix=""):
    """`inputs` are pairs of a width and a value."""
    w.lines.append("{ .param .b32 result;")
    for i, (bits, value) in enumerate(inputs):
        w.lines.append(f".param .b{bits} input{i}; st.param.b{bits} [input{i}], {value};")
    names = ", ".join(f"input{i}" for i in range(len(inputs)))
    w.do("call", *["(result)"] * returns, callee, f"({names}){suffix}")
    results = [w.get(32, "ld.param.b32", "[result]")] if returns else []
    w.lines.append("}")
    w.fold(*results)


def with_registers(w):
    result, inputs = w.value("b32"), f"({w.pick(w.below(4), 2)}, {w.value('b64')})"
    w.do("call", f"({result})", "in_registers", inputs, guard=w.pick(None, w.predicate()))
    w.fold(result)


def recursion(w):
    """All go equally deep: lanes that do not come back apart, though ptxas takes them as one."""
    call(w, "recursive", [(32, w.below(5, uniform=True)), (32, w.value("b32"))])


def with_pointers(w):
    call(w, "write_word", [(64, any_pointer(w, 4, False)), (32, w.value("b32"))], returns=False)
    call(w, "read_word", [(64, any_pointer(w, 4, True))])


def through_pointer(w):
    names = "by_add", "by_sub", "by_max"
    first, *others = (w.get(64, "mov.u64", name) for name in names)
    for other in others[: w.pick(0, 1, 2, 2)]:
        first = w.get(64, "selp.b64", first, other, w.predicate())
    label = w.fresh("callees")
    prototype = ".callprototype (.param .b32 _) _ (.param .b32 _, .param .b32 _)"
    w.lines.append(f"{label}: {w.pick(prototype, '.calltargets ' + ', '.join(names))};")
    call(w, first, [(32, w.value("b32")), (32, w.value("b32"))], suffix=f", {label}")


def with_structs(w):
    """The callee fills its result with the fields of two structs, in another order."""
    size, name = w.pick(1, 1, 2, 4, 8), w.fresh(w.name + "_fields")
    bits, held = 8 * size, max(16, 8 * size)
    counts = {each: w.pick(1, 3, 5, 7) for each in ("result", "a", "b")}
    declared = {each: f".param .align {size} .b8 {each}[{size * n}]" for each, n in counts.items()}
    fields = [f"[{each}+{size * i}]" for each in "ab" for i in range(counts[each])]
    outputs = [f"[result+{size * i}]" for i in range(counts["result"])]
    w.functions += [
        "\n.func ({result}) {name}({a}, {b}) {{".format(name=name, **declared),
        f".reg .b{held} %field;",
        *(
            f"ld.param.b{bits} %field, {w.pick(*fields)}; st.param.b{bits} {to}, %field;"
            for to in outputs
        ),
        "ret; }",
    ]
    values = [w.value(f"b{held}") for _ in fields]
    w.lines.append("{{ {result}; {a}; {b};".format(**declared))
    for field, value in zip(fields, values, strict=True):
        w.do(f"st.param.b{bits}", field, value)
    w.do("call", "(result)", name, "(a, b)")
    results = [w.get(held, f"ld.param.u{bits}", each) for each in outputs]
    w.lines.append("}")
    w.fold(*results)


ALONE = [with_registers, with_pointers, through_pointer, with_structs]
WITH_BLOCK = [recursion]
