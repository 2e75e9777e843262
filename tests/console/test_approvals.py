"""Two people, a real provider, and one promotion."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from honam import Client
from tests.console.steps import enter, follow, press, settle, shows, sign_in, table, visit
from tests.support.browsers import PHONE
from tests.support.commands import honam
from tests.support.servers import HONAM, Server, serving
from tests.support.sign_on import needs_provider, new_provider, sign_on_settings

pytestmark = [pytest.mark.slow, needs_provider]


def sign_on(page, name):
    press(page, "Sign in with your organisation")
    give_name(page, name)
    expect(page.locator(".account")).to_contain_text(name)
    settle(page)


def give_name(page, name):
    enter(page, "Name", name)
    press(page, "Continue")


def answer(page, label, button):
    enter(page, label, f"{button}, with care")
    press(page, button)
    settle(page)


def test_one_person_uploads_and_asks_and_another_approves(page, stocked, credit, applicant, monkeypatch, capfd):
    addresses, tokens = [], []
    page.on("request", lambda sent: addresses.append(sent.url))
    stocked.protect("credit", reason="Model risk policy")
    with new_provider() as provider:
        settings = {f"HONAM_{name.upper()}": str(value) for name, value in sign_on_settings(provider).items()}
        with serving(command=(*HONAM, "serve"), env=os.environ | settings) as server:
            monkeypatch.setenv("HONAM_URL", str(server.base_url))
            monkeypatch.setattr(
                "webbrowser.open", lambda url: (page.goto(url), give_name(page, "ana"), shows(page, "Close this tab"))
            )
            honam("login", "--port", 0)
            credit.to_csv("loans.csv", index=False)
            train = "train loans.csv --target outcome --name credit --positive default --favourable repaid --order 1"
            assert honam(*train.split(), "--protected", "sex").out.startswith("credit@2")

            visit(page, server, "model/credit@2/promote")
            sign_on(page, "ana")
            shows(page, "once that is approved")
            assert page.url == f"{server.base_url}/#/model/credit@2/promote"
            if page.get_by_label("I mean to do this").count():
                page.get_by_label("I mean to do this").check()
            answer(page, "Reason to promote", "Ask for approval")
            (request,) = stocked.requests.list().items
            follow(page, title := f"Request {request.id}, to promote credit@2 as production")
            shows(page, "ana asked for this, so someone else must approve it.")
            expect(page.get_by_role("button", name="Approve", exact=True)).to_have_count(0)
            stored = page.evaluate(
                "Object.fromEntries(['key', 'renewal'].map((name) => [name, sessionStorage.getItem(name)]))"
            )
            tokens += [stored["key"], json.loads(stored["renewal"])["token"]]
            forced = server.post(
                f"/requests/{request.id}/approve",
                json={"reason": "r"},
                headers={"Authorization": f"Bearer {tokens[0]}"},
            )
            assert (forced.status_code, stocked.describe("credit").version) == (403, 1)

            press(page, "Sign out")
            sign_on(page, "ben")
            tokens.append(page.evaluate("sessionStorage.getItem('key')"))
            follow(page, "Requests")
            table(page, "For you to approve").get_by_role("link", name=title).click()
            for text in (request.proposal.sha256, request.proposal.previous_sha256, "How credit@2 was made"):
                shows(page, text)
            page.set_viewport_size(PHONE)
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            answer(page, "Reason to approve", "Approve")
            expect(page.locator(".title")).to_contain_text("Approved")
            with Client() as ana:
                assert ana.explain("credit", [applicant]).model == "credit@2"
            visit(page, server, "model/credit@2/promote")
            expect(table(page, "History")).to_contain_text(f"on request {request.id} of ana, approved by ben")
    printed = "".join(capfd.readouterr())
    assert '"key":"ben"' in printed
    assert not any(secret in printed + "".join(addresses) for secret in (*tokens, "eyJ"))
    assert "code=" not in printed
    assert stocked.verify_audit().problems == []


def test_a_sign_in_renews_itself_and_cannot_be_planted_by_a_link(page, stocked):
    with new_provider(token_seconds=3) as provider, Server(**sign_on_settings(provider)) as server:
        page.goto(f"{server.url}/?code=planted&state=planted")
        shows(page, "was not begun in this tab")
        sign_on(page, "dev")
        first = page.evaluate("sessionStorage.getItem('key')")
        page.wait_for_timeout(3000)
        follow(page, "credit@1")
        shows(page, "How this version was made")
        assert page.evaluate("sessionStorage.getItem('key')") != first


def test_an_admin_protects_a_name_and_manages_keys(page, stocked):
    stocked.set_threshold("credit", 0.4, reason="r")
    with new_provider() as provider, Server(**sign_on_settings(provider)) as server:
        visit(page, server, "model/credit@2/promote")
        sign_on(page, "boss")
        expect(page.get_by_role("link", name="Requests")).to_have_count(0)
        page.get_by_text("Protect credit").click()
        answer(page, "Reason to change the protection", "Protect")
        shows(page, "needs the approval of 1 other person")
        answer(page, "Reason to promote", "Ask for approval")
        follow(page, "Requests")
        table(page, "Waiting for others").get_by_role("link").click()
        shows(page, "Decisions changed")
        page.get_by_text("Withdraw this request").click()
        answer(page, "Reason to withdraw", "Withdraw")
        assert stocked.requests.list().items[0].status == "withdrawn"

        follow(page, "Keys")
        for label, text in {"Name": "loan-app", "Models": "credit*", "Owner": "<b>dev</b>"}.items():
            enter(page, label, text)
        page.get_by_role("checkbox", name=re.compile("^read")).check()
        press(page, "Make the key")
        with Client(server.url, page.locator("[role=status] code").inner_text()) as client:
            assert client.whoami().rights == {"read": ["credit*"]}
        expect(table(page, "Keys")).to_contain_text("<b>dev</b>Issued by boss")
        press(page, "Revoke loan-app")
        press(page, "Revoke loan-app for good")
        expect(table(page, "Keys")).to_contain_text("Revoked")


def test_someone_alone_sees_none_of_it(page, shut, stocked):
    visit(page, shut, "model/credit@1/promote")
    sign_in(page, stocked.keys.create("owner", ["all"]))
    shows(page, "History of credit")
    settle(page)
    assert not re.search("Request|[Pp]rotect|organisation", page.locator("body").inner_text())
