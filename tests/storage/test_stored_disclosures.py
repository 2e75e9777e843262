from pathlib import Path

import pytest
from sqlalchemy import select, update

from honam.storage import sql_schema
from tests.support.commands import honam
from tests.support.servers import Server


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_what_release_1_stored_about_single_people_is_served_by_no_front_end(registry, sample):
    with registry.database.transaction() as connection:
        details = connection.scalar(select(sql_schema.versions.c.details))
        details["schema"]["features"][4] |= {"pooled": ["rare-name-1", "rare-name-2"], "typical": "rare-name-1"}
        details["metrics"] = {"reliability": [{"rows": 1, "predicted": 1.0, "observed": 87654321.0}]}
        details["imported_lineage"] = [details | {"imported_lineage": [dict(details)]}, {"schema": "any JSON"}]
        connection.execute(update(sql_schema.versions).values(details=details))
    colour = registry.describe("m").schema["features"][4]
    assert colour["pooled_count"] == 2
    assert colour["typical"] is None
    registry.export("m", "m.honam")
    with Server() as server:
        served = [server.get(path).raise_for_status().text for path in ("/models", "/models/m")]
    for text in (*served, honam("models", "show", "m").out, Path("m.honam").read_text(encoding="latin-1")):
        assert "rare-name" not in text
        assert "87654321" not in text
