"""What happens to real processes when something breaks."""

import random

import httpx
import pytest

from tests.loads import under_load
from tests.servers import eventually, serving


@pytest.mark.parametrize("kills", [1, pytest.param(20, marks=pytest.mark.long)])
def test_every_audit_id_that_was_received_survives_sigkill(stocked, applicant, kills):
    received, rng = set(), random.Random(0)
    for _ in range(kills):
        request = {"model": "credit", "rows": [applicant | {"income": rng.randrange(10**5)}] * 3}
        with serving() as http, under_load(http.base_url, "/explain", request, clients=8) as outcomes:
            eventually(lambda wanted=rng.randrange(30, 150): len(outcomes) > wanted)
            http.process.kill()
            eventually(lambda: isinstance(outcomes[-1], httpx.TransportError))
        answers = [outcome.json() for outcome in outcomes if isinstance(outcome, httpx.Response)]
        received |= {result["audit_id"] for answer in answers for result in answer["results"]}
    summary = stocked.replay_all()
    assert received <= {record.audit_id for record in stocked.audit.records()}
    assert summary.matched == summary.records >= len(received) > 90 * kills
    print(f"{len(received):,} ids received, {summary.records:,} records, all replayed as matches")
