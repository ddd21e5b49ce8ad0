"""Random PTX modules whose kernels store the address of every shared variable that they reach."""

from dataclasses import dataclass, field

TYPES = {".b8": 1, ".u16": 2, ".f32": 4, ".b64": 8, ".v2 .u32": 8, ".v4 .f32": 16}


@dataclass
class Function:
    name: str
    declarations: list = field(default_factory=list)
    variables: list = field(default_factory=list)
    callees: list = field(default_factory=list)

    def reached(self):
        return set(self.variables).union(*(callee.reached() for callee in self.callees))


class Module:
    def __init__(self, random, target, shares_between_kernels=True):
        self.random, self.slots, self.kernels = random, {}, []
        self.lines = [".version 8.7", f".target {target}", ".address_size 64"]
        dynamic = [self.declare_dynamic() for _ in range(random.choice([0, 0, 1, 1, 2]))]
        common, helpers = self.add_module_level()
        for index in range(random.randint(1, 4)):
            if random.random() < 0.3:
                common.append(self.declare_static(self.lines, random.choice(["", ".visible "])))
            kernel = self.add_function(f"kernel{index}", common + dynamic, helpers)
            self.kernels.append(kernel)
            if not shares_between_kernels:
                break
        helpers_named = [line.split(" {")[0] + ";" for line in self.lines if ".func" in line]
        self.lines[3:3] = self.some(helpers_named)  # prototypes, in another order
        self.text = "\n".join(self.lines) + "\n"

    def new_name(self):
        name = f"v{len(self.slots)}"
        self.slots[name] = len(self.slots)
        return name

    def declare_dynamic(self):
        name = self.new_name()
        self.lines.append(f".extern .shared .align {2 ** self.random.randint(0, 10)} .b8 {name}[];")
        return name

    def declare_static(self, lines, linkage=""):
        random, name = self.random, self.new_name()
        align = random.choice(["", f".align {2 ** random.randint(0, 7)} "])
        dimensions = "".join(f"[{random.randint(1, 9)}]" for _ in range(random.randint(0, 2)))
        lines.append(f"{linkage}.shared {align}{random.choice(list(TYPES))} {name}{dimensions};")
        return name

    def add_module_level(self):
        common, helpers = [], []
        for index in range(self.random.randint(0, 6)):
            if self.random.random() < 0.6:
                common.append(
                    self.declare_static(
                        self.lines, self.random.choice(["", "", ".visible ", ".weak ", ".extern "])
                    )
                )
            else:
                helpers.append(self.add_function(f"helper{index}", common, helpers))
        return common, helpers

    def some(self, items):
        return self.random.sample(items, self.random.randint(0, len(items)))

    def add_function(self, name, visible, helpers):
        function = Function(name, callees=self.some(helpers))
        own = [self.declare_static(function.declarations) for _ in range(self.random.randint(0, 3))]
        function.variables = own + self.some(visible)
        self.random.shuffle(function.variables)
        kind = self.random.choice(["", ".visible ", ".weak "]) + (
            ".entry" if name.startswith("kernel") else ".func"
        )
        self.lines += [
            f"{kind} {name}(.param .b64 {name}_out) {{",
            ".reg .b32 %r; .reg .b64 %out;",
            *function.declarations,
        ]
        self.lines.append(f"ld.param.b64 %out, [{name}_out];")
        for variable in function.variables:
            self.lines.append(
                f"mov.u32 %r, {variable}; st.u32 [%out+{4 * self.slots[variable]}], %r;"
            )
        for callee in function.callees:
            self.lines.append(
                f"{{ .param .b64 p; st.param.b64 [p], %out; call.uni {callee.name}, (p); }}"
            )
        self.lines.append("ret; }")
        return function
