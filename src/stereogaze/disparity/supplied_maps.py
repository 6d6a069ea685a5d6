"""Conversion of a map that another program stored to dense disparities."""

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import validate_map
from stereogaze.disparity.registry import SuppliedMaps


def decode_supplied_map(stored: np.ndarray, maps: SuppliedMaps, name: str) -> np.ndarray:
    """Return the disparities of `stored`, with every `maps.missing_value` filled.

    `name` identifies the map in error messages.
    """
    stored = validate_map(stored, stored.shape, name)
    disparity = (stored * maps.scale + maps.offset) * maps.sign
    if maps.missing_value is None:
        return disparity
    is_known = stored != np.float32(maps.missing_value)
    if not is_known.any():
        raise InputError(f"every value of {name} is the missing_value {maps.missing_value:g}")
    filled = _fill_rows(np.where(is_known, disparity, -np.inf))
    return _fill_rows(filled.T).T


def _fill_rows(disparity: np.ndarray) -> np.ndarray:
    """Replace each -inf by the farther of its two nearest known values in the row, if any.

    Most unknown pixels are occluded background, and the larger disparity is the farther one.
    """

    def propagate_right(values: np.ndarray) -> np.ndarray:
        columns = np.where(np.isfinite(values), np.arange(values.shape[1], dtype=np.int32), 0)
        return np.take_along_axis(values, np.maximum.accumulate(columns, axis=1), axis=1)

    return np.maximum(propagate_right(disparity), propagate_right(disparity[:, ::-1])[:, ::-1])
