"""CSV is written as pandas writes it, apart from the escaping of formulas."""

import io

import numpy as np
import pandas as pd
import pytest

from honam.io.frame_writer import write_csv


def written(frame, separator=","):
    write_csv([frame], text := io.StringIO(), separator)
    return text.getvalue()


def test_numbers_of_every_size_are_spelt_as_python_spells_them():
    rng = np.random.default_rng(0)
    powers = 10.0 ** np.arange(-30, 31)
    edges = [powers, np.nextafter(powers, 0), [0.0, -0.0, np.nan, np.inf, -np.inf, 5e-324, 1.7976931348623157e308]]
    drawn = rng.normal(size=20_000) * 10.0 ** rng.integers(-12, 20, 20_000)
    numbers = np.concatenate([*edges, drawn, drawn.round(), drawn.round(2)])
    frame = pd.DataFrame({"x": numbers, "zero": 0.0, "small": 1e-7, "none": np.nan})
    assert written(frame) == frame.to_csv(index=False, lineterminator="\n")


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("rows", [slice(None), slice(1, 3), slice(0)])
def test_other_types_are_spelt_as_pandas_spells_them(separator, rows, monkeypatch):
    monkeypatch.setattr("honam.io.frame_writer.CSV_CELLS", 30)
    columns = {
        'a "name", quoted': pd.array(["a,b", 'say "x"', None, "two\nlines", "a\tb"], "string"),
        "mixed": ["é", 1, None, 2.5, True],
        "whole": [1, -2, 3, 2**62, 0],
        "gaps": pd.array([1, None, 3, 4, 2**62], "Int64"),
        "truth": [True, False, True, True, False],
        "truth or not": pd.array([True, None, False, True, True], "boolean"),
        "narrow": np.array([0.1, 1, np.nan, 1e-7, 3e20], np.float32),
        "category": pd.Categorical(["x", None, "y", "x", "x"]),
        "time": pd.to_datetime(["2020-01-02 03:04:05", None, *["2021-01-01 00:00:01"] * 3]),
    }
    frame = pd.DataFrame(columns)[rows]
    assert written(frame, separator) == frame.to_csv(index=False, sep=separator, lineterminator="\n")


@pytest.mark.parametrize("dtype", [object, "string"])
def test_formulas_are_escaped_and_numbers_are_not(dtype):
    frame = pd.DataFrame({"=a": pd.array(["=1+1", " @x", "-1.5e3", "-", "-1\n", "\rx", ""], dtype)})
    assert written(frame) == "'=a\n'=1+1\n' @x\n-1.5e3\n'-\n\"'-1\n\"\n\"'\rx\"\n\"\"\n"
