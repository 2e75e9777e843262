"""Runs the Compose file's own commands and environment as plain processes, against a real PostgreSQL."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from sqlalchemy import create_engine, make_url

from tests.support.servers import serving

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def local(text, folder):
    replacements = {"/src/": f"{ROOT}/", "/secrets": str(folder), "0.0.0.0": "127.0.0.1", "${HONAM_WORKERS:-2}": "2"}
    for inside, outside in replacements.items():
        text = text.replace(inside, outside)
    return text


@pytest.fixture
def stack(postgres_url, tmp_path):
    """Gives each service's command and environment, after doing what the postgres image does with its password."""
    url = make_url(postgres_url)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def process_of(name):
        service = SERVICES[name]
        env = {key: local(value, tmp_path) for key, value in service["environment"].items()}
        address = env["HONAM_DATABASE_URL"].replace("db:5432/honam", f"{url.host}:{url.port}/{url.database}")
        command = [local(word, tmp_path) for word in service.get("entrypoint", []) + service["command"]]
        return command, os.environ | env | {"HONAM_DATABASE_URL": address, "PATH": path}

    command, env = process_of("secrets")
    subprocess.run(command, env=env, check=True)
    password = Path(local(SERVICES["db"]["environment"]["POSTGRES_PASSWORD_FILE"], tmp_path)).read_text().strip()
    engine = create_engine(url, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE ROLE honam LOGIN PASSWORD '{password}'")
        connection.exec_driver_sql("GRANT ALL ON SCHEMA public TO honam")
        yield process_of
        connection.exec_driver_sql("DROP OWNED BY honam CASCADE; DROP ROLE honam")
    engine.dispose()


@pytest.mark.slow
def test_the_stack_starts_with_one_admin_key_and_serves_the_demo(stack, tmp_path, applicant):
    def run(name):
        command, env = stack(name)
        subprocess.run(command, env=env, check=True)

    run("migrate")
    key = (tmp_path / "admin-key").read_text().strip()
    run("secrets")
    run("migrate")
    assert (tmp_path / "admin-key").read_text().strip() == key
    command, env = stack("service")
    with serving(command=command, env=env) as http:
        probe = SERVICES["service"]["healthcheck"]["test"][-1].replace("8000", str(http.base_url.port))
        run("train")
        subprocess.run([sys.executable, "-c", probe], check=True)
        request = {"model": "credit", "rows": [applicant]}
        assert http.post("/predict", json=request).status_code == 401
        assert (
            http.post("/predict", json=request, headers={"Authorization": f"Bearer {key}"}).json()["model"]
            == "credit@1"
        )


def test_only_the_service_is_published_and_only_on_loopback():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert published == {"service": ["127.0.0.1:${HONAM_PORT:-8000}:8000"]}
