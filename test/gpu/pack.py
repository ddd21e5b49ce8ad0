"""pack.py FOLDER: compiles the GPU tests into a folder that needs only Python and a GPU."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import run, tools

RUNNER = """\
#!/bin/sh
# Runs the tests that are named, or all of them.
cd "$(dirname "$0")" || exit 2
export PYTHONPATH="$PWD/support" SMEMFIX_PREFIX="$PWD/smemfix" PYTHONUNBUFFERED=1
passed=0 failed=0
[ $# != 0 ] || set -- {names}
for name; do
    echo "== $name"
    if python3 "$name.py" check "$name"; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
done
echo "$passed passed, $failed failed"
[ $failed = 0 ]
"""


def main(folder):
    here = Path(__file__).parent
    tests = sorted(each for each in here.glob("*.py") if each.name != "pack.py")
    ignored = shutil.ignore_patterns("__pycache__", "*.a", "SmemFix-*", "codegen.so", "libnvvm.so")
    shutil.copytree(here.parent / "support", folder / "support", ignore=ignored, dirs_exist_ok=True)
    shutil.copytree(
        tools().private, folder / "smemfix/lib/smemfix", ignore=ignored, dirs_exist_ok=True
    )
    packages = tools().build / "lib/python", folder / "smemfix/lib/python"
    shutil.copytree(*packages, ignore=ignored, dirs_exist_ok=True)
    shutil.copytree(tools().program.parent, folder / "smemfix/bin", dirs_exist_ok=True)

    def prepare(test):
        shutil.copy(test, folder)
        run(sys.executable, test, "prepare", folder / test.stem)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(prepare, tests))
    (folder / "run").write_text(RUNNER.format(names=" ".join(test.stem for test in tests)))
    (folder / "run").chmod(0o755)
    print(f"packed {len(tests)} tests; on the GPU machine, start {folder / 'run'}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
