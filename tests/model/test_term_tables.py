import numpy as np

from honam.display.term_tables import term_table
from tests.support.edits import one_curve


def test_a_flat_stretch_or_a_band_is_one_line():
    model = one_curve(np.arange(11.0), lambda x: x)
    capped = term_table(model.edit([{"op": "cap", "feature": "x", "below": 4, "above": 6}]).shape("x"))
    assert capped.lines == [(["4 or less"], ["−1.000"]), (["5"], ["0.000"]), (["6 or more"], ["+1.000"])]
    banded = term_table(model.edit([{"op": "band", "feature": "x", "edges": [3, 8]}]).shape("x"))
    assert banded.lines == [(["under 3"], ["−4.000"]), (["3 to under 8"], ["0.000"]), (["8 or more"], ["+4.000"])]
    assert (capped.slopes, banded.slopes) == (True, False)


def test_an_interaction_runs_across_with_its_like_categories_together(credit_model):
    table = term_table(credit_model.shape("debt_ratio", "housing"))
    assert (table.features, table.across, table.headers) == (["debt_ratio"], "housing", ["mortgage, own", "rent"])
