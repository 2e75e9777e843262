"""How kernels are compiled, and how a large batch is spread over the cores.

Numba is imported when a kernel is first called, so that a client, or a command that scores nothing, does without it.
"""

import hashlib
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

CONSTANT_IMPORT = re.compile(rb"from honam\.([\w.]+) import (?:\([^)]*|.*)\b[A-Z_]{3,}\b")
MIN_ROWS_PER_THREAD = 1024  # fewer are scored sooner than a thread wakes
MIN_ROWS_FOR_COLUMN_THREADS = 8192  # with fewer, most of a column's time is in Python

_making = RLock()


class Deferred:
    """Stands in for a kernel, a helper or an intrinsic, which `make` gives when it is first needed.

    Args:
        namespace: The globals in which it finds what it calls. Numba reads those when it compiles, so the stand-ins
            there are then replaced. A kernel must therefore name its helpers as globals, and not as `module.helper`.
    """

    def __init__(self, make: Callable[[], Any], namespace: dict[str, Any]) -> None:
        self._make, self._namespace = make, namespace
        self._made: Any = None
        self._ready: Any = None  # the same, but only once its helpers are in place, so that a call needs no lock

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self._ready is None:
            self._ready = self.resolved()
        return self._ready(*arguments, **keywords)

    def resolved(self) -> Any:
        with _making:
            if self._made is None:
                self._made = self._make()
                for name, value in list(self._namespace.items()):
                    if isinstance(value, Deferred):
                        self._namespace[name] = value.resolved()
            return self._made


def direct(kernel: Function) -> Function:
    """The kernel without its stand-in, for a caller that keeps it and counts each tenth of a microsecond."""
    return cast(Function, kernel.resolved() if isinstance(kernel, Deferred) else kernel)


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk where that is possible, and release the GIL while it runs."""
    return cast(Function, Deferred(partial(_compiled, function, releases_gil=True), function.__globals__))


def compiled_for_one_row(function: Function) -> Function:
    """As `compiled`, but it keeps the GIL, since getting that back from a busy thread takes longer than the call."""
    return cast(Function, Deferred(partial(_compiled, function, releases_gil=False), function.__globals__))


def _compiled(function: Function, *, releases_gil: bool) -> Function:
    import numba

    njit = partial(numba.njit, nogil=releases_gil, error_model="numpy")
    with suppress(RuntimeError):  # Numba can write to none of NUMBA_CACHE_DIR, the installation and the home
        kernel = njit(cache=True)(function)
        # For a user with no home, Numba would use a folder named "~" in the working folder, which may be shared.
        if not (numba.config.DISABLE_JIT or kernel.stats.cache_path.startswith("~")):
            return cast(Function, _stamped(kernel))
    # Each process compiles for itself. A shared temporary folder is no substitute, as the cache holds pickles.
    return cast(Function, njit(cache=False)(function))


def _stamped(kernel: Any) -> Any:
    """Numba notices a change only in a kernel's own file, though it compiles in helpers and constants from others."""
    index = kernel._cache._cache_file
    index._source_stamp = index._source_stamp, _sources_digest()
    return kernel


@cache
def _sources_digest() -> str:
    """Of every module that has a kernel or a helper, and of those that they import constants from."""
    package = Path(__file__).parents[1]
    sources = {path: path.read_bytes() for path in package.rglob("*.py")}
    stamped = {
        path for path, text in sources.items() if path.parent.name == "kernels" or b"honam.kernels.compiler" in text
    }
    imported = {module for path in stamped for module in CONSTANT_IMPORT.findall(sources[path])}
    stamped |= {package.joinpath(*module.decode().split(".")).with_suffix(".py") for module in imported}
    return hashlib.sha256(b"".join(sources.get(path, b"") for path in sorted(stamped))).hexdigest()


def inlined(function: Function) -> Function:
    """For helpers in inner loops, where a call would count references to every array passed."""
    return cast(Function, Deferred(partial(_inlined, function), function.__globals__))


def _inlined(function: Callable[..., Any]) -> Any:
    import numba

    return numba.njit(inline="always", error_model="numpy")(function)


@cache
def compiled_callback(function: Callable[..., Any], signature: Any) -> Any:
    """For a kernel to call by its address, so that the kernel is compiled once for any function of this signature."""
    import numba

    can_cache = cast(Any, direct(compiled(function))).stats.cache_path is not None
    return numba.cfunc(signature, cache=can_cache, error_model="numpy")(function)


@cache
def core_count() -> int:
    """The cores that this process may use, or `NUMBA_NUM_THREADS` where that is set."""
    if (stated := os.environ.get("NUMBA_NUM_THREADS", "")).isdecimal():
        return max(1, int(stated))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(core_count(), thread_name_prefix="honam-kernel")


def over_rows(kernel: Callable[..., Any], rows: int, *arguments: Any) -> list[Any]:
    """Call `kernel(first, stop, *arguments)` on ranges that cover `rows`, in threads where that pays."""
    if rows < 2 * MIN_ROWS_PER_THREAD or core_count() == 1:
        return [kernel(0, rows, *arguments)]
    parts = min(core_count(), rows // MIN_ROWS_PER_THREAD)
    edges = [rows * part // parts for part in range(parts + 1)]
    return list(_pool(os.getpid()).map(lambda part: kernel(edges[part], edges[part + 1], *arguments), range(parts)))


def over_columns(work: Callable[[int], Result], columns: int, rows: int) -> list[Result]:
    """Call `work` with each column's index, in threads where that pays. An error is the first column's to have one."""
    if rows < MIN_ROWS_FOR_COLUMN_THREADS or core_count() == 1:
        return [work(column) for column in range(columns)]
    return list(_pool(os.getpid()).map(work, range(columns)))
