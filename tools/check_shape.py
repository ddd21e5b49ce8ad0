"""check_shape.py [ROOT]: fails if the sources go against the shape in docs/architecture.md."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of pass/ includes only those before it. The files of pass/ itself come last.
ORDER = ["support", "include", "report", "isa", "model", "ptx", "llvm"]
ORDER += ["program", "machine", "order", "rules", "explore", ""]
# And so does a folder of tools/.
TOOLS_ORDER = [
    *("io", "engine", "locate", "results", "binaries", "formats"),
    *("exec", "nvrtc", "nvvm", "cuda", "survey", "cli"),
]
SEEN_BY_TOOLS = ("pass/include/", "pass/support/")
MAY_INCLUDE_LLVM = ("pass/llvm/", "pass/plugin.cpp", "tools/engine/")
FREE_OF_LLVM = "pass/llvm/ir.h"
RULE_FOLDERS = ("pass/rules", "pass/llvm/rules")
TABLE = "pass/rules/table.c"

Sources = dict[str, str]


def read_sources(root: Path) -> Sources:
    return {
        path.relative_to(root).as_posix(): path.read_text()
        for top in ("pass", "tools")
        for path in sorted((root / top).rglob("*"))
        if path.suffix in (".c", ".h", ".cpp") and "target" not in path.relative_to(root).parts
    }


def rule_names(sources: Sources) -> list[str]:
    return re.findall(r'^\s*\{\s*(?:\.name = )?"([a-z-]+)"', sources[TABLE], re.M)


def rule_of(path: str, rules: list[str]) -> str | None:
    """A rule's own files are named after it."""
    name = Path(path).stem.replace("_", "-")
    return name if os.path.dirname(path) in RULE_FOLDERS and name in rules else None


def folder_of(path: str) -> str:
    return path.split("/")[1] if path.count("/") > 1 else ""


def resolve(spelling: str, includer: str, sources: Sources) -> str | None:
    folders = [os.path.dirname(includer), "pass", "pass/include", "tools"]
    paths = (os.path.normpath(f"{folder}/{spelling}") for folder in folders)
    return next((path for path in paths if path in sources), None)


def fault_of_include(path: str, spelling: str, sources: Sources, rules: list[str]) -> str | None:
    target = resolve(spelling, path, sources)
    if target is None:
        is_llvm = spelling.startswith(("llvm/", "llvm-c/"))
    elif path.startswith("tools/") and target.startswith("tools/"):
        is_before = folder_of(target) in TOOLS_ORDER[: TOOLS_ORDER.index(folder_of(path)) + 1]
        return None if is_before else f"{folder_of(path)}/ includes only the folders before it"
    elif path.startswith("tools/"):
        return None if target.startswith(SEEN_BY_TOOLS) else "tools see only smemfix.h and support/"
    elif target.startswith("tools/"):
        return "the library sees nothing of the tools"
    elif folder_of(target) not in ORDER[: ORDER.index(folder_of(path)) + 1]:
        return f"{folder_of(path)}/ includes only the folders before it"
    elif rule_of(target, rules) not in (None, rule_of(path, rules)) and path != TABLE:
        return "only the table uses a rule"
    else:
        is_llvm = target.startswith("pass/llvm/") and target != FREE_OF_LLVM
    if is_llvm and (path == FREE_OF_LLVM or not path.startswith(MAY_INCLUDE_LLVM)):
        return "this file must build without LLVM"
    return None


def faults_of_includes(sources: Sources, rules: list[str]) -> Iterator[str]:
    for path, text in sources.items():
        if folder_of(path) not in (ORDER if path.startswith("pass/") else TOOLS_ORDER):
            yield f"{path}: its folder has no place in the order"
            continue
        for number, line in enumerate(text.splitlines(), 1):
            include = re.match(r'\s*#\s*include\s*["<]([^">]+)', line)
            if include and (fault := fault_of_include(path, include[1], sources, rules)):
                yield f"{path}:{number}: {fault}, but it includes {include[1]}"


def faults_of_names(sources: Sources, rules: list[str]) -> Iterator[str]:
    """A word in a table of an enum's names, such as a kind of storage, is not the rule."""
    for rule in rules:
        mention = re.compile(rf'(?<!\] = )"{rule}"|\bsmf_rule_{rule.replace("-", "_")}\b')
        others = [
            path
            for path, text in sources.items()
            if path != TABLE and rule_of(path, rules) != rule and mention.search(text)
        ]
        headers = [path for path in others if path.endswith(".h")]
        for path in others:
            if [path] != headers:
                yield f"{path}: only its own file, the table and one header may name {rule}"


def types_defined(text: str) -> set[str]:
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.S)
    tags = re.findall(r"\b(?:struct|union|enum|class)\s+(\w+)\s*\{", code)
    # An opaque handle's typedef repeats its tag, and so is no second type.
    plain = re.findall(r"^typedef (?!struct (\w+) \1;)[^;{]*?(\w+);", code, re.M)
    functions = re.findall(r"^typedef [\w ]+?[ *](?:\(\*)?(?!SMF_VECTOR)(\w+)\)?\(", code, re.M)
    return {*tags, *(name for _, name in plain), *functions}


def faults_of_types(sources: Sources) -> Iterator[str]:
    """C allows a name once in each file, but a reader who searches for it must find one type."""
    homes: dict[str, str] = {}
    for path, text in sources.items():
        for name in sorted(types_defined(text)):
            if homes.setdefault(name, path) != path:
                yield f"{path}: {homes[name]} has a type named {name} too"


def main() -> int:
    sources = read_sources(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
    rules = rule_names(sources)
    faults = [*faults_of_includes(sources, rules), *faults_of_names(sources, rules)]
    faults += faults_of_types(sources)
    if not rules:
        faults.append(f"{TABLE}: no rule was found")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
