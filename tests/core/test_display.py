import numpy as np
import pytest

from stereogaze.core.display import Display, scale_paper_range
from stereogaze.core.errors import InputError


def test_default_display_matches_chen_2016():
    display = Display()
    assert np.round(display.compute_comfort_zone_px(1920)).tolist() == [-118, 93]
    assert display.degrees(56, 1920) == pytest.approx(1, abs=0.01)
    assert scale_paper_range(1920) == (-120, 90)


def test_far_limit_is_capped_at_divergence():
    cinema = Display(12, 15)
    _, far = cinema.compute_comfort_zone_px(2048)
    assert cinema.compute_parallax_m(far, 2048) == pytest.approx(0.063)


@pytest.mark.parametrize("name", ["width_m", "distance_m"])
@pytest.mark.parametrize("value", [0, -1, 1018, float("nan")])
def test_out_of_range_geometry_is_rejected(name, value):
    with pytest.raises(InputError, match=f"{name} must be .*; got {value}"):
        Display(**{name: value})
