# RUN: %python %s
"""Each row of the machine's tables of instructions is in a generated kernel or in another test."""

import re

from generated_kernels import Kernel, sweeps
from harness import tools

source = tools().source
tables = "".join(path.read_text() for path in (source / "pass" / "machine").rglob("*.c"))
rows = set(re.findall(r'\{"([\w.:]+)",\s*bind_?\w*\}', tables))
assert len(rows) > 120, "the tables are not understood"

texts = [form.opcode + " " for form in sweeps.FORMS] + [Kernel(seed).text for seed in range(100)]
for folder in "machine", "run", "support":
    paths = (source / "test" / folder).rglob("*")
    texts += [path.read_text() for path in paths if path.suffix in (".py", ".ptx", ".cu", ".test")]
# Generators put opcodes together, so a line counts if it has all the parts of one.
lines = {
    frozenset(re.findall(r"\b[a-z][\w:]*", line)) for text in texts for line in text.splitlines()
}
untested = sorted(row for row in rows if not any(map(set(row.split(".")).issubset, lines)))
assert not untested, untested
