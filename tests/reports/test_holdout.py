from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from honam.errors import InputError
from honam.reports.holdout import Holdout
from honam.schema.frames import plain_numbers


def test_held_out_rows_take_any_table_and_compare_by_contents():
    table = pa.table({"code": [2**62 + 1, None], "rate": pa.array([0.1, 0.2], pa.float32()), "sex": ["f", "m"]})
    holdout = Holdout(table, np.array([0.0, 1.0]), table.select(["sex"]))
    assert holdout == Holdout(table, np.array([0.0, 1.0]), table.select(["sex"]))
    assert holdout != replace(holdout, weights=np.ones(2))
    assert holdout != replace(holdout, outcomes=np.ones(2))
    stored = Holdout.from_bytes(holdout.to_bytes()).rows
    assert int(stored["code"][0]) == 2**62 + 1
    assert plain_numbers(stored["rate"]).tolist() == [0.1, 0.2]


def test_groups_are_kept_without_their_ids():
    rows = pd.DataFrame({"group": [1.0, 2.0, 3.0]})
    holdout = Holdout(rows, np.zeros(3), rows, groups=["MRN-77", "MRN-12", "MRN-77"])
    stored = Holdout.from_bytes(holdout.to_bytes())
    assert stored.groups.tolist() == [0, 1, 0]
    assert stored == holdout != Holdout(rows, np.zeros(3), rows)
    assert holdout.take(np.array([0, 2])).groups.tolist() == [0, 0]
    assert Holdout.from_bytes(Holdout(rows, np.zeros(3), rows).to_bytes()).groups is None
    with pytest.raises(InputError, match="groups has 2 values, for 3 rows"):
        Holdout(rows, np.zeros(3), rows, groups=[1, 2])
