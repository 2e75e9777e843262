import numpy as np
import pytest

from honam import HONAMRegressor
from honam.errors import DataWarning
from tests.support.random_models import random_frame


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "finding"),
    [(lambda y: 7, "one value"), (lambda y: np.arange(len(y)), "looks like an id"), (np.exp, "almost perfectly")],
)
def test_a_suspect_column_gets_a_warning_that_names_it(column, finding):
    frame = random_frame(np.random.default_rng(0), rows=400)
    target = frame["n1"] + frame["n2"]
    with pytest.warns(DataWarning, match=f"'suspect'.*{finding}"):
        HONAMRegressor(1, random_state=0).fit(frame.assign(suspect=column(target)), target)
