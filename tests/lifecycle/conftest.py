import pytest

from honam import Client
from tests.support.random_models import random_model


@pytest.fixture
def client(server):
    with Client(server.url) as opened:
        yield opened


@pytest.fixture(scope="module")
def small_model():
    return random_model(0, 2)[0]
