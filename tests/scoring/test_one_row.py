"""The short cuts give the answers of the long way."""

import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.errors import InputError
from honam.kinds.evaluation import HIGHEST, MIN_ROWS_IN_ONE_BLOCK, Wanted
from honam.kinds.interface import Kernel
from honam.schema.target import Target
from honam.scoring.device_check import sample_values
from tests.support.random_compact import random_compact
from tests.support.random_models import REGRESSION, THREE_CLASSES, random_model

TARGETS = [
    REGRESSION,
    Target("y", "target", threshold=1.0, favourable="low"),
    Target("y", "log", threshold=1.0),
    Target("y", "log-odds", ("no", "yes"), 0.3, favourable="no"),
    replace(THREE_CLASSES, favourable=THREE_CLASSES.classes[1]),
]


def assert_alone_as_together(model, rows, monkeypatch, method="predict", **options):
    """The batch path gives each row's result from the whole batch, and its warnings from a batch of one."""
    answer = getattr(model, method)
    together = answer(rows, ids=range(len(rows)), **options)
    expected = [answer((row,), ids=[number], **options) for number, row in enumerate(rows)]
    with monkeypatch.context() as patch:
        patch.delattr("honam.scoring.scorer.Scorer._score_batch")
        alone = [answer([row], ids=[number], **options) for number, row in enumerate(rows)]
    assert alone == expected
    assert [each.results[0] for each in alone] == together.results
    # Lists of items, since JSON keeps the order of keys.
    assert [list(each.to_dict()["results"][0].items()) for each in alone] == [
        list(result.items()) for result in together.to_dict()["results"]
    ]
    pd.testing.assert_frame_equal(alone[0].to_frame(), expected[0].to_frame())
    return alone


@pytest.mark.parametrize("build", [random_model, random_compact])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("order", [1, 2, 4])
def test_a_row_alone_gets_the_bits_that_it_gets_in_a_batch(build, target, order, monkeypatch):
    model, frame = build(0, order, target)
    frame.loc[3, "n2"], frame.loc[4, "n3"], frame.loc[5, "colour"] = 99, None, "mauve"
    rows = frame.to_dict("records")
    for options in ({"top_interactions": 0}, {"top_interactions": "all"}, {"contributions": False}):
        assert_alone_as_together(model, rows, monkeypatch, strict=False, **options)
    alone = assert_alone_as_together(model, rows, monkeypatch, "explain", top_interactions=3, strict=False)
    assert all(each.warnings for each in alone[3:6])


def test_masked_extra_and_respelt_keys_stay_on_the_short_path(credit_model, applicant, monkeypatch):
    rows = [applicant, applicant | {"note": "x"}, {name.upper(): cell for name, cell in applicant.items()}]
    alone = assert_alone_as_together(credit_model.mask(["sex"]), rows, monkeypatch, "explain")
    assert [[warning.feature for warning in each.warnings] for each in alone] == [[], ["note"], []]


def test_a_named_class_stays_on_the_short_path(monkeypatch):
    model, frame = random_compact(0, 3, TARGETS[-1])
    for label in THREE_CLASSES.classes:
        assert_alone_as_together(model, frame[:8].to_dict("records"), monkeypatch, "explain", explained_class=label)


def test_an_exposure_stays_on_the_short_path(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.random(300), "years": rng.uniform(0.5, 2, 300)})
    estimator = HONAMRegressor(1, loss="poisson", exposure="years", random_state=0)
    model = estimator.fit(frame, rng.poisson(3 * frame["age"] * frame["years"])).model_
    assert_alone_as_together(model, frame[:20].to_dict("records"), monkeypatch, "explain")
    with pytest.raises(InputError, match="Row 0, 'years': an exposure must be a positive number"):
        model.predict([{"age": 0.5, "years": 0}])


def test_strict_refuses_a_row_alone(credit_model, applicant):
    with pytest.raises(InputError, match="Row 0, 'housing'"):
        credit_model.predict([applicant | {"housing": "boat"}])


def test_the_first_bad_cell_is_the_one_named():
    model, frame = random_compact(0, 1)
    row = frame.to_dict("records")[0] | {"flag": "perhaps", "n3": "banana", "n1": "apple"}
    with pytest.raises(InputError, match="Row 0, 'n1'"):
        model.predict([row])


@pytest.mark.parametrize("rows", [0, 1, 15, 16, 129, 3000])
@pytest.mark.parametrize("listed", [0, 4, 9])
def test_the_fused_loop_gives_the_bits_of_the_separate_steps(rows, listed):
    model, _ = random_compact(0, 4, THREE_CLASSES)
    kernel, wanted = model.scorer.kernel(), Wanted(listed, attributions=True, positions=True, output=HIGHEST)
    arguments = model.scorer.encoder.grid, sample_values(model.schema, rows), wanted  # unseen values tie at zero
    for fused, stepwise in zip(kernel.evaluate(*arguments), Kernel.evaluate(kernel, *arguments), strict=True):
        np.testing.assert_array_equal(fused, stepwise, strict=True)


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


@pytest.mark.parametrize("cells", [(True, 1), (np.inf, -np.inf), (10**400, -(10**400)), ("banana", 1)])
def test_a_bad_cell_among_many_numbers_is_still_refused(cells):
    model, frame = random_model(1, 2, numbers=9)
    with pytest.raises(InputError, match="Row 0, 'n1'"):
        model.predict([frame.to_dict("records")[0] | dict(zip(["n1", "n2"], cells, strict=True))], strict=False)


def test_extreme_numbers_among_many_are_read_as_in_a_frame():
    model, frame = random_model(1, 2, numbers=9)
    for cell in (2**70, 1.7e308, np.nan):
        row = frame.to_dict("records")[0] | {"n1": cell, "n2": cell}
        assert model.predict([row], strict=False).results == model.predict(pd.DataFrame([row]), strict=False).results


def test_a_result_alone_is_an_ordinary_dataclass(credit_model, applicant):
    (result,) = credit_model.explain([applicant]).results
    for each in (result, *result.interactions):
        assert list(vars(each).items()) == list(vars(replace(each)).items())
        assert pickle.loads(pickle.dumps(each)) == each
        with pytest.raises(FrozenInstanceError):
            each.features = None


def test_a_batch_in_one_block_of_memory_gives_the_bits_of_a_small_one():
    model, _ = random_compact(0, 4, THREE_CLASSES)
    kernel, grid = model.scorer.kernel(), model.scorer.encoder.grid
    values = sample_values(model.schema, MIN_ROWS_IN_ONE_BLOCK + 3)
    for wanted in (Wanted(), Wanted(4, attributions=True, positions=True, output=HIGHEST)):
        pieces = [kernel.evaluate(grid, piece.copy(), wanted) for piece in np.array_split(values, 3, axis=1)]
        for whole, *parts in zip(kernel.evaluate(grid, values, wanted), *pieces, strict=True):
            np.testing.assert_array_equal(whole, np.concatenate(parts), strict=True)
