"""Each operation is declared once, and the methods and routes follow from that."""

import inspect
import subprocess
import sys

import pytest

from honam import Client, Registry
from honam.api.base import OPERATIONS
from honam.api.operation import Operation
from honam.lifecycle.context import carry_out
from honam_service.app import create_app


def methods_of(kind):
    return {name: member for name, member in inspect.getmembers(kind) if name[0] != "_" and name != "close"}


def test_a_registry_and_a_client_have_the_very_same_methods():
    local = methods_of(Registry)
    del local["vacuum"]  # of the database's own file
    assert local == methods_of(Client)


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.__name__)
def test_an_operation_is_whole(operation):
    assert operation.__doc__
    assert not inspect.isabstract(operation)
    assert set(operation.path_fields()) <= operation.model_fields.keys()
    assert carry_out.dispatch(operation) is not carry_out.dispatch(Operation)


def test_each_operation_has_its_route_under_its_scope():
    paths = create_app().openapi()["paths"]
    declared = [(method, operation) for operation in OPERATIONS for method in operation.methods()]
    assert len({(method, operation.path()) for method, operation in declared}) == len(declared)
    for method, operation in declared:
        either = [each["key"] for each in paths[operation.path()][method.lower()]["security"]]
        assert either == ([[scope] for scope in (operation.scope, operation.other_scope) if scope] or [[]])


@pytest.mark.slow
def test_a_client_imports_nothing_of_the_database():
    code = "import sys; from honam import Client; print({'sqlalchemy', 'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
