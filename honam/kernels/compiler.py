"""How kernels are compiled, and how a large batch is spread over the cores."""

import hashlib
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

CONSTANT_IMPORT = re.compile(rb"from honam\.([\w.]+) import (?:\([^)]*|.*)\b[A-Z_]{3,}\b")
MIN_ROWS_PER_THREAD = 1024  # fewer are scored sooner than a thread wakes
MIN_ROWS_FOR_COLUMN_THREADS = 8192  # with fewer, most of a column's time is in Python


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk where that is possible, and release the GIL while it runs."""
    return _compiled(function, releases_gil=True)


def compiled_for_one_row(function: Function) -> Function:
    """As `compiled`, but it keeps the GIL, since getting that back from a busy thread takes longer than the call."""
    return _compiled(function, releases_gil=False)


def _compiled(function: Function, *, releases_gil: bool) -> Function:
    njit = partial(numba.njit, nogil=releases_gil, error_model="numpy")
    with suppress(RuntimeError):  # Numba can write to none of NUMBA_CACHE_DIR, the installation and the home
        kernel = njit(cache=True)(function)
        # For a user with no home, Numba would use a folder named "~" in the working folder, which may be shared.
        if numba.config.DISABLE_JIT or not kernel.stats.cache_path.startswith("~"):
            return cast(Function, _stamped(kernel))
    # Each process compiles for itself. A shared temporary folder is no substitute, as the cache holds pickles.
    return cast(Function, njit(cache=False)(function))


def _stamped(kernel: Any) -> Any:
    """Numba notices a change only in a kernel's own file, though it compiles in helpers and constants from others."""
    if not numba.config.DISABLE_JIT:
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
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@cache
def compiled_callback(function: Callable[..., Any], signature: Any) -> Any:
    """For a kernel to call by its address, so that the kernel is compiled once for any function of this signature."""
    can_cache = cast(Any, compiled(function)).stats.cache_path is not None
    return numba.cfunc(signature, cache=can_cache, error_model="numpy")(function)


def core_count() -> int:
    """The cores that this process may use, or `NUMBA_NUM_THREADS` where that is set."""
    return int(numba.config.NUMBA_NUM_THREADS)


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
