"""Keeps each finished measurement, so that a stopped benchmark resumes where it was.

A result is stored under a hash of the code and the library versions that made it, so a change to either is measured
afresh, and no stale figure can be printed.
"""

import hashlib
import json
import pickle
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from honam import Model

BENCHMARKS = Path(__file__).parent
RESULTS = BENCHMARKS / "results"
SHARED_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")


def fingerprint(files: Iterable[Path], libraries: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for path in sorted(files):
        digest.update(path.read_bytes())
    for library in (*SHARED_LIBRARIES, *libraries):
        digest.update(f"{library} {version(library)}".encode())
    return digest.hexdigest()[:16]


@cache
def product_code() -> str:
    """The library, the training jobs and the benchmarks themselves."""
    folders = (BENCHMARKS.parent / "honam", BENCHMARKS.parent / "training")
    sources = [path for folder in folders for path in folder.rglob("*.py")]
    return fingerprint([*sources, *BENCHMARKS.glob("*.py"), *BENCHMARKS.glob("papers/*.py")], ("numba", "torch"))


@cache
def peer_code() -> str:
    """What a peer's result depends on. Peers take hours to fit, so a change to HONAM leaves theirs standing."""
    files = [BENCHMARKS / name for name in ("datasets.py", "peers.py", "trials.py")]
    return fingerprint(files, ("catboost", "interpret-core", "xgboost-cpu"))


@cache
def training_code() -> str:
    """What a fitted model depends on, so that tuning the scoring code does not refit every model."""
    folders = (BENCHMARKS.parent / "honam" / name for name in ("fit", "nn"))
    sources = [path for folder in folders for path in folder.rglob("*.py")]
    return fingerprint([*sources, BENCHMARKS / "datasets.py"], ("numba", "torch"))


def cached(key: str, measure: Callable[[], Any], code: Callable[[], str] = product_code) -> Any:
    return json.loads(_stored(RESULTS / code() / f"{key}.json", lambda: json.dumps(measure()).encode()))


def cached_peer(key: str, fit: Callable[[], Any]) -> Any:
    """A peer's fitted model, which is only ever read back on this machine."""
    return pickle.loads(_stored(RESULTS / peer_code() / f"{key}.pickle", lambda: pickle.dumps(fit())))


def cached_model(key: str, fit: Callable[[], Model]) -> Model:
    return Model.from_bytes(_stored(RESULTS / training_code() / f"{key}.honam", lambda: fit().to_bytes()))


def _stored(path: Path, make: Callable[[], bytes]) -> bytes:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_bytes(make())
        draft.replace(path)
    return path.read_bytes()
