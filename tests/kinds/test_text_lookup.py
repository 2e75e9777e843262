"""Texts are found straight from Arrow's buffers, whatever their length and wherever they lie."""

import numpy as np
import pyarrow
import pytest

from honam.kernels.text_lookup import NOT_FOUND, TextLookup


@pytest.mark.parametrize("longest", [1, 8, 9, 16, 24, 25, 128])
@pytest.mark.parametrize("rows", [1, 20, 500])
def test_each_text_gets_its_code(longest, rows):
    known = {"": 0.0, "b": 1.0, "a" * longest: 2.0, "a" * (longest - 1) + "c": 3.0}
    choices = [*known, "a" * (longest + 1), "é" * 200, None]
    texts = [choices[index] for index in np.random.default_rng(0).integers(len(choices), size=rows + 4)]
    whole = pyarrow.array(texts, pyarrow.large_string())
    codes = TextLookup(known).codes(pyarrow.chunked_array([whole[2:-2], whole[:0], whole]))
    expected = [np.nan if text is None else known.get(text, NOT_FOUND) for text in texts[2:-2] + texts]
    np.testing.assert_array_equal(codes, expected)
