"""The commands as real processes."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import httpx
import pandas as pd
import pytest

from honam import Client, Registry
from tests.support.commands import honam
from tests.support.http import bearer
from tests.support.servers import HONAM, eventually, serving

REAL_JOBS = {
    "california_housing.csv": ("median_income", "r2", 0.81, "--target median_house_value"),
    "compas.csv": (
        "race",
        "auroc",
        0.8,
        "--target score_text --positive Low --negative Medium,High --features sex,age,race,priors_count",
    ),
}


@pytest.mark.slow
def test_a_promotion_reaches_every_worker_with_no_failed_request(stocked, applicant):
    stocked.mask("credit", ["sex"], reason="r")
    answers, stop = [], Event()

    def keep_asking(url):
        # A new connection each time, so that both workers are asked.
        with httpx.Client(base_url=url, headers={"Connection": "close"}, timeout=60) as http:
            while not stop.is_set() and len(answers) < 20_000:
                sent = time.monotonic()
                answers.append(
                    (sent, http.post("/predict", json={"model": "credit", "rows": [applicant]}).json()["model"])
                )

    with serving("--workers", "2") as http, ThreadPoolExecutor(3) as pool:
        askers = [pool.submit(keep_asking, http.base_url) for _ in range(3)]
        try:
            eventually(lambda: len(answers) > 50)
            stocked.promote("credit@2", reason="r")
            deadline = time.monotonic() + 1
            eventually(lambda: sum(sent > deadline for sent, _ in answers) > 100)
        finally:
            stop.set()
        assert [asker.exception() for asker in askers] == [None] * 3
    assert answers[0][1] == "credit@1"
    assert {model for sent, model in answers if sent > deadline} == {"credit@2"}


@pytest.mark.slow
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_job_leaves_no_version(credit, interruption):
    pd.concat([credit] * 10).to_csv("credit.csv", index=False)
    command = [*HONAM, "train", "credit.csv", "--target", "outcome", "--name", "credit"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as job:
        assert any(line.startswith(b"Fitting") for line in job.stderr)
        job.send_signal(interruption)
        assert b"Traceback" not in job.stderr.read()
    with Registry() as registry:
        assert job.returncode != 0
        assert registry.models().items == []


@pytest.mark.slow
def test_the_demo_prints_a_curl_line_that_works():
    with serving(command=(*HONAM, "demo")) as http:
        line = honam("demo", "--no-serve", "--port", http.base_url.port).out
        key = bearer(honam("keys", "show").out.strip())
        assert b'"model":"credit@1"' in subprocess.check_output(line.strip() + " -sS --fail", shell=True)
        assert [item["id"] for item in http.get("/models", headers=key).json()["items"]] == ["credit@1", "diabetes@1"]


@pytest.mark.long
@pytest.mark.skipif("HONAM_DATA_DIR" not in os.environ, reason="HONAM_DATA_DIR is not set")
@pytest.mark.parametrize("file", REAL_JOBS)
def test_the_main_job_on_public_data_survives_a_restart(registry, file):
    path, (feature, metric, least, flags) = Path(os.environ["HONAM_DATA_DIR"], file), REAL_JOBS[file]
    honam("train", path, "--name", "real", *flags.split())
    assert registry.describe("real").metrics[metric] >= least
    rows = pd.read_csv(path)[::400]
    with serving() as http, Client(str(http.base_url)) as client:
        decision = client.explain("real", rows).results[0]
        client.promote(client.mask("real", [feature], reason="Review").id, reason="Approved")
        before = [client.predict(model, rows).to_dict() for model in ("real@1", "real")]
    with serving() as http, Client(str(http.base_url)) as client:
        assert [client.predict(model, rows).to_dict() for model in ("real@1", "real")] == before
        assert client.audit_record(decision.audit_id).result["attributions"] == decision.attributions
    assert before[1]["model"] == "real@2"
