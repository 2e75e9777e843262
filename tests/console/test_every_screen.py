"""Each screen, filled by the demo and by every other kind of model, is accessible, fits, and speaks one language."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from honam import Registry
from honam.records.rights import SCOPES
from tests.console.steps import TABS, fact, follow, settle, shows, sign_in, table, visit
from tests.support.browsers import AXE, LAPTOP, PHONE
from tests.support.commands import honam
from tests.support.insurance import register_parts, register_premium
from tests.support.patients import register_mortality
from tests.support.servers import Server

pytestmark = [pytest.mark.long, pytest.mark.skipif(not AXE.exists(), reason="it needs `make install-npm`")]

DRAFTS = {
    "mask": "?remove=sex",
    "edit": '?edit={"op":"flatten","feature":"debt_ratio","from":0.3,"to":0.4}',
    "threshold": "?value=70",
}
SERIOUS_VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"], iframes: false })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .map(({ id, nodes }) => `${id}: ${nodes[0].html}`)"""
OVERFLOWING = """[...document.querySelectorAll("html, .scroll:not(:has(.chart, .pairs))")]
  .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.querySelector("table")?.ariaLabel)"""
UNFOLD = "details:not([open]) > summary:visible"
# The pair map's cells are left out, as each is a link in the list beside it too.
WATCH_FOCUS = """() => {
  const controls = [...document.querySelectorAll("a[href]:not(.pairs a), button, input, select, summary")];
  window.unreached = new Set(controls.filter((control) => control.checkVisibility()));
  for (const control of unreached)
    control.onfocus = () => getComputedStyle(control).outlineStyle !== "none" && unreached.delete(control);
  return unreached.size;
}"""
JARGON = re.compile(
    r"(?<!\w)--[a-z]|honam [a-z]+|`|/explain|/predict|\b(float|int|str|bool|None|null|undefined|NaN)\b(?![. ])"
    r"|approval rate|declined|bad rate|cutoff|\bcarries\b|tells about|\bbuys\b|\blogit\b",
    re.IGNORECASE,
)


def fill_registry(registry):
    """Returns a key that may do anything, and the address of each screen."""
    honam("demo", "--no-serve", "--simulate")
    register_mortality(registry)
    register_parts(registry)
    register_premium(registry)
    registry.protect("credit", reason="Model risk policy")
    request = registry.promote("credit@2", reason="Fair lending", accept=["wording_lost"]).request
    audit_id = registry.search_audit(decision="unfavourable", limit=1).items[0].audit_id
    return registry.keys.create("reviewer", SCOPES, owner="reviewer"), [
        *("", "models", "alerts", "requests", f"requests/{request.id}", "keys", "audit", "log"),
        *(f"audit/{audit_id}", f"audit/{audit_id}/notice?copy=file", f"erase?decision={audit_id}"),
        *(f"model/credit@1/{tab}{DRAFTS.get(tab, '')}" for tab in TABS),
        *("model/credit@2/promote", "model/credit@3/compare", "model/diabetes@1/overview"),
        *(f"model/mortality@1/{tab}" for tab in ("case", "time-to-event", "threshold?value=70")),
        *(
            f"model/premium@1/{tab}"
            for tab in ("terms", "case", "pricing?incumbent=current_premium", "mask?remove=area")
        ),
        "model/frequency@1/combine",
    ]


def faults_on_screen(page):
    """At both widths, with all that folds unfolded."""
    while page.locator(UNFOLD).count():
        page.locator(UNFOLD).first.press("Enter")
    settle(page)
    faults = [f"jargon: {found[0]}" for found in JARGON.finditer(page.locator("body").inner_text())]
    for size in (PHONE, LAPTOP):
        page.set_viewport_size(size)
        settle(page)
        faults += page.evaluate(SERIOUS_VIOLATIONS) + [f"too wide: {name}" for name in page.evaluate(OVERFLOWING)]
    for _ in range(2 * page.evaluate(WATCH_FOCUS) + 20):  # a date has several stops, and so may the browser
        page.keyboard.press("Tab")
        if not page.evaluate("unreached.size"):
            break
    return faults + page.evaluate("[...unreached].map((control) => `no key reaches ${control.outerHTML}`)")


def test_every_screen_is_accessible_fits_a_phone_and_has_no_jargon(page, database_url):
    with Registry() as registry:
        key, screens = fill_registry(registry)
        with Server(open=False) as server:
            visit(page, server, "")
            page.evaluate(AXE.read_text())
            faults = {"sign-in": faults_on_screen(page)}
            sign_in(page, key)
            shows(page, "What needs attention")
            for screen in screens:
                visit(page, server, screen)
                faults[screen] = faults_on_screen(page)
            assert {screen: found for screen, found in faults.items() if found} == {}
            check_what_needs_attention(page, server, registry)
            check_the_demo(page, server, registry)


def check_what_needs_attention(page, server, registry):
    visit(page, server, "")
    alerts, (request,), (rollout,) = (
        each.list().items for each in (registry.alerts, registry.requests, registry.rollouts)
    )
    expect(page.get_by_role("list", name="Open alerts").locator("p")).to_have_text([each.message for each in alerts])
    expect(page.get_by_role("list", name="Requests for you")).to_contain_text(request.summary)
    expect(page.get_by_role("list", name="Rollouts under way")).to_have_text(rollout.summary)
    follow(page, "Models", "Worse performance")
    alarms = registry.performance("credit").alarms
    expect(page.get_by_role("list", name="Alarms").locator("li")).to_have_count(len(alarms))
    follow(page, "Understand")
    expect(page.get_by_role("list", name="Latest alarms")).to_contain_text(alarms[-1].message)
    follow(page, f"{len(alarms)} alarms")
    shows(page, "Since launch")


def check_the_demo(page, server, registry):
    report, drift = registry.performance("credit"), registry.drift("credit", since=datetime(2000, 1, 1, tzinfo=UTC))
    visit(page, server, "model/credit@1/performance?metric=auroc")
    shows(page, "The demo simulated decisions and outcomes")
    drawn = page.get_by_role("img", name="AUROC by month").evaluate("(chart) => chart.data.at(-1).y")
    assert drawn == [period.metrics.get("auroc") for period in report.periods]

    visit(page, server, "model/credit@1/drift")
    shows(page, f"From {drift.first_time:%Y-%m-%d}")
    follow(page, "the last 90 days")
    expect(table(page, "Drift by feature").get_by_role("row", name="debt_ratio")).to_contain_text("higher values")
    shows(page, "Scores run higher than in training. A higher score raises the chance of “default”, which is worse")

    visit(page, server, "model/credit@3/overview")
    expect(fact(page, "Masked")).to_have_text("sex")
    expect(fact(page, "Rows")).to_have_text("9,600 to fit, and 2,400 held out")
    expect(fact(page, "Data's fingerprint")).to_have_text(registry.describe("credit").training["data"]["sha256"])
    expect(table(page, "Changes").get_by_role("row", name="Masked sex")).to_contain_text("simulated")

    visit(page, server, f"audit/{registry.search_audit(limit=1).items[0].audit_id}")
    shows(page, "The demo simulated this decision")
    shows(page, "Approval: None. Became production automatically")
