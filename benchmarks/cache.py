"""Keeps each finished measurement, so that a stopped benchmark resumes where it was."""

import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).parent / "results"


def cached_peer(key: str, fit: Callable[[], Any]) -> Any:
    """A peer's fitted model, which can take minutes to make and is only ever read back on this machine."""
    path = RESULTS / f"{key}.pickle"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(fit()))
    return pickle.loads(path.read_bytes())


def cached(key: str, measure: Callable[[], Any]) -> Any:
    path = RESULTS / f"{key}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(measure()))
        draft.replace(path)
    return json.loads(path.read_text())
