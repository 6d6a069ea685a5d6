import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from skimage import data

import stereogaze as sg
from stereogaze.fixation.density import count_fixations, find_cell_indices
from stereogaze.fixation.models.fitted.cues import compute_cues
from stereogaze.fixation.models.fitted.network import run_network
from stereogaze.fixation.models.fitted.parameters import (
    ObserverParameters,
    load_parameters,
    load_shipped_parameters,
    save_parameters,
)
from stereogaze.fixation.models.fitted.training import (
    TrainingExample,
    compute_gradient,
    fit_observer,
)
from stereogaze.fixation.models.posterior.logit import fit_conditional_logit
from stereogaze.fixation.models.posterior.saccades import (
    MEMORY_LENGTH,
    TERMS,
    compute_saccade_terms,
)

DATA_DIRECTORY = Path(__file__).parent / "data"


@pytest.fixture(scope="module")
def astronaut():
    return sg.FittedObserver(data.astronaut())


def find_peak(density, size):
    row, column = np.unravel_index(density.argmax(), density.shape)
    return np.array([column + 0.5, row + 0.5]) * size / density.shape[::-1]


@pytest.mark.parametrize("repeat", [1, 3])
def test_density_peaks_on_the_face_at_any_resolution(repeat):
    density = sg.FittedObserver(data.astronaut().repeat(repeat, 0).repeat(repeat, 1)).density()
    assert np.hypot(*(find_peak(density, 512) - (225, 120))) < 40


@pytest.mark.parametrize("history", [None, [], [256, 256], [[256, 256], [-5, 1e30], [3, 4]]])
def test_densities_are_positive_and_sum_to_one(astronaut, history):
    density = astronaut.density(history)
    assert density.shape == (56, 56)
    assert density.min() > 0
    assert density.sum() == pytest.approx(1)


def test_conditional_density_favours_cells_near_the_current_fixation(astronaut):
    left, right = (astronaut.density([[256, 256], [x, 400]]) for x in (60, 450))
    assert left[:, :18].sum() > 2 * right[:, :18].sum()


def test_scanpaths_are_sampled_from_the_density(astronaut):
    first_fixations = astronaut.simulate_scanpaths(paths=3000, fixations=1)
    observed, expected = (
        count_fixations(first_fixations, (512, 512), (56, 56)) / 3000,
        astronaut.density([]),
    )
    for axis in (0, 1):
        assert np.abs((observed - expected).sum(axis).cumsum()).max() < 0.04


@pytest.mark.parametrize("history", [[1, 2, 3], [[1, np.nan]], "centre", [[1, 2], [3]]])
def test_invalid_history_is_rejected(astronaut, history):
    with pytest.raises(sg.InputError, match="history"):
        astronaut.density(history)


@pytest.mark.parametrize("history_length", [1, 2, 3, 6, 30])
def test_saccade_terms_equal_their_formulas(history_length):
    rng = np.random.default_rng(history_length)
    candidates, history = rng.uniform(0, 30, (4, 37)), rng.uniform(0, 30, (history_length, 2))
    displacement, (response, centre_bias) = candidates[:2].T - history[-1], candidates[2:]
    length = np.hypot(*displacement.T)
    rightward, downward = displacement.T / np.hypot(length, 2)

    def compute_proximity(points, radius):
        distances = np.linalg.norm(candidates[:2].T - points[:, None], axis=-1)
        return np.max((1 + (distances / radius) ** 2) ** -2, axis=0, initial=0)

    expected = {
        f"within_{radius}": compute_proximity(history[-1:], radius) for radius in (1, 2, 4, 8, 16)
    }
    previous_saccade = history[-1] - history[-min(history_length, 2)]
    onward = (rightward * previous_saccade[0] + downward * previous_saccade[1]) / np.hypot(
        np.hypot(*previous_saccade), 2
    )
    remembered = history[1:-1][-MEMORY_LENGTH:]
    expected |= {
        "response": response,
        "response_early": response / history_length,
        "response_nearby": response * expected["within_4"],
        "centre_bias": centre_bias,
        "centre_bias_early": centre_bias / history_length,
        "length": length / 32,
        "rightward": rightward,
        "downward": downward,
        "horizontal": rightward**2 - downward**2,
        "cardinal": (rightward**2 - downward**2) ** 2,
        "onward": onward,
        "in_line": onward**2,
        "return_to_previous": compute_proximity(remembered[-1:], 2),
        "return_near_previous": compute_proximity(remembered[-1:], 6),
        "return_to_earlier": compute_proximity(remembered[:-1], 2),
        "return_near_earlier": compute_proximity(remembered[:-1], 6),
    }
    for name, values in zip(TERMS, compute_saccade_terms(candidates, history), strict=True):
        factor = history_length == 1 or not name.startswith("first_")
        expected_values = factor * expected[name.removeprefix("first_")]
        np.testing.assert_allclose(values, expected_values, atol=1e-4, err_msg=name)


def test_the_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    weights = {
        name: array.astype(float) for name, array in load_shipped_parameters().network.items()
    }
    cues = rng.normal(size=(len(weights["direct"]), 7, 9)) / weights["scale"][..., None]
    counts = rng.poisson(1, (7, 9))

    def compute_loss(weights):
        activations = run_network(weights, cues)
        return -log_softmax(activations.log_response + activations.log_centre_bias) @ counts.ravel()

    gradients = compute_gradient(weights, run_network(weights, cues), counts)
    assert set(gradients) == set(weights) - {"scale"}
    for name, gradient in gradients.items():
        step = 1e-7 * rng.normal(size=gradient.shape)
        change = compute_loss(weights | {name: weights[name] + step}) - compute_loss(weights)
        assert change == pytest.approx((gradient * step).sum(), rel=1e-3), name


def test_the_conditional_logit_equals_scipy():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(500, 8, 3)).astype(np.float32)
    offsets = rng.normal(size=(500, 8)).astype(np.float32)
    terms[:, 0] += (0.8, -0.5, 0)
    optimum = minimize(
        lambda weights: (
            weights @ weights / 2 - log_softmax(terms @ weights + offsets, 1)[:, 0].sum()
        ),
        [0, 0, 0],
    )
    np.testing.assert_allclose(fit_conditional_logit(terms, offsets), optimum.x, atol=0.01)


def test_fitting_recovers_a_known_observer():
    rng = np.random.default_rng(0)
    true_parameters, size = load_shipped_parameters(), (240, 160)
    cues = rng.normal(size=(40, len(true_parameters.cues), 16, 24)).astype(np.float32)
    cues /= true_parameters.network["scale"][..., None]
    observers = [sg.FittedObserver.from_cues(maps, size, true_parameters) for maps in cues]
    scanpaths = [
        observer.simulate_scanpaths(paths=25, fixations=8, seed=i)
        for i, observer in enumerate(observers)
    ]
    examples = [TrainingExample(cues[i], size, scanpaths[i]) for i in range(36)]
    fitted = fit_observer(true_parameters.cues, examples)

    def compute_information_gain(parameters):
        likelihood_ratios = []
        for i in range(36, 40):
            observer = sg.FittedObserver.from_cues(cues[i], size, parameters)
            for scanpath in scanpaths[i]:
                history = np.vstack([observer.start, scanpath])
                for history_length, cell_index in enumerate(
                    find_cell_indices(scanpath, size, (16, 24)), 1
                ):
                    likelihood_ratios.append(
                        observer.density(history[:history_length]).flat[cell_index] * 16 * 24
                    )
        return np.log2(likelihood_ratios).mean()

    assert compute_information_gain(fitted) > 0.8 * compute_information_gain(true_parameters) > 0.5


def test_parameters_round_trip_through_json(tmp_path, astronaut):
    save_parameters(tmp_path / "observer.json", load_shipped_parameters())
    reloaded = sg.FittedObserver(data.astronaut(), tmp_path / "observer.json")
    np.testing.assert_array_equal(reloaded.density([]), astronaut.density([]))


def test_a_released_parameter_file_gives_the_released_predictions():
    expected = json.loads((DATA_DIRECTORY / "released_predictions.json").read_text())
    observer = sg.FittedObserver(data.astronaut(), DATA_DIRECTORY / "released_observer.json")
    for case in expected["densities"]:
        actual = observer.density(case["history"])[::4, ::4]
        np.testing.assert_allclose(actual, case["density"], rtol=2e-3)
    scanpaths = observer.simulate_scanpaths(paths=1, fixations=8, seed=expected["seed"])
    np.testing.assert_allclose(scanpaths[0], expected["scanpath"])


def test_a_released_parameter_file_is_saved_unchanged(tmp_path):
    released, saved = DATA_DIRECTORY / "released_observer.json", tmp_path / "observer.json"
    save_parameters(saved, load_parameters(released))
    assert json.loads(saved.read_text()) == json.loads(released.read_text())


def test_incompatible_parameters_are_rejected(tmp_path):
    (tmp_path / "observer.json").write_text('{"cues": "a"}')
    with pytest.raises(sg.InputError, match="parameter file: missing key 'network'"):
        sg.FittedObserver(data.camera(), tmp_path / "observer.json")
    shipped = load_shipped_parameters()
    with pytest.raises(sg.InputError, match="other cues"):
        sg.FittedObserver(
            data.camera(), ObserverParameters(("a",), shipped.network, shipped.saccades)
        )


def test_cues_are_equivariant_to_horizontal_mirroring():
    image = data.coffee()[:384, :512]
    (names, cues), (_, mirrored) = compute_cues(image), compute_cues(image[:, ::-1])
    for name, cue, mirrored_cue in zip(names, cues, mirrored[..., ::-1], strict=True):
        # Each level of the pyramid starts at the left edge, and the cascade is not symmetric.
        assert name == "faces" or np.corrcoef(cue.ravel(), mirrored_cue.ravel())[0, 1] > 0.4, name
