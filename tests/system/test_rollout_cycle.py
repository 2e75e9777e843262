"""A model's quarter on two replicas and PostgreSQL, while callers never stop."""

import json
import os
from contextlib import ExitStack

import pandas as pd
import pytest

from honam import Client
from honam_training.simulated import simulated_credit
from tests.support.commands import honam
from tests.support.http import bearer
from tests.support.loads import statuses, under_load, wait_for_more
from tests.support.rollouts import AGAINST_WOMEN, SECRET, applications, receiver
from tests.support.servers import HONAM, eventually, free_port, serving

pytestmark = pytest.mark.slow

TRAIN = "train old.csv --target outcome --name credit --positive default --favourable repaid --protected sex"


def monitored(webhook):
    settings = {"HONAM_CHECK_SECONDS": "0.5", "HONAM_WEBHOOK_URL": webhook, "HONAM_WEBHOOK_SECRET": SECRET}
    return serving(command=(*HONAM, "serve"), env=os.environ | settings)


@pytest.mark.long
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_drift_retrain_shadow_canary_approve_finish_and_roll_back(registry, monkeypatch):
    simulated_credit(5000).to_csv("old.csv", index=False)
    honam(*TRAIN.split())
    registry.promote(registry.set_threshold("credit", 0.45, reason="Policy").id, reason="r")
    registry.protect("credit", reason="r")
    scopes = {"app": ["predict"], "dev": ["read", "reports", "develop"], "ben": ["read", "reports", "approve"]}
    keys = {who: registry.keys.create(who, own, owner=who) for who, own in scopes.items()}
    rows, ids, _ = applications(600, debt_growth=1.8)

    def run(who, *arguments):
        monkeypatch.setenv("HONAM_API_KEY", keys[who])
        return honam("--url", replicas[who == "ben"].base_url, *arguments).out

    def deciders():
        answers = [app.explain("credit", rows, ids=ids) for app in apps]
        return [[result.model or answer.model for result in answer.results] for answer in answers]

    def once_both(condition):
        """Each replica follows within a second."""
        eventually(lambda: (found := deciders())[0] == found[1] and condition(found[0]), seconds=30)
        for outcomes in loads:
            wait_for_more(outcomes, 3)

    with ExitStack() as stack:
        hook = stack.enter_context(receiver(failures=1))
        replicas = [stack.enter_context(monitored(hook.url)) for _ in range(2)]
        apps = [stack.enter_context(Client(str(each.base_url), keys["app"], retries=0)) for each in replicas]
        deciders()
        (message,) = eventually(lambda: hook.messages, seconds=90)
        assert (message["type"], message["data"]["kind"], message["data"]["model"]) == (
            "alert.raised",
            "drift",
            "credit@2",
        )
        run("ben", "alerts", "acknowledge", message["data"]["id"], "--reason", "Retraining")

        new_rows, _, outcomes = applications(5000, seed=2, debt_growth=1.8)
        pd.DataFrame(new_rows).assign(outcome=[each["outcome"] for each in outcomes]).to_csv("new.csv", index=False)
        challenger = json.loads(run("dev", "retrain", "credit", "new.csv", "--json"))["id"]
        assert registry.describe(challenger).target["threshold"] == 0.45

        # Not recorded, as one row sent thousands of times would be drift of its own.
        body = {"model": "credit", "rows": rows[:20], "ids": ids[:20]}
        loads = [
            stack.enter_context(under_load(each.base_url, "/predict", body, 1, bearer(keys["app"])))
            for each in replicas
        ]
        run("ben", "rollouts", "start", challenger, "--shadow", "--reason", "A look")
        eventually(lambda: deciders() and json.loads(run("dev", "rollouts", "show", "credit", "--json"))["comparison"])
        asked = run("dev", "rollouts", "start", challenger, "--percent", 10, "--reason", "A tenth")
        once_both(lambda models: set(models) == {"credit@2"})
        run("ben", "requests", "approve", asked.split()[1].rstrip(","), "--reason", "It looks well")
        once_both(lambda models: 30 < models.count(challenger) < 90)
        assert "10% canary" in run("dev", "rollouts", "show", "credit")
        run("ben", "rollouts", "finish", "credit")
        once_both(lambda models: set(models) == {challenger})
        run("ben", "models", "promote", "credit@2", "--reason", "Back")
        once_both(lambda models: set(models) == {"credit@2"})
        eventually(lambda: len(hook.messages) > 1)
        eventually(lambda: registry.verify_audit().unsealed == 0)

    assert [statuses(outcomes) for outcomes in loads] == [{200}, {200}]
    assert [each["type"] for each in hook.messages] == ["alert.raised", "approval.requested"]
    assert len(registry.alerts.list().items) == 1
    replayed = registry.replay_all()
    assert replayed.matched == replayed.records >= 7200
    assert registry.verify_audit().problems == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_server_stops_an_unfair_canary_while_its_webhook_is_dead(stocked):
    rows, ids, _ = applications(400)
    stocked.rollouts.start(stocked.edit("credit", AGAINST_WOMEN, reason="r").id, percent=10, reason="r")
    expected, key = stocked.predict("credit@1", rows, ids=ids), stocked.keys.create("app", ["predict", "metrics"])
    with monitored(f"http://127.0.0.1:{free_port()}") as server, Client(str(server.base_url), key, retries=0) as app:
        assert "credit@2" in {result.model for result in app.explain("credit", rows, ids=ids).results}
        eventually(lambda: "honam_webhook_retrying 1.0" in server.get("/metrics", headers=bearer(key)).text, seconds=90)
        assert [alert.kind for alert in stocked.alerts.list().items] == ["canary"]
        eventually(lambda: app.predict("credit", rows, ids=ids) == expected, seconds=5)
