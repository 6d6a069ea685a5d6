"""The neural observer with its real backbone."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage import data

import stereogaze as sg
from stereogaze.core.errors import InputError
from stereogaze.features.gaze_simulation import simulate_gaze
from stereogaze.features.registry import GazeParameters
from stereogaze.fixation.density import compute_saccade_lengths, find_cell_indices
from stereogaze.fixation.models.neural import terms
from stereogaze.fixation.protocols import ConditionalModel

torch = pytest.importorskip("torch", reason="needs the extra neural")
transformers = pytest.importorskip("transformers", reason="needs the extra neural")

import safetensors.torch  # noqa: E402

from stereogaze.fixation.models.neural import backbone, parameters, prediction  # noqa: E402

IMAGE = data.astronaut()
FACE = (225, 120)


@pytest.fixture(scope="module")
def features():
    return backbone.load_backbone().compute_features(IMAGE)


@pytest.fixture(scope="module")
def observer():
    return sg.NeuralObserver(IMAGE)


@pytest.fixture(scope="module")
def reference_model():
    return transformers.Dinov2Model.from_pretrained(
        backbone.BACKBONE_NAME, revision=backbone.BACKBONE_REVISION
    )


def create_record(features, px_per_degree, size=(512, 512)):
    shipped = parameters.load_shipped_parameters()
    return prediction.predict_from_features(features, size, px_per_degree, shipped)


def test_backbone_equals_transformers(reference_model):
    pixels = backbone.prepare_image(IMAGE)[..., :70, :126]
    with torch.no_grad():
        states = reference_model(pixels, output_hidden_states=True).hidden_states
    expected = [
        torch.nn.functional.layer_norm(states[block][0, 1:], (384,)).view(5, 9, 384)
        for block in backbone.FEATURE_BLOCKS
    ]
    actual = backbone.load_backbone().run_blocks(pixels).cpu()
    np.testing.assert_allclose(actual, torch.cat(expected, dim=-1), atol=2e-3)


def test_density_peaks_on_the_face(observer):
    density = observer.density()
    row, column = np.unravel_index(density.argmax(), density.shape)
    assert isinstance(observer, ConditionalModel)
    assert density.sum() == pytest.approx(1) and density.min() > 0
    assert np.linalg.norm((column + 0.5, row + 0.5) * observer.cell_px - FACE) < 35


def test_defaults_do_not_depend_on_the_resolution(observer):
    enlarged = sg.NeuralObserver(cv2.resize(IMAGE, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC))
    history = np.array([(256, 256), FACE])
    assert np.minimum(enlarged.density(3 * history), observer.density(history)).sum() > 0.93


@pytest.mark.parametrize("shape", [(16, 16), (16, 900, 3)])
def test_uniform_images_of_extreme_shape(shape):
    observer = sg.NeuralObserver(np.zeros(shape, np.uint8))
    scanpaths = observer.simulate_scanpaths(paths=3, fixations=25)
    assert ((scanpaths > 0) & (scanpaths < (shape[1], shape[0]))).all()
    assert np.isfinite(observer.predict_durations(scanpaths)).all()


def test_px_per_degree_scales_the_saccades_and_the_blur(features):
    near, far = (sg.NeuralObserver.from_record(create_record(features, ppd)) for ppd in (8, 32))
    near_length, far_length = (
        np.median(compute_saccade_lengths(o.simulate_scanpaths(paths=30))) for o in (near, far)
    )
    assert far_length > 1.3 * near_length
    assert far.density().max() < near.density().max()


@pytest.mark.parametrize("value", [0, -24, 0.01, 1e6, np.nan, np.inf, "24", True])
def test_invalid_px_per_degree(value):
    with pytest.raises(InputError, match="px_per_degree must be a number from"):
        sg.NeuralObserver(IMAGE, px_per_degree=value)


@pytest.mark.parametrize("length", [1, 2, 5, 30])
def test_similarity_terms_equal_their_definition(features, length):
    record = create_record(features, 16)
    observer, embeddings = sg.NeuralObserver.from_record(record), record["embeddings"]
    rng = np.random.default_rng(length)
    history, cell_indices = rng.uniform(0, 64, (length, 2)), rng.integers(3000, size=20)

    def get_embedding(point):
        (index,) = find_cell_indices(point, (64, 64), embeddings.shape[:2])
        return embeddings.reshape(-1, embeddings.shape[2])[index].astype(float)

    rows = dict(
        zip(terms.SACCADE_TERMS, observer.compute_terms(history, cell_indices), strict=True)
    )
    for index, point in enumerate(observer.candidates[:2, cell_indices].T):
        cosines = [max(0, get_embedding(point) @ get_embedding(past)) for past in history]
        expected = cosines[-1], max(cosines[1:-1][-16:], default=0)
        actual = rows["similar_to_current"][index], rows["similar_to_earlier"][index]
        np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_durations_are_causal_and_longer_on_a_face(observer):
    scanpaths = observer.simulate_scanpaths(paths=4, fixations=9)
    durations = observer.predict_durations(scanpaths)
    assert durations.shape == (4, 9) and 170 < np.median(durations) < 330
    np.testing.assert_allclose(observer.predict_durations(scanpaths[2, :5]), durations[2, :5])
    on_face, on_wall = observer.predict_durations([[FACE], [(330, 60)]])[:, 0]
    assert on_face > on_wall
    assert observer.predict_durations(np.empty((0, 2))).shape == (0,)


@pytest.mark.parametrize("scanpaths", [[1, 2], [[1, 2, 3]], [[np.nan, 1]], "text", [[1, 2], [3]]])
def test_invalid_scanpaths(observer, scanpaths):
    with pytest.raises(InputError, match="scanpaths must be"):
        observer.predict_durations(scanpaths)


def test_gaze_features_use_the_configured_observer(observer):
    gaze = simulate_gaze(IMAGE, GazeParameters(paths=2, fixations=3, seed=1, observer="neural"))
    expected = observer.simulate_scanpaths(paths=2, fixations=3, seed=1)
    np.testing.assert_array_equal(gaze["scanpaths"], expected)


def test_backbone_directory_saved_by_transformers(tmp_path, observer, reference_model):
    reference_model.save_pretrained(tmp_path)
    path = tmp_path / "model.safetensors"
    weights = {name: value.half() for name, value in safetensors.torch.load_file(path).items()}
    safetensors.torch.save_file(weights, path)
    density = sg.NeuralObserver(IMAGE, backbone=tmp_path).density()
    assert np.minimum(density, observer.density()).sum() > 0.995

    weights["encoder.layer.2.mlp.fc2.weight"] *= -1
    safetensors.torch.save_file(weights, path)
    with pytest.raises(InputError, match="trained on other weights"):
        sg.NeuralObserver(IMAGE, backbone=tmp_path)


@pytest.mark.parametrize(
    "content", [None, b"", b"text", safetensors.torch.save({"a": torch.ones(1)})]
)
def test_invalid_files(tmp_path, content):
    path = tmp_path / "model.safetensors"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match="dinov2-small"):
        sg.NeuralObserver(IMAGE, backbone=tmp_path)
    with pytest.raises(InputError, match="neural observer's"):
        sg.NeuralObserver(IMAGE, path)


def test_failed_download_names_the_alternative(monkeypatch):
    def fail_download(*args, **kwargs):
        raise ConnectionError("no route")

    monkeypatch.setattr(backbone, "hf_hub_download", fail_download)
    with pytest.raises(InputError, match=r"set backbone to a directory.*no route"):
        backbone.download_weights()


def test_parameter_file(tmp_path):
    shipped, path = parameters.load_shipped_parameters(), tmp_path / "observer.safetensors"
    assert all(name in shipped.origin for name in ("OSIE", "Xu", "MIT1003", "Judd", "Zanca"))
    parameters.save_parameters(path, shipped)
    assert path.read_bytes() == parameters.SHIPPED_FILE.read_bytes()
    for saccades in shipped.saccades[1:], shipped.saccades * np.nan:
        parameters.save_parameters(path, replace(shipped, saccades=saccades))
        with pytest.raises(InputError, match="is not a neural observer's parameter file"):
            parameters.load_parameters(path)


def test_construction_preserves_the_global_random_state():
    state = torch.get_rng_state()
    parameters.load_parameters(parameters.SHIPPED_FILE)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.skipif(backbone.select_device().type == "cpu", reason="needs a GPU")
def test_gpu_equals_cpu(monkeypatch, observer):
    for module in backbone, parameters:
        monkeypatch.setattr(module, "select_device", lambda: torch.device("cpu"))
    weights = safetensors.torch.load_file(backbone.download_weights())
    features = backbone.Backbone(weights, torch.device("cpu")).compute_features(IMAGE)
    shipped = parameters.load_parameters(parameters.SHIPPED_FILE)
    record = prediction.predict_from_features(features, (512, 512), observer.px_per_degree, shipped)
    expected = sg.NeuralObserver.from_record(record).density()
    np.testing.assert_allclose(observer.density(), expected, rtol=0.01)
