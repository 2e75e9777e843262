"""The command, the card and the console show the same figures, in the same words."""

import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from honam import HONAMRegressor
from honam.display import formats
from honam_training.decisions import record_decisions
from tests.console.steps import shows, table, visit
from tests.support.commands import honam
from tests.support.servers import Server

pytestmark = pytest.mark.slow

WRITE = """async ([name, values]) => {
  const formats = await import("./console/lib/format.js");
  return values.map((value) => formats[name](value));
}"""


@pytest.fixture
def pay(registry):
    """pay@1 approves 80% of one group, 76% of another, and 40% of those whose group is missing."""
    groups = {"a": (80, 0.0), "b": (76, -1.0), None: (40, 1.0)}
    rows = pd.DataFrame(
        {"group": group, "is_skilled": place < approved, "pay": 10.0 * (place < approved) + effect}
        for group, (approved, effect) in groups.items()
        for place in range(100)
    )
    rows["pay"] += np.random.default_rng(0).normal(0, 0.1, len(rows))
    model = HONAMRegressor(1, favourable="high", random_state=0).fit(rows.drop(columns="pay"), rows["pay"]).model_
    registry.register("pay", model.with_threshold(5.0), holdout=rows, protected=["group"])
    record_decisions(registry, "pay", rows, list(range(len(rows))), datetime(2026, 3, 9, tzinfo=UTC))
    return registry


def test_the_lowest_ratio_leaves_out_the_missing_everywhere(page, pay):
    (period,) = pay.performance("pay").periods
    assert {group.group: group.ratio for group in period.groups["group"]} == pytest.approx(
        {"a": 1, "b": 0.95, None: 0.5}
    )
    assert period.lowest_ratios == {"group": pytest.approx(0.95)}

    printed = honam("models", "performance", "pay").out
    assert re.search(r"LOWEST RATIO: group +ALARM\n2026-03 .* 0\.950\n", printed)
    assert re.search(r"\(this version\)</td>.*<td>0\.950</td></tr>", pay.card("pay"))
    with Server() as server:
        visit(page, server, "model/pay@1/performance")
        expect(table(page, "Months").locator('[data-title="Lowest ratio, by group"]')).to_have_text("0.950")
        visit(page, server, "model/pay@1/threshold")
        page.get_by_text("The same as a table").click()
        expect(table(page, "Thresholds").locator("tr", has=page.locator(".tag")).locator("td").last).to_have_text(
            "0.950"
        )
        visit(page, server, "model/pay@1/fairness")
        shows(page, "76.0% of b are predicted at or above the threshold, against 80.0% of a: a ratio of 0.950")


def test_the_rule_the_gap_and_the_history_are_worded_once(page, pay):
    pay.promote(pay.set_threshold("pay", 4.0, reason="r").id, reason="r")
    rule, promoted = "A predicted pay at or above 4 is favourable.", "Promoted as production, in place of pay@1"
    gap, card = pay.fairness("pay").columns[0].gap_message, pay.card("pay")
    assert re.fullmatch(r"The mean score is 1\.\d{3} higher for a than for b, and higher is better\.", gap)
    assert gap in honam("models", "fairness", "pay").out
    assert [text for text in (rule, promoted, gap, "Set the threshold to 4.0") if text not in card] == []
    with Server() as server:
        visit(page, server, "model/pay@2/overview")
        shows(page, rule)
        expect(table(page, "History")).to_contain_text(promoted)
        for label in ("History", "Changes"):
            expect(table(page, label)).to_contain_text("Set the threshold to 4.0")
        visit(page, server, "model/pay@2/fairness")
        shows(page, gap)


@pytest.mark.parametrize("name", ["number", "signed", "percent", "exact"])
def test_python_and_javascript_write_a_number_alike(page, server, name):
    sizes = [0.0, 1e-12, 6.2e-5, 0.00058, 0.004, 0.0123, 0.95, 9.9996, 12.3456, 123.456, 9500.7, 1234567.8]
    sizes = [size for size in sizes if name in ("number", "signed") or 0.0001 < size < 1]
    values = [*sizes, *(-size for size in sizes)]
    page.goto(server.url)
    assert page.evaluate(WRITE, [name, values]) == [formats.typeset(getattr(formats, name)(each)) for each in values]
