import re

import numpy as np
import pytest

from stereogaze.core.errors import InputError
from stereogaze.core.validation import check_equal_sizes, validate_integer


def test_only_unequal_sizes_are_rejected():
    check_equal_sizes((4, 3), (4, 3))
    with pytest.raises(InputError, match="differ in size: 4 x 3 and 3 x 4"):
        check_equal_sizes((4, 3), (3, 4))


@pytest.mark.parametrize("value", [2, 10**20, np.uint8(2), np.int64(7)])
def test_integer_is_returned_as_builtin_int(value):
    result = validate_integer(value, "count", 2)
    assert type(result) is int
    assert result == value


@pytest.mark.parametrize("value", [1, -3, 2.0, 2.5, float("nan"), "2", None, [2]])
def test_invalid_integer_error_names_parameter_minimum_and_value(value):
    expected = f"count must be an integer of at least 2; got {value!r}"
    with pytest.raises(InputError, match=re.escape(expected)):
        validate_integer(value, "count", 2)
