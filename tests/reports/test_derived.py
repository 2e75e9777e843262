"""What a record works out from its other fields, also where an earlier release stored it without."""

import gzip
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from honam import Registry
from honam.records.actions import describe_action
from honam.records.decisions import is_favourable, rule_of
from honam.records.entries import Event
from honam.records.findings import Cutoff, GroupRate
from honam.schema.target import Target
from tests.releases.make import FOLDER
from tests.support.commands import honam
from tests.support.random_compact import random_compact


@pytest.mark.parametrize("release", ["1", "2"])
def test_a_report_that_an_earlier_release_stored_is_completed_as_it_is_read(release):
    with closing(sqlite3.connect("honam.db")) as connection:
        connection.executescript(gzip.decompress((FOLDER / release / "sqlite.sql.gz").read_bytes()).decode())
    honam("db", "upgrade")
    with Registry() as registry:
        variant = next(registry.describe(each.id) for each in registry.models("credit").items if each.parent)
        stored, fresh = variant.derivation["report"], registry.compare(variant.parent, variant.id)
    assert stored["rule"] == fresh["rule"] == variant.rule.text
    changes = [{each["title"]: each["change"] for each in report["measures"]} for report in (stored, fresh)]
    assert changes[0]["AUROC"] == pytest.approx(changes[1]["AUROC"], abs=1e-6)
    old, new = (report["after"]["fairness"]["columns"][0] for report in (stored, fresh))
    for key in ("lowest_group", "gap_message"):
        assert old[key] == new[key] is not None
    assert sorted(old["notable_proxies"]) == sorted(proxy["feature"] for proxy in old["proxies"])


@pytest.mark.parametrize(
    ("groups", "lowest"),
    [
        ([("a", False, 1.0), ("b", False, 0.95), (None, False, 0.5), ("c", True, 0.1)], 0.95),
        ([("a", False, 1.0), ("b", False, 0.0)], 0.0),
        ([("a", False, 1.0), (None, False, 0.5), ("c", True, 0.1)], None),
        ([("a", False, None), ("b", False, None)], None),
    ],
)
def test_the_lowest_ratio_needs_two_named_groups_that_are_not_small(groups, lowest):
    rates = [GroupRate(name, is_small, 0.5, ratio) for name, is_small, ratio in groups]
    assert Cutoff(0.5, 0.5, 10, None, None, None, {"sex": rates}, True).lowest_ratios == {"sex": lowest}


@pytest.mark.parametrize(
    "target",
    [
        Target("y", "target", threshold=0.0, favourable="low"),
        Target("y", "target", threshold=0.0, favourable="high"),
        Target("y", "target", threshold=0.0),
        Target("y", "target", favourable="low"),
        Target("y", "log-odds", (False, True), threshold=0.5, favourable=False),
        Target("y", "logit", (0, 1, 2), favourable=0),
    ],
)
def test_a_recorded_result_is_favourable_where_the_model_says_so(target):
    model, frame = random_compact(0, 2, target)
    favoured = target.favours(model.scores(frame))
    found = [is_favourable(result, rule_of(target)) for result in model.predict(frame).to_dict()["results"]]
    assert found == ([None] * len(frame) if favoured is None else favoured.tolist())


@pytest.mark.parametrize(
    ("action", "alias", "details", "descriptions"),
    [
        ("masked", None, {"features": ["a"], "descriptions": ["Removed b × c"]}, ["Masked a", "Removed b × c"]),
        ("thresholded", None, {"threshold": 0.3}, ["Set the threshold to 0.3"]),
        ("rolled_back", "production", {}, ["Rolled back as production, in place of m@1"]),
        ("key_revoked", None, {"key": "{alias}"}, ["Revoked the key {alias}"]),
        ("pruned", None, {"records": 1200, "before": "2026"}, ["Pruned 1,200 audit records from before 2026"]),
        ("deleted", None, {"sha256": "0"}, ["Deleted"]),
    ],
)
def test_an_event_says_what_it_did(action, alias, details, descriptions):
    columns = {"time": datetime.now(UTC), "actor": "ana", "reason": None, "name": "m", "version": 2}
    columns |= {"action": action, "alias": alias, "previous_version": 1, "details": details}
    assert Event.from_columns(columns).descriptions == descriptions


def test_an_imported_lineage_may_lack_an_actions_details():
    assert describe_action("thresholded", {}) == ["Thresholded"]
