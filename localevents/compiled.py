"""How per-post code is compiled.

Kernels never allocate: callers pass in the arrays to fill. That lets numba leave out reference counting, which
otherwise costs more than the work itself when kernels hand tuples of arrays to each other.
"""

import shutil
from collections.abc import Callable
from functools import cache, wraps
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from llvmlite import ir
from numba.core.caching import UserWideCacheLocator
from numba.extending import intrinsic, register_jitable
from platformdirs import user_cache_path

from localevents.shipped import imported_files

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class CacheByContent(UserWideCacheLocator):
    """Names a kernel's cache folder after its source and all that it imports, since numba alone would miss an edit
    to another file. The folder is the user's, so a read-only install caches too."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = _cache_folder(function)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a function that Python calls, and caches the machine code if it can."""
    compiled = _cached(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*arguments)
        except (EOFError, UnpicklingError, OSError):  # the cache is damaged, or its disk is full
            shutil.rmtree(_cache_folder(function), ignore_errors=True)
            compiled = numba.njit(function, **_OPTIONS)
            return compiled(*arguments)

    return call


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a function that only kernels call. Called from Python, it runs as plain Python."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is called so often that handing it tuples of arrays would cost more than its work."""
    return register_jitable(**_OPTIONS, forceinline=True)(function)


@intrinsic
def _prefetch(_: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, byte, flag = context.make_array(array)(context, builder, arguments[0]), ir.IntType(8), ir.IntType(32)
        offset = builder.mul(
            context.cast(builder, arguments[1], row, numba.intp), builder.extract_value(rows.strides, 0)
        )
        address = builder.gep(builder.bitcast(rows.data, byte.as_pointer()), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        to_read, into_every_cache, as_data = flag(0), flag(3), flag(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, to_read, into_every_cache, as_data])

    return numba.void(array, row), generate


# Starts to load `array[row]` into the processor's cache. It changes no result, and any row is safe. The engine's
# tables are far larger than that cache, so kernels would otherwise spend most of their time waiting for memory.
prefetch: Any = _prefetch


def _cached(function: Callable[..., Any]) -> Callable[..., Any]:
    config: Any = numba.config
    usual, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.{CacheByContent.__name__}"
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # the cache's folder cannot be written
        return numba.njit(function, **_OPTIONS)
    finally:
        config.CACHE_LOCATOR_CLASSES = usual


def _cache_folder(function: Callable[..., Any]) -> Path:
    sources = imported_files(Path(function.__code__.co_filename))
    return user_cache_path("localevents") / "kernels" / sha256(b"".join(map(_source_digest, sources))).hexdigest()[:16]


@cache
def _source_digest(path: Path) -> bytes:
    return sha256(path.read_bytes()).digest()
