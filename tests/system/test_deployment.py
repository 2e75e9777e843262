"""Runs the Compose file's own commands and environment as plain processes, against a real PostgreSQL."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from dotenv import dotenv_values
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
        defaults = dotenv_values(ROOT / service["env_file"][0])
        env = {key: local(value, tmp_path) for key, value in defaults.items()}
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
        with socket.socket() as dead_proxy:
            dead_proxy.bind(("127.0.0.1", 0))
            proxy = {"http_proxy": f"http://127.0.0.1:{dead_proxy.getsockname()[1]}"}
            subprocess.run([sys.executable, "-c", probe], env=proxy, check=True)
        request = {"model": "credit", "rows": [applicant]}
        assert http.post("/predict", json=request).status_code == 401
        assert (
            http.post("/predict", json=request, headers={"Authorization": f"Bearer {key}"}).json()["model"]
            == "credit@1"
        )


def test_only_the_service_is_published_and_only_on_loopback():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert published == {"service": ["127.0.0.1:${HONAM_PORT:-8000}:8000"]}


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_scripts_keep_their_line_ends_in_a_checkout_on_windows(tmp_path):
    names = subprocess.check_output(["git", "ls-files", "deploy"], cwd=ROOT, text=True).split()
    checkout = ["git", "-c", "core.autocrlf=true", "checkout-index", f"--prefix={tmp_path}/", *names]
    subprocess.run(checkout, cwd=ROOT, check=True)
    assert "deploy/migrate.sh" in names
    assert [name for name in names if b"\r" in (tmp_path / name).read_bytes()] == []


@pytest.fixture(params=["cpu", "cuda"])
def torch_build(request):
    return request.param


@pytest.fixture
def resolve(torch_build, tmp_path):
    """Gives the services that run `honam`, as Compose resolves them in a copy of its files."""
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    files = ["docker-compose.yml"] if torch_build == "cpu" else ["docker-compose.yml", "docker-compose.gpu.yml"]
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    flags = [f"--file={shutil.copy(ROOT / name, tmp_path)}" for name in files]

    def services():
        resolved = yaml.safe_load(subprocess.check_output(["docker-compose", *flags, "--profile=train", "config"]))
        return {name: service for name, service in resolved["services"].items() if name != "db"}

    return services


def test_the_mirror_of_torchs_cpu_index_reaches_the_build(resolve, monkeypatch):
    monkeypatch.setenv("TORCH_CPU_INDEX", mirror := "https://mirror.example/cpu")
    assert resolve()["secrets"]["build"]["args"]["TORCH_CPU_INDEX"] == mirror


def test_every_service_runs_the_one_image_that_is_built(resolve, torch_build):
    services = resolve()
    assert {(each["image"], each["pull_policy"]) for each in services.values()} == {(f"honam:{torch_build}", "never")}
    assert [each["build"]["args"] for each in services.values() if "build" in each] == [{"TORCH": torch_build}]


def test_a_setting_in_honam_env_replaces_the_default(resolve, torch_build):
    defaults = resolve()["service"]["environment"]
    assert defaults["HONAM_DATABASE_URL"] == "postgresql://honam@db:5432/honam"
    assert defaults.get("HONAM_DEVICE", "cpu") == torch_build
    own = {"HONAM_DATABASE_URL": "sqlite:///own.db", "HONAM_DEVICE": "auto"}
    Path("honam.env").write_text("".join(f"{name}={value}\n" for name, value in own.items()))
    for service in resolve().values():
        assert service["environment"] == defaults | own


def test_a_relative_data_folder_is_not_taken_for_a_volume(resolve, monkeypatch, tmp_path):
    monkeypatch.setenv("HONAM_DATA_DIR", "data")
    (mount,) = [volume for volume in resolve()["train"]["volumes"] if volume["target"] == "/data"]
    assert mount["type"] == "bind"
    assert mount["source"] == str(tmp_path / "data")
