from dataclasses import replace

import numpy as np
import pyarrow as pa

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
