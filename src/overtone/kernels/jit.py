"""Turning Python into machine code."""

import contextlib
import functools
import inspect
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache, InTreeCacheLocator
from numba.core.dispatcher import Dispatcher
from numpy.typing import NDArray

from overtone.progress import log

Array = NDArray[Any]
signed: Any = np.int64  # Numba makes floats of sums that mix signed and unsigned 64-bit integers
Kernel = Callable[..., Any]

# Kernels never allocate: callers pass outputs and scratch space. Turning Numba's runtime off
# then keeps atomic reference counts out of the inner loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Kernel) -> Kernel:
    """Compile a routine that Python calls. It releases the GIL and checks no bounds."""
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # its source is in no file
        compiled._cache = _Cache(function)
    return compiled


def inline(function: Kernel) -> Kernel:
    """Compile a routine that only kernels call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def bound(compiled: Any, *arguments: Any, last: Any) -> Kernel:
    """A kernel with all its arguments fixed but the last, which must have the type of `last`.

    Their types are then checked once, and not at each call.
    """
    entry = compiled.compile(tuple(map(numba.typeof, (*arguments, last))))
    return functools.partial(entry, *arguments)


class _ReadOnly(InTreeCacheLocator):
    """Where no folder is writable, what was compiled beside the package still serves."""

    def ensure_cache_path(self) -> None:
        pass


class _Places(CompileResultCacheImpl):
    _locator_classes = (*CompileResultCacheImpl._locator_classes, _ReadOnly)


class _Cache(FunctionCache):
    """Numba's disk cache, which alone would miss a change to code inlined from another file."""

    _impl_class = _Places

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, result)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own first imports all that it could compile, which doubles a command's start.
        found = None
        with self._guard_against_spurious_io_errors():
            found = self._load_overload(signature, context)
        if found is None:
            _say_compiling(kept=not isinstance(self._impl.locator, _ReadOnly))
        return found

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        files = _sources(self._py_func.__module__) | set(Path(__file__).parent.glob("*.py"))
        return (*super()._index_key(signature, codegen), sum(map(_checksum, files)))


def _sources(name: str) -> set[Path]:
    """A module's file, and those of all the kernels that it can reach."""
    module = sys.modules[name]
    used = {f.py_func.__module__ for f in vars(module).values() if isinstance(f, Dispatcher)}
    return {Path(inspect.getfile(module))}.union(*map(_sources, used - {name}))


@functools.cache
def _say_compiling(kept: bool) -> None:
    later = (
        "Each is compiled once."
        if kept
        else "To keep them, set NUMBA_CACHE_DIR to a writable folder."
    )
    log.info(f"Compiling kernels for this processor. {later}")


@functools.cache
def _checksum(source: Path) -> int:
    return zlib.crc32(source.read_bytes())
