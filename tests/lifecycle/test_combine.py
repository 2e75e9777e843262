"""Combined versions, and a pricing review of them."""

from functools import partial

import numpy as np
import pytest

from benchmarks.workbook_reader import Workbook
from honam import Client
from honam.errors import ForbiddenError, InputError, NotFoundError
from honam_training.simulated import simulated_policies
from tests.support.commands import honam, refusal
from tests.support.insurance import FEATURES, register_parts, register_premium
from tests.support.servers import Server

pytestmark = pytest.mark.slow
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
BOOK = simulated_policies(8000, seed=2)


def predicted(api, model_id):
    return api.predict(model_id, BOOK[[*FEATURES, "years"]], contributions=False).to_frame()["prediction"]


def test_the_product_is_served_changed_and_traced_as_any_version_is(api):
    register_parts(api)
    api.promote(api.edit("severity", [{"op": "cap", "feature": "power", "above": 120}], reason="Few").id, reason="r")
    version = register_premium(api)
    assert (version.origin, version.aliases, version.derivation["parts"]) == (
        "combined",
        ["production"],
        ["frequency@1", "severity@2"],
    )
    assert predicted(api, "premium").tolist() == pytest.approx(
        (predicted(api, "frequency") * predicted(api, "severity")).tolist(), rel=1e-12
    )

    variant = api.mask("premium", ["area"], reason="r")
    changes = api.summary(variant.id).changes
    assert [each.version for each in changes] == ["frequency@1", "severity@1", "severity@2", "premium@1", "premium@2"]
    assert changes[3].descriptions == ["Multiplied frequency@1 by severity@2"]
    assert not any(each.is_imported for each in changes)
    history = str(Workbook(api.exported(variant.id, format="xlsx").data).sheets["Summary"])
    assert all(text in history and text in api.card(variant.id) for text in ("severity@2", "Multiplied frequency@1"))
    api.export(variant.id, "premium.honam")
    assert len(api.summary(api.import_file("premium.honam", "copy").id).changes) == len(changes) + 1
    again = api.combine("frequency", "severity@1", name="premium", target="cost")
    assert [warning.code for warning in api.preview_promotion(again.id).warnings] == ["edits_lost"]
    api.checkpoint()
    assert api.verify_audit().problems == []


@sqlite_only
def test_whoever_made_a_part_cannot_approve_the_product(registry):
    register_parts(registry, actor="ana")
    registry.protect("premium", reason="r", actor="cy")
    request = registry.promote(
        registry.combine("frequency", "severity", name="premium", actor="bo").id, reason="r", actor="bo"
    ).request
    assert {"ana", "bo"} <= {maker.person for maker in request.proposal.made_by}


@sqlite_only
def test_a_key_cannot_reach_another_teams_model_by_combining_it(registry):
    register_parts(registry)
    with Server(open=False) as server:
        for patterns, error in ((["premium", "frequency"], NotFoundError), (["severity", "frequency"], ForbiddenError)):
            key = registry.keys.create(patterns[0], ["develop", "read"], models=patterns)
            with Client(server.url, key) as client, pytest.raises(error):
                client.combine("frequency", "severity", name="premium")


@sqlite_only
def test_double_lift_and_actual_against_expected_are_rates_that_pandas_agrees_with(api):
    register_parts(api)
    register_premium(api)
    report = api.evaluate("premium", BOOK, against_column="current_premium", by="broker")
    book = BOOK.assign(model=predicted(api, "premium"))
    totals = book.groupby("broker")[["cost", "model", "years"]].sum()
    assert [each.actual for each in report.by[0].bins] == pytest.approx((totals["cost"] / totals["years"]).tolist())
    assert [each.expected for each in report.by[0].bins] == pytest.approx((totals["model"] / totals["years"]).tolist())

    lift, whole = report.double_lift, book[["cost", "model", "current_premium", "years"]].sum()
    cheapest = book.loc[(book["model"] / book["current_premium"]).nsmallest(lift.bins[0].rows).index].sum(
        numeric_only=True
    )
    assert cheapest["years"] == pytest.approx(whole["years"] / 10, rel=0.01)
    rates = [
        cheapest[name] * whole["cost"] / whole[name] / cheapest["years"]
        for name in ("cost", "model", "current_premium")
    ]
    assert [lift.bins[0].actual, lift.bins[0].model, lift.bins[0].incumbent] == pytest.approx(rates)
    assert lift.incumbent_level == pytest.approx(whole["current_premium"] / whole["cost"])
    assert lift.model_error < lift.incumbent_error
    assert api.evaluate("premium", None, against_column="current_premium").double_lift.column == "current_premium"


@pytest.mark.parametrize(
    ("incumbent", "message"),
    [
        (BOOK["current_premium"] / BOOK["years"], "seems to be a rate"),
        (BOOK["current_premium"].mask(BOOK.index == 3, 0), "Row 3.*must be a positive number"),
        (BOOK["broker"], "Row 0"),
    ],
)
@sqlite_only
def test_an_incumbent_that_would_be_misread_is_refused(registry, incumbent, message):
    register_parts(registry)
    register_premium(registry)
    with pytest.raises(InputError, match=message):
        registry.evaluate("premium", BOOK.assign(old=incumbent), against_column="old")


@pytest.mark.parametrize(
    ("first", "options", "message"),
    [
        ("premium", {}, "'mean_claim', or are its product"),
        ("frequency", {"target": "claims"}, "what one part predicts alone"),
        ("frequency", {"target": "cost", "holdout": BOOK.assign(cost=BOOK["cost"].where(BOOK["cost"] > 0))}, "Write 0"),
        ("frequency", {"holdout": BOOK}, "no column 'other'"),
    ],
)
@sqlite_only
def test_a_product_that_would_be_nonsense_is_refused(registry, first, options, message):
    register_parts(registry)
    register_premium(registry)
    with pytest.raises(InputError, match=message):
        registry.combine(first, "severity", name="other", **options)


@sqlite_only
def test_rows_that_the_incumbent_never_priced_are_left_out_and_counted(registry):
    register_parts(registry)
    register_premium(registry)
    is_new = BOOK.index % 10 == 0
    lift = partial(registry.evaluate, "premium", against_column="current_premium")
    with_gaps = lift(BOOK.assign(current_premium=BOOK["current_premium"].mask(is_new))).double_lift
    assert with_gaps.bins == lift(BOOK[~is_new]).double_lift.bins
    assert "800 row(s) with no value" in with_gaps.message


@sqlite_only
def test_no_error_quotes_a_held_out_value_and_a_parts_training_rows_are_refused(registry):
    register_parts(registry)
    register_premium(registry)
    for option in ("against_column", "date"):
        with pytest.raises(InputError, match=r"^The held-out rows' 'broker' cannot serve[^']*$"):
            registry.evaluate("premium", None, **{option: "broker"})
    training = simulated_policies(12_000)
    training.loc[:99, "cost"] = np.nan  # so that only the frequency can tell
    with pytest.raises(InputError, match="frequency@1 was fitted on"):
        registry.evaluate(registry.mask("premium", ["area"], reason="r").id, training)


@sqlite_only
def test_the_spread_of_price_changes_counts_who_pays_more(registry):
    register_parts(registry)
    register_premium(registry)
    dearer = registry.edit(
        "premium", [{"op": "shift", "feature": "area", "level": "city", "value": np.log(1.1)}], reason="r"
    )
    changes = registry.compare("premium", dearer.id, data=BOOK)["price_changes"]
    in_city, before = BOOK["area"] == "city", predicted(registry, "premium")
    shares = {each["band"]: each["share"] for each in changes["bands"] if each["share"]}
    assert shares == pytest.approx({"Within 2%": 1 - in_city.mean(), "Up 5% to 10%": in_city.mean()})
    assert changes["total"] == pytest.approx(0.1 * before[in_city].sum() / before.sum())
    assert (changes["percentiles"]["50"], changes["percentiles"]["95"]) == pytest.approx((0, 0.1))


@sqlite_only
def test_the_commands_combine_and_review_a_file_as_a_spreadsheet_saved_it(registry):
    register_parts(registry)
    BOOK.rename(columns=str.title).to_csv("book.csv", index=False, sep=";", decimal=",")
    combine = partial(honam, "combine", "frequency", "severity", "--name", "premium", "--target", "cost")
    assert "premium@1  r2" in combine("--test", "book.csv", "--keep", "current_premium,broker").out
    assert combine().out == "premium@2\n"
    review = "--against-column", "current_premium", "--by", "broker"
    lift = registry.evaluate("premium", BOOK, against_column="current_premium").double_lift
    for source in ((), ("book.csv",)):
        printed = honam("models", "evaluate", "premium", *source, *review).out
        assert lift.message in printed
        assert "online" in printed
    assert "Within 2%" in honam("models", "compare", "premium@1", "premium@2").out
    assert "run `honam combine` again" in refusal("retrain", "premium", "book.csv")
    simulated_policies(12_000).to_csv("training.csv", index=False)
    assert "frequency@1 was fitted on" in refusal(*combine.args, "--test", "training.csv")
