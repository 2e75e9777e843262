"""Names for the array types that the library passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from honam.errors import InputError, quoted

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Tensors = dict[str, NDArray[Any]]


def plain(value: Any) -> Any:
    """For a JSON encoder: NumPy's values as Python's."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError("invalid_value", f"{quoted(value)} cannot be written as JSON.")
