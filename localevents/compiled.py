"""How per-post code is compiled.

Kernels never allocate: callers pass in the arrays to fill. That lets numba leave out reference counting, which
otherwise costs more than the work itself when kernels hand tuples of arrays to each other.
"""

import gc
import re
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import types
from numba.core.caching import FunctionCache, UserWideCacheLocator
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import builtin_registry
from platformdirs import user_cache_path

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_HELPERS: list[CPUDispatcher] = []  # numba holds them only weakly
_OWN_IMPORT = re.compile(rb"^from localevents\.([\w.]+) import", re.MULTILINE)


class CacheByContent(UserWideCacheLocator):
    """Names a kernel's cache folder after its source and all that it imports, since numba alone would miss an edit
    to another file. The folder is the user's, so a read-only install caches too."""

    def get_cache_path(self) -> str:
        return str(user_cache_path("localevents") / "kernels" / _digest(Path(self._py_file))[:16])


class _QuickCache(FunctionCache):
    """Loads machine code without first importing the whole compiler and SciPy, which only compiling needs."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _KernelCompiler(Compiler):
    """Collects garbage seldom. At the usual rate, collecting takes a fifth of the time that compiling does."""

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        usual = gc.get_threshold()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        try:
            return super().compile_extra(func)
        finally:
            gc.set_threshold(*usual)


class _Unbuilt(JITCodeLibrary):
    """A helper's code, left as it is until a kernel links it in. Numba would optimise it and make machine code of it
    once alone, and again inside each caller."""

    codegen: Any = SimpleNamespace(set_env=lambda name, env: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _HelperCompiler(Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.library = _Unbuilt(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _Helper(CPUDispatcher):
    """Compiled once for all constants and both widths of index, where numba would compile each mix of them."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        widened = [types.int64 if kind == types.int32 else kind for kind in map(types.unliteral, args)]
        template, python_signature, args, kws = super().get_call_template(widened, kws)
        template.cases = [self.overloads[tuple(args)].signature]  # type: ignore[attr-defined]
        return template, python_signature, args, kws


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a function that Python calls, and caches the machine code."""
    config: Any = numba.config
    usual, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.{CacheByContent.__name__}"
    try:
        dispatcher: Any = numba.njit(function, pipeline_class=_KernelCompiler, **_OPTIONS)
        dispatcher._cache = _QuickCache(function)
        return dispatcher
    finally:
        config.CACHE_LOCATOR_CLASSES = usual


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a function that only kernels call. Called from Python, it runs as plain Python."""
    options = _OPTIONS | {"nopython": True, "no_cpython_wrapper": True}
    _HELPERS.append(_Helper(function, targetoptions=options, pipeline_class=_HelperCompiler))
    builtin_registry.register_global(function, types.Dispatcher(_HELPERS[-1]))
    return function


@cache
def _digest(path: Path) -> str:
    source = path.read_bytes()
    package = Path(__file__).parent
    imported = (package / f"{name.decode().replace('.', '/')}.py" for name in _OWN_IMPORT.findall(source))
    return sha256(source + "".join(_digest(other) for other in imported if other.exists()).encode()).hexdigest()
