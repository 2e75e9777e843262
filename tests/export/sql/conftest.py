import os

import pytest

from benchmarks.sql_runner import RUNNABLE


@pytest.fixture(params=RUNNABLE)
def dialect(request):
    """Each database that can be run for real."""
    if request.param == "postgres" and "HONAM_TEST_POSTGRES_URL" not in os.environ:
        pytest.skip("HONAM_TEST_POSTGRES_URL is not set; .ci/run starts a PostgreSQL and sets it")
    return request.param
