import os

import pytest

from honam import Client, HONAMClassifier, Registry
from honam.records.rights import SCOPES
from honam.reports.holdout import Holdout
from honam.storage.database import Database
from honam_training.simulated import simulated_credit
from tests.support.databases import new_database
from tests.support.servers import Server
from tests.support.simulations import GRADES, LOAN_FORMULAS, simulated_loans


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The quick tests try the storage on both databases, and what is built on it, the sealed log too, on SQLite."""
    for item in items:
        params = getattr(getattr(item, "callspec", None), "params", {})
        if params.get("database_url") == "postgresql" and item.path.parent.name != "storage":
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def own_key_folder(tmp_path_factory):
    """For a fixture that several tests share, which is made before `own_environment`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.delenv("HONAM_SIGNING_KEY", raising=False)
        yield


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path, tmp_path_factory):
    """No test may touch the developer's registry, or take a setting from their shell."""
    for name in list(os.environ):
        if name.startswith("HONAM_") and name not in ("HONAM_TEST_POSTGRES_URL", "HONAM_DATA_DIR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HONAM_ACTOR", "tester")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_start_up_collection(monkeypatch):
    """A server in a thread shares the test run's heap, which takes seconds to collect at every start."""
    monkeypatch.setattr("honam_service.warm_up.collect_start_up_garbage", lambda: None)


@pytest.fixture
def postgres_url():
    """A new, empty database."""
    if "HONAM_TEST_POSTGRES_URL" not in os.environ:
        pytest.skip("HONAM_TEST_POSTGRES_URL is not set; .ci/run starts a PostgreSQL and sets it")
    with new_database(os.environ["HONAM_TEST_POSTGRES_URL"]) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path}/registry.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    database = Database(url)
    database.upgrade()
    database.close()
    monkeypatch.setenv("HONAM_DATABASE_URL", url)
    return url


@pytest.fixture
def registry(database_url):
    with Registry(database_url) as opened:
        yield opened


@pytest.fixture(scope="session")
def credit():
    return simulated_credit(6000)


@pytest.fixture(scope="session")
def credit_model(credit):
    estimator = HONAMClassifier(order=2, positive="default", favourable="repaid", random_state=0)
    return estimator.fit(credit.drop(columns="outcome")[:4000], credit["outcome"][:4000]).model_


@pytest.fixture(scope="session")
def credit_holdout(credit):
    rows = credit[4000:]
    return Holdout(rows.drop(columns="outcome"), (rows["outcome"] == "default").to_numpy(float), rows[["sex"]])


@pytest.fixture(scope="session")
def loans():
    return simulated_loans(3000)


@pytest.fixture(scope="session")
def loan_model(loans):
    """It has derived features, dates and an ordered category."""
    options = {"derive": LOAN_FORMULAS, "ordered": {"grade": GRADES}, "monotone": {"grade": "increasing"}}
    estimator = HONAMClassifier(order=2, positive="default", favourable="repaid", random_state=0, **options)
    return estimator.fit(loans.drop(columns="outcome")[:2400], loans["outcome"][:2400]).model_


@pytest.fixture
def applicant():
    return {
        "age": 41,
        "income": 52000,
        "debt_ratio": 0.45,
        "years_employed": 6,
        "late_payments": 1,
        "housing": "rent",
        "district": "north",
        "has_guarantor": False,
        "sex": "female",
    }


@pytest.fixture
def stocked(registry, credit_model, credit_holdout):
    """A registry that holds credit@1."""
    registry.register("credit", credit_model, holdout=credit_holdout)
    return registry


@pytest.fixture
def server(stocked):
    with Server() as running:
        yield running


@pytest.fixture(params=["Registry", "Client"])
def api(request, registry):
    """The registry itself, or a client of its server. The key's name is the actor that a `Registry` has in tests."""
    if request.param == "Registry":
        yield registry
        return
    with Server() as running, Client(running.url, registry.keys.create("tester", SCOPES)) as client:
        yield client


@pytest.fixture
def stocked_api(api, credit_model, credit_holdout):
    api.register("credit", credit_model, holdout=credit_holdout)
    return api
