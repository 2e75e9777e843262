import os
import shutil

import pytest

from tests.support.exported_sql import stop_spark

DIALECTS = ("sqlite", "postgres", "duckdb", pytest.param("spark", marks=pytest.mark.slow))


def _runnable(name):
    if name == "postgres" and "HONAM_TEST_POSTGRES_URL" not in os.environ:
        pytest.skip("HONAM_TEST_POSTGRES_URL is not set; .ci/run starts a PostgreSQL and sets it")
    if name == "spark" and shutil.which("java") is None:
        pytest.skip("Spark needs Java; .ci/run installs it")
    return name


@pytest.fixture(params=DIALECTS)
def dialect(request):
    """Each database that can be run for real."""
    return _runnable(request.param)


@pytest.fixture(params=[*DIALECTS, "onnx"])
def engine(request):
    """Each of those, and ONNX Runtime."""
    return _runnable(request.param)


@pytest.fixture(scope="package", autouse=True)
def _spark_is_stopped():
    yield
    stop_spark()
