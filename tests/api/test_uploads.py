"""A damaged, cut or oversized upload gets a clear error, and stores nothing."""

import gzip
import hashlib
import json
import socket
from base64 import b64encode
from dataclasses import replace

import httpx
import numpy as np
import pytest

from honam import Client
from honam.errors import InputError, LimitError
from tests.support.http import error_of
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

ROUTE = "/models/copy/versions"


@pytest.fixture
def upload(credit_model, credit_holdout):
    """A sound body, and its headers."""
    files = {"request": b'{"reason": "r"}', "model": credit_model.to_bytes()}
    form = httpx.Request("POST", "/", files=files | {"holdout": credit_holdout.take(np.arange(200)).to_bytes()})
    return form.read(), {"Content-Type": form.headers["Content-Type"]}


def digest_of(body):
    return {"Content-Digest": f"sha-256=:{b64encode(hashlib.sha256(body).digest()).decode()}:"}


def test_a_form_as_curl_sends_it_is_an_import(server, stocked):
    files = {"model": ("credit.honam", stocked.exported("credit").data)}
    response = server.post(ROUTE, files=files, data={"request": json.dumps({"reason": "Für die Prüfung"})})
    assert response.status_code == 201
    copy, original = stocked.describe("copy"), stocked.describe("credit")
    assert (copy.origin, copy.reason) == ("imported", "Für die Prüfung")
    assert (copy.sha256, copy.metrics) == (original.sha256, original.metrics)


def test_any_changed_byte_is_refused(server, stocked, upload):
    body, headers = upload
    for place in np.random.default_rng(0).integers(len(body), size=20):
        damaged = body[:place] + bytes([body[place] ^ 1]) + body[place + 1 :]
        response = server.post(ROUTE, content=damaged, headers=headers | digest_of(body))
        assert error_of(response) == (422, "damaged_upload")
    assert stocked.models("copy").items == []
    assert server.post(ROUTE, content=body, headers=headers | digest_of(body)).json()["holdout_rows"] == 200


def test_a_cut_is_refused_wherever_it_falls_even_with_no_digest(server, stocked, upload):
    body, headers = upload
    after_the_model = body.rindex(b"Content-Disposition")
    for length in [0, after_the_model, len(body) - 4, *np.random.default_rng(0).integers(len(body) - 4, size=20)]:
        assert error_of(server.post(ROUTE, content=body[:length], headers=headers)) == (422, "damaged_upload")
    assert stocked.models("copy").items == []


def test_an_upload_that_stalls_or_is_abandoned_frees_its_place(stocked, upload):
    body, headers = upload
    head = f"POST {ROUTE} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: {headers['Content-Type']}\r\n"
    start = f"{head}Content-Length: 1000000\r\n\r\n".encode() + body[:5000]
    with Server(max_upload_seconds=0.5, max_large_requests=1) as server:
        uploads = server.app.state.services.workload.large_heavy_requests
        with socket.create_connection(("127.0.0.1", server.base_url.port), timeout=60) as connection:
            connection.sendall(start)
            assert connection.recv(4096).startswith(b"HTTP/1.1 413")
        with socket.create_connection(("127.0.0.1", server.base_url.port)) as connection:
            connection.sendall(start)
            eventually(lambda: not uploads._free)
        eventually(lambda: uploads._free)
    assert stocked.models("copy").items == []


def test_each_limit_is_named(stocked, upload, credit_model, credit_holdout):
    body, headers = upload
    with Server(max_upload_bytes=len(body) - 1) as server:
        bomb = {"content": gzip.compress(bytes(len(body))), "headers": headers | {"Content-Encoding": "gzip"}}
        for sent in ({"content": body, "headers": headers}, {"content": iter([body]), "headers": headers}, bomb):
            assert "HONAM_MAX_UPLOAD_BYTES" in server.post(ROUTE, **sent).json()["error"]["message"]
    for setting in ("max_upload_bytes", "max_holdout_cells", "max_features"):
        refused = pytest.raises(LimitError, match=f"HONAM_{setting.upper()}")
        with Server(**{setting: 3}) as server, Client(server.url) as client, refused:
            client.register("copy", credit_model, holdout=credit_holdout)
    assert stocked.models("copy").items == []


def test_parts_that_are_not_what_they_should_be_are_refused(server, stocked, credit_model):
    model = credit_model.to_bytes()
    for files, code in [
        ({"model": model[:-1]}, "invalid_model_file"),
        ({"model": model[:-1] + bytes([model[-1] ^ 1])}, "checksum_mismatch"),
        ({"model": model, "holdout": b"age,income"}, "invalid_holdout"),
        ({"model": model, "hold-out": b""}, "invalid_upload"),
        ([("model", model), ("model", model)], "invalid_upload"),
        ({"request": b"{}"}, "invalid_request"),
        ({"model": model, "request": b"[]"}, "invalid_request"),
    ]:
        assert error_of(server.post(ROUTE, files=files)) == (422, code)
    assert error_of(server.post(ROUTE, content=model)) == (422, "invalid_upload")
    assert stocked.models("copy").items == []


def test_held_out_rows_that_do_not_fit_the_model_are_refused(api, credit_model, credit_holdout):
    for change, cause in [
        ({"outcomes": credit_holdout.outcomes + 1}, "the index of one of"),
        ({"weights": -np.ones(len(credit_holdout))}, "weights"),
        ({"rows": credit_holdout.rows.drop(columns="income")}, "income"),
    ]:
        with pytest.raises(InputError, match=cause):
            api.register("credit", credit_model, holdout=replace(credit_holdout, **change), metrics={})
    assert api.models().items == []


def test_a_table_may_be_larger_than_a_decisions_body_and_shows_its_progress(stocked, credit, capsys, monkeypatch):
    monkeypatch.setattr("honam.api.client.LARGE_BYTES", 10_000)
    with Server(max_body_bytes=10_000) as server, Client(server.url, progress=True) as client:
        assert client.evaluate("credit", credit[4000:]) == stocked.evaluate("credit", credit[4000:])
        client.load("credit")
    shown = capsys.readouterr().err
    assert "Uploading: 100%" in shown
    assert "Downloading: 100%" in shown
