import sys

import numpy as np
import pytest
from small_study import render_shifted_pair

import stereogaze as sg
from stereogaze.features.extraction import FeatureInputs, run_extractor
from stereogaze.features.registry import FeatureExtractor


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{'a': float('inf')}", "non-finite value inf for a"),
        ("{'a': disparity}", r"shape \(72, 128\) for a"),
        ("disparity", r"not shape \(72, 128\)"),
        ("None", "not None"),
        ("1 / 0", "failed in line 2: ZeroDivisionError"),
    ],
)
def test_invalid_custom_features_raise_input_error(tmp_path, monkeypatch, body, message):
    (tmp_path / "invalid_features.py").write_text(
        f"def extract(left, right, disparity):\n    return {body}\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "invalid_features", raising=False)
    left, right, disparity = render_shifted_pair(0, 0)
    extractor = FeatureExtractor("invalid_features:extract", custom_group="custom")
    with pytest.raises(sg.InputError, match=f"invalid_features:extract.*{message}"):
        run_extractor(extractor, FeatureInputs(disparity, left, right))


def test_custom_features_get_options_and_copies_of_the_inputs(tmp_path, monkeypatch):
    (tmp_path / "mutating_features.py").write_text(
        "def extract(left, right, disparity, value):\n"
        "    disparity[:] = value\n"
        "    return [disparity.mean(), True]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    left, right, disparity = render_shifted_pair(0, 0)
    original = disparity.copy()
    extractor = FeatureExtractor(
        "mutating_features:extract", options={"value": 7}, custom_group="custom"
    )
    actual = run_extractor(extractor, FeatureInputs(disparity, left, right))
    assert actual == {"custom_0": 7.0, "custom_1": 1.0}
    np.testing.assert_array_equal(disparity, original)
