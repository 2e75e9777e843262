"""The short cuts give the answers of the long way."""

import numpy as np
import pytest

from honam.errors import InputError
from honam.kinds.interface import Kernel
from honam.schema.target import Target
from tests.support.random_compact import random_compact
from tests.support.random_models import REGRESSION, THREE_CLASSES, random_model

TARGETS = [REGRESSION, Target("y", "target", threshold=1.0), Target("y", "log-odds", ("no", "yes"), 0.3)]


@pytest.mark.parametrize("build", [random_model, random_compact])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("top", [0, 10, "all"])
def test_a_row_alone_gets_the_bits_that_it_gets_in_a_batch(build, target, order, top, monkeypatch):
    model, frame = build(0, order, target)
    rows = frame.to_dict("records")
    # A row that needs a warning is left to the batch path.
    flagged = {warning.row for warning in model.predict(rows).warnings}
    rows = [row for number, row in enumerate(rows) if number not in flagged]
    assert len(rows) > 30
    together = model.predict(rows, ids=range(len(rows)), top_interactions=top).to_dict()
    monkeypatch.delattr("honam.scoring.scorer.Scorer._score_batch")
    for number, row in enumerate(rows):
        alone = model.predict([row], ids=[number], top_interactions=top).to_dict()
        assert alone == together | {"results": [together["results"][number]]}


@pytest.mark.parametrize("cell", [True, float("inf"), 10**400, "banana", [1]])
def test_a_bad_cell_alone_is_still_refused(credit_model, applicant, cell):
    with pytest.raises(InputError, match="'age'"):
        credit_model.predict([applicant | {"age": cell}])


@pytest.mark.parametrize("order", [2, 3, 4])
def test_skipping_terms_by_their_bound_loses_none(order):
    model, frame = random_model(1, order, THREE_CLASSES, numbers=9, channels=4)
    kernel, positions = model.scorer.kernel(), model.scorer.encoder.encode(frame).positions
    arguments = positions, np.arange(len(frame)) % 3, 5
    for short, long in zip(kernel.top_terms(*arguments), Kernel.top_terms(kernel, *arguments), strict=True):
        assert (short == long).all()
