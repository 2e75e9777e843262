import pytest

from tests.support.records import registered_sample


@pytest.fixture
def sample(registry):
    """A record of m@1, which is not stored."""
    return registered_sample(registry)
