"""`help()` is enough to call anything public."""

import inspect
import re

import pytest

from tests.releases.surface import _offered, _python

SURFACE = set(_python())


def public_callables():
    """Each function, method and constructor that the release surface lists, by its path."""
    for path, offered in _offered():
        yield path, offered
        if inspect.isclass(offered):
            for name, member in inspect.getmembers(offered, inspect.isroutine):
                if f"{path}.{name}" in SURFACE and callable(member):
                    yield f"{path}.{name}", member


def listed_parameters(path):
    """The surface has a line such as `honam.load(path at 0)` for each parameter."""
    return [match[1] for line in SURFACE if (match := re.match(rf"{re.escape(path)}\((\w+)", line))]


CALLABLES = dict(public_callables())


@pytest.mark.parametrize("path", CALLABLES)
def test_a_public_callable_has_a_docstring_that_names_each_parameter(path):
    offered = CALLABLES[path]
    docstring = inspect.getdoc(offered) or ""
    # A dataclass with no docstring is given its signature as one.
    assert docstring
    assert not docstring.startswith(f"{offered.__name__}(")
    if inspect.isclass(offered):
        docstring += "\n" + (offered.__init__.__doc__ or "")
    assert [name for name in listed_parameters(path) if not re.search(rf"\b{name}\b", docstring)] == []
