"""Identifies a data file by its contents."""

import hashlib
from pathlib import Path

from honam_training.reading.arrow_files import data_files


def fingerprint(path: Path) -> dict[str, str]:
    """As a version records it. A folder's hash is that of a list of its data files, each with its own hash."""
    if not path.is_dir():
        return {"file": path.name, "sha256": _sha256(path)}
    listing = b"".join(
        f"{_sha256(file)}  ".encode() + bytes(file.relative_to(path)) + b"\n" for file in data_files(path)
    )
    return {"file": path.resolve().name, "sha256": hashlib.sha256(listing).hexdigest()}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
