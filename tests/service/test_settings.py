import pytest

from honam import HONAMRegressor
from honam.errors import InputError
from honam_service.settings import Settings
from tests.support.commands import refusal

NAMES = [*(f"HONAM_{name.upper()}" for name in Settings.model_fields if name != "database_url"), "HONAM_GPU_MIN_ROWS"]


@pytest.mark.parametrize("value", ["12 apples", "-1"])
@pytest.mark.parametrize("name", NAMES)
def test_the_server_refuses_a_bad_setting_by_name_before_it_listens(name, value, monkeypatch):
    monkeypatch.setattr("uvicorn.Config", lambda *_, **__: pytest.fail("it would have listened"))
    monkeypatch.setenv(name, value)
    assert name in refusal("serve")


@pytest.mark.parametrize("value", ["many", "0", "1.5"])
def test_training_refuses_a_bad_feature_limit_by_name(value, monkeypatch):
    monkeypatch.setenv("HONAM_MAX_FEATURES", value)
    with pytest.raises(InputError, match="HONAM_MAX_FEATURES must be a whole number"):
        HONAMRegressor().fit([[row] for row in range(50)], list(range(50)))
