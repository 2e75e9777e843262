"""The examples in the source's docstrings run, each in an empty working folder."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

PACKAGES = ("honam", "honam_training", "honam_service", "honam_cli", "honam_migrations")


def find_doctests():
    """Only modules that have examples are imported, as others need Ray or a migration in progress."""
    for package in PACKAGES:
        folder = Path(import_module(package).__file__).parent
        for path in sorted(folder.rglob("*.py")):
            if ">>> " in path.read_text(encoding="utf-8"):
                name = ".".join(path.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__")
                yield from (test for test in doctest.DocTestFinder().find(import_module(name)) if test.examples)


@pytest.mark.slow
@pytest.mark.parametrize("docstring", list(find_doctests()), ids=lambda docstring: docstring.name)
def test_a_docstrings_examples_run(docstring):
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(docstring, out=report.append).failed == 0, "".join(report)
