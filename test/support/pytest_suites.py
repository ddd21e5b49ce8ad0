"""What the tests of the pytest plugin share."""

from pathlib import Path

from harness import tools

SUITES = Path(__file__).resolve().parent.parent / "python/all-llvms/Inputs"


def packages_of(environment):
    return str(next((tools().toolchain / environment).glob("lib/python3.*/site-packages")))


def caches():
    """Variables that keep a test out of the user's own."""
    return {"XDG_CACHE_HOME": str(Path("cache").resolve()), "TRITON_HOME": str(Path.cwd())}
