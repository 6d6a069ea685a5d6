import numpy as np
import pytest
from PIL import Image

from stereogaze.core.errors import InputError
from stereogaze.io.arrays import read_record
from stereogaze.study.fixation.hypothesis_config import HypothesisConfig
from stereogaze.study.fixation.hypothesis_fit import compute_image_terms, fit_category
from stereogaze.study.fixation.hypothesis_maps import compute_batch_maps, read_content
from stereogaze.study.fixation.hypothesis_plan import HypothesisPlan
from stereogaze.study.fixation.hypothesis_records import HypothesisResult
from stereogaze.study.fixation.hypothesis_tables import (
    create_hypothesis_table,
    evaluate_hypothesis_claims,
)
from stereogaze.study.fixation.parameters import ImageFile

SHAPE, ORIGIN = (10, 14), (48, 0)


def fit_simulated_category(category, tau, *, is_distorted=True, saturated=False):
    """Fit fixations drawn from Tu's response with the exponents 0.5, 0.3, 0 and `tau`."""
    rng, images = np.random.default_rng(0), []
    y, x = np.indices(SHAPE).reshape(2, -1)
    for _ in range(20):
        maps = rng.uniform([[0.05], [20], [1], [5]], [[1], [240], [7], [100]], (4, y.size))
        maps[3] = 100 if saturated else maps[3]
        log_response = 0.5 * np.log(maps[0]) + 0.3 * np.log(maps[1])
        density = np.exp(log_response - ((x - 6.5) ** 2 + (y - 4.5) ** 2) / 30) * maps[3] ** tau
        cells = rng.choice(y.size, 400, p=density / density.sum())
        points = np.vstack([16 * np.c_[x, y][cells] + 8 + ORIGIN, [(10, 80), (300, 80)]])
        record = {
            "maps": maps.reshape(4, *SHAPE),
            "origin": np.array(ORIGIN),
            "log_response": 2 * log_response,
        }
        images.append(compute_image_terms(record, points, 16, 1, 16, 0))
    return list(fit_category(category, images, is_distorted, 4, 0))


def evaluate_claims(fits, tmp_path):
    HypothesisResult(fits, 4, 0).write(tmp_path / "result.json")
    return list(evaluate_hypothesis_claims([tmp_path / "result.json"]))


def test_simulated_exponents_are_recovered():
    paper, neural = fit_simulated_category("Noisy", 0.7)
    means = {name: interval.mean for name, interval in paper.exponents.items()}
    assert means == pytest.approx({"beta": 0.5, "gamma": 0.3, "eta": 0, "tau": 0.7}, abs=0.06)
    assert neural.exponents["nu"].mean == pytest.approx(0.5, abs=0.03)
    assert (paper.fixation_count, paper.masked_count) == (8000, 40)
    assert min(paper.response_gains + paper.brisque_gains + neural.brisque_gains) > 0


@pytest.mark.parametrize(
    ("tau", "expected"), [(0.7, [True, True]), (0, [False, False]), (-0.7, [True, False])]
)
def test_claims_separate_information_from_attraction(tmp_path, tau, expected):
    controls = fit_simulated_category("Plain", 0, is_distorted=False)
    claims = evaluate_claims(fit_simulated_category("Noisy", tau) + controls, tmp_path)
    assert [claim.holds for claim in claims] == 2 * expected
    assert all("noise, not compression" in claim.ours for claim in claims)
    assert "difference from undistorted images" in claims[0].ours


def test_constant_brisque_leaves_tau_untested(tmp_path):
    fits = fit_simulated_category("Jpeg", 1, saturated=True)
    assert [fit.brisque_gains for fit in fits] == [[0] * 20] * 2
    assert [claim.holds for claim in evaluate_claims(fits, tmp_path)] == [False, None] * 2
    table = create_hypothesis_table(HypothesisResult(fits, 4, 0))
    assert [row["median_brisque"] for row in table.rows] == [100, 100]
    assert "not compression" not in table.note


def test_claim_is_untested_without_data():
    assert [claim.holds for claim in evaluate_hypothesis_claims([])] == [None]


@pytest.mark.parametrize("left", [32, 37, 44, 47])
def test_padding_and_its_jpeg_ringing_are_masked(tmp_path, left):
    image = np.full((96, 256, 3), 126, np.uint8)
    image[:, left:-left] = np.random.default_rng(0).integers(0, 256, (96, 256 - 2 * left, 3))
    path = str(tmp_path / "a.jpg")
    Image.fromarray(image).save(path, quality=75)
    content, origin = read_content(path, 126, 16)
    assert (origin, content.shape) == ((48, 0), (96, 160, 3))
    assert read_content(path, None, 16)[0].shape == image.shape
    images = [ImageFile("a", path)]
    compute_batch_maps(
        tmp_path / "m", images=images, padding_grey=126, patch_px=16, brisque_window_px=64
    )
    assert read_record(tmp_path / "m")["maps"].shape == (4, 6, 10)


def test_image_of_only_padding_is_refused(tmp_path):
    Image.new("L", (64, 64), 126).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="no patch of 16 px outside its padding"):
        read_content(tmp_path / "a.png", 126, 16)


def test_plan_selects_the_images_of_the_categories():
    stimuli = [ImageFile(f"{c}/{n}.png", "") for c in ("a", "ab", "c") for n in range(2)]

    def create_plan(**settings):
        config = HypothesisConfig.parse_mapping(settings)
        return HypothesisPlan(config, stimuli, directory="r", fold_count=2, batch_size=8)

    plan = create_plan(distorted=["a"], controls=["c"])
    assert plan.categories == {"a": ["a/0.png", "a/1.png"], "c": ["c/0.png", "c/1.png"]}
    assert (plan.image_count, plan.neural_map_files) == (4, [])
    with pytest.raises(InputError, match="target hypothesis needs"):
        create_plan().list_target_files()
    with pytest.raises(InputError, match=r"hypothesis\.controls: .* 'd' .* got 0"):
        create_plan(distorted=["a"], controls=["d"])
    with pytest.raises(InputError, match="also listed as distorted"):
        create_plan(distorted=["a"], controls=["a"])
