import re
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from honam import Client, Wording
from honam.errors import ConflictError, InputError, NotFoundError
from honam.kinds.dense.function import DenseFunction
from honam.model.model import Model
from honam.schema.columns import Column
from honam.schema.inputs import Offset, Schema
from honam.schema.target import Target
from honam_training.demo import CREDIT_LABELS, CREDIT_WORDINGS
from tests.support.commands import honam, refusal
from tests.support.random_compact import random_compact
from tests.support.servers import Server

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

SCRIPT = "<script>alert(1)</script>"
ROW = {"n0": None, "n1": -9.0, "n2": 2.0, "n3": 1, "colour": "red", "flag": True}


def words(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def decide(registry, model_id, row, **options):
    return registry.explain(model_id, [row], ids=["a-1"], **options).results[0]


def notice_of(registry, model_id, row, copy="customer"):
    return words(registry.notice(decide(registry, model_id, row).audit_id, copy=copy))


def declining(order, **options):
    """A random model that declines every row, and by which the missing n0 of `ROW` is a reason."""
    model, _ = random_compact(0, order, **options)
    is_riskier = model.attributions([ROW])[0, 0] > 0
    classes, threshold = (("Good", "Bad"), 1e-12) if is_riskier else (("Bad", "Good"), 1 - 1e-12)
    return replace(model, target=Target("RiskPerformance", "log-odds", classes, threshold, favourable="Good"))


@pytest.fixture
def risky(applicant):
    """His reasons are late_payments, debt_ratio, age and income."""
    changes = {"age": 19, "income": 25800.0, "debt_ratio": 0.8, "late_payments": 3}
    return applicant | changes | {"sex": "male", "housing": "mortgage", "years_employed": None}


@pytest.fixture
def worded(stocked):
    """Production is credit@2, which has the demo's wordings and labels."""
    stocked.reword("credit", CREDIT_WORDINGS, labels=CREDIT_LABELS, reason="Letters", actor="ana")
    stocked.promote("credit@2", reason="Internal, do not disclose", actor="committee")
    return stocked


def test_the_customers_copy_is_the_default_everywhere_and_holds_nothing_internal(worded, risky):
    result = decide(worded, "credit", risky)
    worded.add_outcomes("credit", [{"id": "a-1", "outcome": "default"}])
    with Server() as server, Client(server.url) as client:
        page = client.notice(result.audit_id)
        response = server.get(f"/audit/{result.audit_id}/notice")
        assert response.headers["content-type"].startswith("text/html")
        assert server.get(f"/audit/{result.audit_id}/notice?copy=staff").status_code == 422
        with pytest.raises(NotFoundError):
            client.notice("0" * 32)
    written = honam("audit", "notice", result.audit_id).out
    assert written == f"notice-{result.audit_id}.html\n"
    assert Path(written.strip()).read_text() == page == response.text == worded.notice(result.audit_id)
    assert words(page) == (
        f"Decision notice Reference a-1, decided {worded.audit_record(result.audit_id).time:%Y-%m-%d %H:%M} UTC "
        f"Outcome Declined Reasons {' '.join(reason.text for reason in result.reasons)} The most important is first. "
        "Information used Age 19 Yearly income 25,800 Ratio of debts to income 0.8 Years in employment Not provided "
        "Late payments 3 Housing Mortgaged Has a guarantor No Sex Male"
    )
    assert not re.search("Internal|committee|credit@|[0-9a-f]{32}", page)


def test_the_file_copy_has_the_figures_inputs_version_approval_and_outcome(stocked, applicant):
    stocked.reword("credit", {"debt_ratio": {"code": "DTI", "text": SCRIPT}}, reason="Letters", actor="ana")
    stocked.promote("credit@2", reason="Minute 12", actor="committee")
    with Server() as server, Client(server.url) as client:
        row = applicant | {"debt_ratio": 0.9, "income": None, "district": SCRIPT}
        result = client.explain("credit", [row], ids=[SCRIPT], strict=False).results[0]
        stocked.promote("credit@1", reason="Rolled back afterwards", accept=["wording_lost"])
        stocked.add_outcomes("credit", [{"id": SCRIPT, "outcome": "default"}])
        page = client.notice(result.audit_id, copy="file")
        assert server.get(f"/audit/{result.audit_id}/notice?copy=file").text == page
    written = honam("audit", "notice", result.audit_id, "--copy", "file").out
    assert written == f"file-copy-{result.audit_id}.html\n"
    assert Path(written.strip()).read_text() == page == stocked.notice(result.audit_id, copy="file")
    assert not re.search("<script|<link|src=|href=", page)
    text = words(page)
    for wanted in (
        "Internal. It is not for the customer.",
        "Unfavourable The model's prediction of outcome was default.",
        f"chance of default at {result.probabilities['default']:.2%}, which is at or above the threshold of 50.00%",
        "Reasons " + " ".join(f"{reason.text} ({reason.code})" for reason in result.reasons),
        f"{SCRIPT} (DTI)",
        "income (missing) debt_ratio 0.9",
        "has_guarantor false",
        "'income': it is missing, and training had no gaps",
        "credit@2, reworded",
        "by committee: Minute 12",
        "What happened later default",
        result.audit_id,
    ):
        assert wanted in text
    assert "afterwards" not in text


def test_an_unworded_reason_is_withheld_until_a_rewording_of_the_same_scores_words_it(stocked, risky):
    stocked.reword("credit", {"debt_ratio": "As recorded", "age": {"code": "AGE"}}, reason="Half done")
    result = decide(stocked, "credit@2", risky)
    assert [reason.feature for reason in result.reasons] == ["late_payments", "debt_ratio", "age", "income"]
    before = stocked.audit_record(result.audit_id)
    with Server() as server:
        response = server.get(f"/audit/{result.audit_id}/notice")
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (409, "unworded_reason")
    assert re.search("'late_payments', 'age', 'income'.*Reword the reasons of credit@2.*file copy", error["message"])
    assert error["message"] in refusal("audit", "notice", result.audit_id)
    assert not list(Path().glob("*.html"))

    masked = stocked.mask("credit@2", ["housing"], reason="Other scores")
    stocked.reword(masked.id, CREDIT_WORDINGS, reason="Of another model")
    late = {"feature": "late_payments", "from": 3, "text": "Often late"}
    stocked.reword("credit@2", {"income": "Typo", "late_payments": "Late"}, value_reasons=[late], reason="Some")
    with pytest.raises(ConflictError, match=r"the reason about 'age'\."):
        stocked.notice(result.audit_id)
    tighter = stocked.set_threshold("credit@2", 0.4, reason="Same scores")
    rest = {"debt_ratio": "Not as recorded", "income": "Means", "age": "Means"}
    last = stocked.reword(tighter.id, rest, max_reasons=1, labels={"features": {"age": "Your age"}}, reason="The rest")
    text = words(stocked.notice(result.audit_id))
    assert "Unfavourable Reasons Often late As recorded Means The most important" in text
    assert "Your age 19" in text
    assert stocked.audit_record(result.audit_id) == before
    assert f"Reworded since {last.id}" in words(stocked.notice(result.audit_id, copy="file"))


def test_a_later_rewording_changes_nothing_that_the_version_had(worded, risky):
    audit_id = decide(worded, "credit", risky).audit_id
    before = worded.notice(audit_id)
    worded.reword("credit", {"income": "Draft"}, labels={"outcomes": {"default": "Approved"}}, reason="Draft")
    assert worded.notice(audit_id) == before


def test_a_protected_reason_is_withheld_however_it_is_worded_or_grouped(worded, risky):
    woman = risky | {"sex": "female", "age": 60}
    grouped = {"sex": Wording("Your profile", "DTI")}
    for wordings in (None, {"sex": "Your profile"}, grouped):
        model_id = worded.reword("credit", wordings, reason="r").id if wordings else "credit"
        result = decide(worded, model_id, woman)
        assert ("sex" in [reason.feature for reason in result.reasons]) == (wordings is not grouped)
        with pytest.raises(ConflictError, match=r"the protected 'sex'.*file copy") as refused:
            worded.notice(result.audit_id)
        assert (refused.value.code, refused.value.feature) == ("protected_reason", "sex")
        assert "Unfavourable" in worded.notice(result.audit_id, copy="file")


def test_an_approval_lists_no_reasons_and_so_needs_no_wording(stocked, applicant):
    sound = applicant | {"debt_ratio": 0.1, "income": 90000}
    assert "Outcome Favourable Information used age 41 income 90,000" in notice_of(stocked, "credit", sound)
    stocked.set_threshold("credit", 0.6, reason="Trial")
    internal = notice_of(stocked, "credit@2", sound, "file")
    assert "below the threshold of 60.00%" in internal
    assert "favourable in spite of these. sex weighed" in internal


def test_a_decline_with_no_reason_is_withheld_and_the_file_copy_does_not_mislead(registry, credit_model, applicant):
    chance = credit_model.predict([applicant]).results[0].probabilities["default"]
    registry.register("close", credit_model.with_threshold(chance - 1e-9).with_reasons({}, min_shortfall=99))
    with Server(record_predictions=True) as server, Client(server.url) as client:
        explained, predicted = (
            call("close", [applicant]).results[0].audit_id for call in (client.explain, client.predict)
        )
        for audit_id, cause in ((explained, "A person should review"), (predicted, "did not ask for an explanation")):
            with pytest.raises(ConflictError, match=f"has no reason, since .*{cause}"):
                client.notice(audit_id)
    text = words(registry.notice(explained, copy="file"))
    assert f"at {chance:.2%}, which is at or above the threshold of {chance:.2%} before rounding." in text
    assert "The model gave no reason" in text
    assert "None were recorded, since the request did not ask" in words(registry.notice(predicted, copy="file"))


def test_values_have_their_labels_however_they_were_sent_and_unused_inputs_are_left_out(registry):
    model = declining(2, optional=["n3"])
    labels = {
        "outcomes": {"Bad": SCRIPT},
        "features": {"n0": SCRIPT},
        "codes": {-9: "No credit file"},
        "values": {"colour": {"red": "Crimson", "teal": "Sea green"}, "n2": {2: "Never late"}},
    }
    each_a_reason = {name: Wording(SCRIPT, name) for name in model.features}
    registry.register("m", model.with_reasons(each_a_reason).with_labels(labels))
    row = {"N0": "1.50", "n1": -9.0, "n2": "2.0", "n3": 1, "colour": " RED", "flag": 1}
    page = registry.notice(decide(registry, "m", row).audit_id)
    assert not re.search("<script|<link|src=|href=|RiskPerformance|Bad", page)
    assert words(page).endswith(
        f"Outcome {SCRIPT} Reasons {SCRIPT} "
        f"Information used {SCRIPT} 1.5 n1 No credit file n2 Never late colour Crimson flag Yes"
    )
    other = row | {"n1": "-8", "n2": -9, "colour": "teal", "flag": "false"}
    assert notice_of(registry, "m", other).endswith("n1 Code −8 n2 −9 colour Sea green flag No")


def test_a_missing_value_is_a_reason_only_under_its_label(registry):
    model = declining(1)
    registry.register("m", model.with_reasons({name: f"Text {name}" for name in model.features}, max_reasons=6))
    audit_id = decide(registry, "m", ROW).audit_id
    with pytest.raises(ConflictError, match="Where 'n0' is missing, it takes a label"):
        registry.notice(audit_id)
    registry.reword("m", labels={"features": {"n0": "Income"}}, reason="Labels")
    assert "<li>Not provided: Income</li>" in registry.notice(audit_id)


def test_amounts_keep_their_units_and_a_year_has_no_comma(registry):
    columns = (
        Column("built", "numeric", knots=(1900.0, 2020.0)),
        Column("value", "numeric", knots=(0.0, 9000.0), unit="$"),
    )
    schema = Schema(columns, offset=Offset("years", is_exposure=True))
    function = DenseFunction(schema, np.zeros((8, 1)), np.zeros((1, 2, 1)))
    registry.register("m", Model(function, Target("cost", "log", unit="$"), np.full(8, 0.25)))
    audit_id = decide(registry, "m", {"built": 1987, "value": "$5800.5", "years": 1200.0}).audit_id
    assert "cost: $1,200.00 Information used built 1987 value $5,800.50 years 1,200" in words(registry.notice(audit_id))
    with pytest.raises(InputError, match="no reasons to word"):
        registry.reword("m", {"built": "Old"}, dry_run=True)
    Path("labels.toml").write_text('[labels]\ntarget = "Premium"\nfeatures = {Years = "Years covered"}\n')
    honam("reword", "m", "labels.toml", "--reason", "Letters")
    assert re.search(r"Outcome Premium: \$1,200.00 .* Years covered 1,200", words(registry.notice(audit_id)))
    registry.reword("m@2", labels={"target": "Price"}, from_scratch=True, reason="Shorter")
    changed = ["Labelled the target as “Price”", "Dropped the label of years"]
    assert registry.history("m").items[0].descriptions == changed


@pytest.mark.parametrize(
    ("target", "internal", "outcome"),
    [
        (Target("y", "target"), "no favourable outcome, and so gives no reasons", r"y: −?[\d.]+ Information"),
        (Target("y", "target", favourable="low"), "Reasons Worded", r"y: −?[\d.]+ What weighed against you Worded"),
        (
            Target("y", "target", threshold=-99.0, favourable="low"),
            "Unfavourable .* at or above the threshold of −99",
            "Unfavourable Reasons Worded",
        ),
        (Target("y", "logit", (1, 2, 3), favourable=2), "It put the chance of [123] at", "(Unf|F)avourable"),
        (
            Target("y", "log-odds", (False, True), threshold=0.5),
            "y: (true|false) .* chance of true at",
            "y: (true|false) Information",
        ),
    ],
)
def test_every_kind_of_target_has_both_copies(registry, target, internal, outcome):
    model, frame = random_compact(0, 2, target)
    registry.register("any", model.with_reasons(dict.fromkeys(model.features, "Worded")))
    rows = frame.dropna()
    worst = rows.iloc[[int((target.direction * model.scores(rows)[:, target.favourable_output]).argmin())]]
    audit_id = registry.explain("any", worst).results[0].audit_id
    assert re.search(internal, words(registry.notice(audit_id, copy="file")))
    assert re.search(f"Reference {audit_id}, .* Outcome {outcome}", words(registry.notice(audit_id)))
