"""Makes a pandas column of any sequence or array, with no change to any value."""

from collections.abc import Iterable
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute
from numpy.typing import NDArray

from honam.errors import InputError, quoted
from honam.schema.precision import NARROW_TYPES, widen

TYPES_THAT_ARROW_LACKS = (nw.Object, nw.Int128, nw.UInt128)


def as_series(column: Any) -> "pd.Series[Any]":
    """From a list, a NumPy or Arrow array, a tensor, or any library's series."""
    if isinstance(column, pd.Series):
        return column
    if isinstance(column, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(column, dtype=column.dtype)
    if isinstance(column, pyarrow.Array | pyarrow.ChunkedArray):
        return pd.Series(pd.arrays.ArrowExtensionArray(column))
    if is_tensor(column):
        column = tensor_array(column)
    if isinstance(column, np.ndarray):
        return _from_numpy(column)
    wrapped = nw.from_native(column, series_only=True, pass_through=True)
    if isinstance(wrapped, nw.Series):
        return (
            _of_objects(wrapped.to_list()) if wrapped.dtype in TYPES_THAT_ARROW_LACKS else as_series(wrapped.to_arrow())
        )
    return _of_objects(column)


def is_tensor(data: object) -> bool:
    """Whether this is a torch tensor, told without importing torch."""
    return hasattr(type(data), "detach") and hasattr(type(data), "numpy")


def tensor_array(tensor: Any) -> NDArray[Any]:
    """A torch tensor's values, at their own precision."""
    try:
        return np.asarray(tensor.numpy(force=True))
    except TypeError:
        message = f"A tensor of {tensor.dtype} and {tensor.layout} cannot be read. Send a dense one of float32."
        raise InputError("invalid_rows", message) from None


def _of_objects(cells: Iterable[Any]) -> "pd.Series[Any]":
    """Left to choose a type, pandas would turn whole numbers beside a missing value into floats."""
    return pd.Series(np.fromiter(cells, object), dtype=object)


def _from_numpy(array: NDArray[Any]) -> "pd.Series[Any]":
    if array.ndim != 1 or array.dtype.kind not in "biuf" or np.ma.is_masked(array):
        return _of_objects(None if cell is np.ma.masked else cell for cell in array)
    return pd.Series(np.asarray(array, array.dtype.newbyteorder("=")))


def plain_series(series: "pd.Series[Any]") -> "pd.Series[Any]":
    """The same values on the same index, in a type that every pandas operation supports."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.isnative:
        return series
    if isinstance(dtype, pd.ArrowDtype):
        plain = series_from_arrow(pyarrow.chunked_array(pyarrow.array(series.array)), series.name)
    elif isinstance(dtype, pd.SparseDtype):
        has_no_dense_type = dtype.kind != "f" and series.hasnans
        plain = _of_objects(series.array) if has_no_dense_type else pd.Series(series.to_numpy(dtype.subtype))
    elif isinstance(dtype, pd.Float32Dtype):
        plain = pd.Series(series.to_numpy(np.float32, na_value=np.nan))
    elif isinstance(dtype, np.dtype):  # in another machine's byte order
        plain = _from_numpy(series.to_numpy())
    else:
        return series
    plain.index, plain.name = series.index, series.name
    return plain


def series_from_arrow(array: pyarrow.ChunkedArray, name: object) -> "pd.Series[Any]":
    """As `plain_series`. The `name` is for an error."""
    try:
        return _from_arrow(array)
    except (pyarrow.ArrowException, OverflowError, ValueError) as error:  # such as a date past the year 9999
        message = f"Column {quoted(name)}, of the type {array.type}, cannot be read: {error}"
        if "binary" in str(array.type):
            message += ". If it is text, name its encoding with --encoding, such as cp1252."
        raise InputError("invalid_value", message, feature=str(name)) from None


def arrow_text(series: "pd.Series[Any]") -> pyarrow.ChunkedArray:
    """A column of pandas's string type, in Arrow's large one. Nothing is copied if it is stored that way."""
    return pyarrow.chunked_array(pyarrow.array(series.array)).cast(pyarrow.large_string())


def plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """`plain_series` of every column. Their names must be distinct."""
    plain = frame.copy(deep=False)
    for name, series in frame.items():
        if (converted := plain_series(series)) is not series:
            plain[name] = converted
    return plain


def cells_of(series: "pd.Series[Any]") -> list[Any]:
    """Every cell as a Python value, except that a float32 or a float16 stays one."""
    series = plain_series(series)
    if isinstance(series.dtype, pd.CategoricalDtype):
        categories = [*cells_of(as_series(series.cat.categories)), None]  # a missing value has the code −1
        return [categories[code] for code in series.cat.codes.tolist()]
    return list(series.to_numpy()) if series.dtype.type in NARROW_TYPES else series.tolist()


def _from_arrow(array: pyarrow.ChunkedArray) -> "pd.Series[Any]":
    kind, types = array.type, pyarrow.types
    if types.is_dictionary(kind):
        return _from_dictionary(array)
    if types.is_run_end_encoded(kind):
        return _from_arrow(pyarrow.compute.run_end_decode(array))
    if types.is_integer(kind) and array.null_count:
        numbers = array.fill_null(0).to_numpy()
        return pd.Series(pd.arrays.IntegerArray(numbers, array.is_null().to_numpy()))
    is_bytes = types.is_binary(kind) or types.is_large_binary(kind)  # as pandas stores the text of a SAS file
    if is_bytes or types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return pd.Series(pd.array(array.cast(pyarrow.large_string()), pd.StringDtype("pyarrow")))
    if getattr(kind, "extension_name", "").startswith("pandas."):
        # Intervals and periods. pandas would fill in the ends of a null interval.
        present = iter(array.drop_null().to_pandas())
        return _of_objects(None if is_null else next(present) for is_null in array.is_null().to_pylist())
    is_native = (types.is_integer, types.is_floating, types.is_boolean, types.is_timestamp, types.is_duration)
    if any(test(kind) for test in is_native):
        converted: pd.Series[Any] = array.to_pandas()
        return converted
    return _of_objects(array.to_pylist())


def _from_dictionary(array: pyarrow.ChunkedArray) -> "pd.Series[Any]":
    """A dictionary is Arrow's categorical type. Each chunk may have its own, and it may hold nulls and repeats."""
    value_type = array.type.value_type
    if pyarrow.types.is_string_view(value_type):
        value_type = pyarrow.large_string()
    chunks = [chunk.dictionary.cast(value_type).take(chunk.indices) for chunk in array.chunks]
    values = _from_arrow(pyarrow.chunked_array(chunks, value_type))
    if values.dtype == np.float16:  # which pandas cannot hold as categories
        values = pd.Series(widen(values.to_numpy()))
    if pyarrow.types.is_nested(value_type):
        return values
    codes, categories = pd.factorize(values)  # astype would turn an interval's whole ends into floats
    return pd.Series(pd.Categorical.from_codes(codes, categories))
