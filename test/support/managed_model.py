"""A model of the host IR in which each flang unit has its own pointer to a managed variable."""

HOST = 'target triple = "x86_64-unknown-linux-gnu"\n'
BASES = {
    "definer": "@{} = global [4 x i32] zeroinitializer",
    "common": "@{} = common global [4 x i32] zeroinitializer",
    "user": "@{} = external global [4 x i32]",
    "optimised user": "; @{} is gone",
    "local": "@{} = internal global [4 x i32] zeroinitializer",
}


def unit(name, variables, suffix=".managed.ptr"):
    """`variables` maps each variable to its role. NAME_N() returns the address of the Nth."""
    lines, registrations = [HOST], []
    for index, (variable, role) in enumerate(variables.items()):
        text = f"[{len(variable) + 1} x i8]"
        lines += [
            BASES[role].format(variable),
            f'@{variable}{suffix} = internal global i8* null, section "__nv_managed_data__"',
            f'@name{index} = private constant {text} c"{variable}\\00"',
            f"define i8* @{name}_{index}() {{\n  %p = load i8*, i8** @{variable}{suffix}\n  ret i8* %p\n}}",
        ]
        registrations.append(
            f"  call void @_FortranACUFRegisterManagedVariable(i8* %image, i8** @{variable}{suffix}, "
            f"i8* getelementptr ({text}, {text}* @name{index}, i32 0, i32 0), i64 16)"
        )
    lines += [
        "define internal void @__cudaFortranConstructor() {",
        "  %image = call i8* @_FortranACUFRegisterModule(i8* null)",
        *registrations,
        "  call void @_FortranACUFInitModule(i8* %image)",
        "  ret void\n}",
        "@llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }] "
        "[{ i32, void ()*, i8* } { i32 0, void ()* @__cudaFortranConstructor, i8* null }]",
        "declare i8* @_FortranACUFRegisterModule(i8*)",
        "declare void @_FortranACUFRegisterManagedVariable(i8*, i8**, i8*, i64)",
        "declare void @_FortranACUFInitModule(i8*)",
    ]
    return "\n".join(lines) + "\n"
