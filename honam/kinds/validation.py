"""Checks on the tensors that a model file holds, made before any kernel indexes into them."""

import numpy as np

from honam.arrays import Floats, Ints, Tensors
from honam.errors import ModelFileError

MAX_MAGNITUDE = 1e30  # so that a term of the highest order, over the most features, is still finite


def checked_tensor(tensors: Tensors, name: str, dtype: type, *shape: int | None) -> Floats:
    """The named tensor, if it is finite and has this type and shape. None stands for any length."""
    tensor = tensors.get(name)
    fits = (
        tensor is not None
        and tensor.dtype == dtype
        and tensor.ndim == len(shape)
        and all(wanted in (None, length) for wanted, length in zip(shape, tensor.shape, strict=True))
    )
    require(fits, f"the tensor {name!r} does not fit its schema")
    require(
        bool((np.abs(tensors[name]) <= MAX_MAGNITUDE).all()),
        f"the tensor {name!r} holds a number past {MAX_MAGNITUDE:g}",
    )
    return tensors[name]


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise ModelFileError("invalid_model_file", f"The model is invalid: {fault}.")


def check_feature_sets(term_features: Ints, features: int, smallest: int) -> None:
    """Each row must hold at least `smallest` ascending features, and then only padding."""
    padded = np.where(term_features == -1, features + np.arange(term_features.shape[1]), term_features)
    in_range = (
        (term_features >= -1).all() and (term_features < features).all() and (term_features[:, :smallest] >= 0).all()
    )
    wide_enough = term_features.shape[1] >= smallest or not len(term_features)
    require(bool(in_range and wide_enough and (np.diff(padded) > 0).all()), "it names features that it does not have")


def read_only(array: Floats, dtype: type) -> Floats:
    copy: Floats = np.array(array, dtype, order="C")
    copy.flags.writeable = False
    return copy
