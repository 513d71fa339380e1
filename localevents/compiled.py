"""How per-post code is compiled.

Kernels never allocate: callers pass in the arrays to fill. That lets numba leave out reference counting, which
otherwise costs more than the work itself when kernels hand tuples of arrays to each other.
"""

import re
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import UserWideCacheLocator
from platformdirs import user_cache_path

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_OWN_IMPORT = re.compile(rb"^from localevents\.([\w.]+) import", re.MULTILINE)


class CacheByContent(UserWideCacheLocator):
    """Names a kernel's cache folder after its source and all that it imports, since numba alone would miss an edit
    to another file. The folder is the user's, so a read-only install caches too."""

    def get_cache_path(self) -> str:
        return str(user_cache_path("localevents") / "kernels" / _digest(Path(self._py_file))[:16])


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a function that Python calls, and caches the machine code."""
    config: Any = numba.config
    usual, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.{CacheByContent.__name__}"
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    finally:
        config.CACHE_LOCATOR_CLASSES = usual


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a function that only kernels call. Called from Python, it runs as plain Python."""
    return numba.extending.register_jitable(**_OPTIONS)(function)


@cache
def _digest(path: Path) -> str:
    source = path.read_bytes()
    package = Path(__file__).parent
    imported = (package / f"{name.decode().replace('.', '/')}.py" for name in _OWN_IMPORT.findall(source))
    return sha256(source + "".join(_digest(other) for other in imported if other.exists()).encode()).hexdigest()
