"""Prints each dependency in pyproject.toml, pinned to its lower bound.

torch is left out, since its lowest release would be a download of several gigabytes.
"""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

for text in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
    requirement = Requirement(text)
    floors = [specifier.version for specifier in requirement.specifier if specifier.operator == ">="]
    if len(floors) != 1:
        raise SystemExit(f"{text} must have one lower bound, written with >=.")
    if requirement.name != "torch":
        requirement.specifier = SpecifierSet(f"=={floors[0]}")
        print(requirement)
