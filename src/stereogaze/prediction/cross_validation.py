"""Chen et al.'s protocol: repeated splits by scene, each with a grid search for C and gamma."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from stereogaze.compute.threads import get_thread_count, map_in_threads
from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_PAIRS
from stereogaze.core.progress import track_progress
from stereogaze.core.validation import validate_integer
from stereogaze.prediction.regression import Regression, compute_score_unit, fit_regression
from stereogaze.stats.correlation import METRIC_NAMES, compute_agreement, is_constant
from stereogaze.stats.scene_counts import check_splittable
from stereogaze.stats.splits import TEST_FOLD, assign_folds, assign_split_folds

DEFAULT_C = (1.0, 4.0, 16.0, 64.0)
DEFAULT_GAMMA = (2.0**-8, 2.0**-6, 2.0**-4, 2.0**-2)
_COLUMNS = (*METRIC_NAMES, "C", "gamma", "constant")
_MAX_MAGNITUDE = 1e30
_ROWS_PER_THREAD = 8000  # pairs times splits between two updates of the progress bar


class CrossValidationResult(NamedTuple):
    """Columns with one value per split, and each pair's mean prediction (NaN if never tested)."""

    splits: dict[str, np.ndarray]
    predicted: np.ndarray


class _SplitResult(NamedTuple):
    is_test: np.ndarray
    predicted: np.ndarray
    row: tuple[float, ...]  # in the order of `_COLUMNS`


class CrossValidator:
    """Validated features, scores and settings; see `evaluate_features` for the parameters."""

    def __init__(
        self,
        X: ArrayLike,
        mos: ArrayLike,
        scenes: ArrayLike,
        *,
        seed: int = 0,
        C: Sequence[float] = DEFAULT_C,
        gamma: Sequence[float] = DEFAULT_GAMMA,
        folds: int = 5,
    ) -> None:
        X, mos, scenes = _validate_finite(X, "X"), _validate_finite(mos, "mos"), np.asarray(scenes)
        if X.ndim == 1:
            X = X[:, None]
        if X.ndim != 2 or not X.size or not mos.shape == scenes.shape == X.shape[:1]:
            raise InputError(
                "X, mos and scenes must have the shapes (pairs, features), (pairs,) and (pairs,); "
                f"got {X.shape}, {mos.shape} and {scenes.shape}"
            )
        if len(X) > MAX_PAIRS:
            raise InputError(f"X has {len(X):,} pairs, which exceeds the limit of {MAX_PAIRS:,}")
        self._X, self._mos, self._scene_indices = X, mos, _encode_scenes(scenes)
        self._seed = validate_integer(seed, "seed", 0)
        self._fold_count = validate_integer(folds, "folds", 2)
        self._grids = _validate_grid(C, "C"), _validate_grid(gamma, "gamma")
        check_splittable(self._scene_indices.tolist(), self._fold_count)

    def run_splits(self, split_count: int, description: str | None = None) -> CrossValidationResult:
        """Train and test on `split_count` splits. With a `description`, show a progress bar."""
        pair_count = len(self._mos)
        splits = range(validate_integer(split_count, "splits", 1))
        batch_size = get_thread_count() * max(1, _ROWS_PER_THREAD // pair_count)
        batches = [splits[start : start + batch_size] for start in splits[::batch_size]]
        rows, prediction_sums, test_counts = [], np.zeros(pair_count), np.zeros(pair_count)
        for batch in track_progress(batches, description) if description else batches:
            for result in map_in_threads(self._run_split, batch):
                prediction_sums[result.is_test] += result.predicted
                test_counts[result.is_test] += 1
                rows.append(result.row)
        columns = dict(zip(_COLUMNS, map(np.array, zip(*rows, strict=True)), strict=True))
        predicted = prediction_sums / np.where(test_counts > 0, test_counts, np.nan)
        return CrossValidationResult(columns, predicted)

    def fit_all(self) -> Regression:
        """Run the grid search on all pairs, and return the regression trained on all of them."""
        scene_count = int(self._scene_indices.max()) + 1
        fold_indices = assign_folds(scene_count, self._fold_count, self._seed)[self._scene_indices]
        return self._fit_rows(self._X, self._mos, fold_indices)

    def _fit_rows(self, X: np.ndarray, mos: np.ndarray, fold_indices: np.ndarray) -> Regression:
        return fit_regression(X, mos, fold_indices, *self._grids, compute_score_unit(mos))

    def _run_split(self, split_index: int) -> _SplitResult:
        fold_indices = assign_split_folds(
            self._scene_indices,
            seed=self._seed,
            split_index=split_index,
            fold_count=self._fold_count,
        )
        is_test, is_train = fold_indices == TEST_FOLD, fold_indices != TEST_FOLD
        regression = self._fit_rows(self._X[is_train], self._mos[is_train], fold_indices[is_train])
        predicted = regression.predict(self._X[is_test])
        measures = compute_agreement(predicted, self._mos[is_test])
        row = (*measures, regression.C, regression.gamma, is_constant(predicted))
        return _SplitResult(is_test, predicted, row)


def evaluate_features(
    X: ArrayLike,
    mos: ArrayLike,
    scenes: ArrayLike,
    splits: int = 1000,
    seed: int = 0,
    *,
    C: Sequence[float] = DEFAULT_C,
    gamma: Sequence[float] = DEFAULT_GAMMA,
    folds: int = 5,
) -> pd.DataFrame:
    """Measure how well an RBF epsilon-SVR on `X` predicts `mos` for held-out scenes.

    Parameters
    ----------
    X
        Features, of shape (pairs, features), or (pairs,) for one feature.
    mos
        Mean opinion scores, of shape (pairs,). Any scale other than 1 to 5 is mapped linearly to
        it for training.
    scenes
        The scene of each pair, of shape (pairs,). A split never divides a scene.
    splits
        The number of random splits. Each trains on 80% of the scenes and tests on the others.
    seed
        The seed of the splits and folds.
    C, gamma
        The values of the grid search, which runs inside each training set.
    folds
        The number of folds, by scene, of the grid search.

    Returns
    -------
    pandas.DataFrame
        One row per split: `srocc`, `lcc`, `kendall`, `rmse` (in the units of `mos`),
        `lcc_logistic`, the selected `C` and `gamma`, and `constant`, which marks constant
        predictions. Their correlations are 0.

    References
    ----------
    Chen, Zhou, Sun and Bovik (2016), doi:10.1186/s13640-016-0127-4.
    """
    validator = CrossValidator(X, mos, scenes, seed=seed, C=C, gamma=gamma, folds=folds)
    return pd.DataFrame(validator.run_splits(splits).splits).rename_axis("split")


def _encode_scenes(scenes: np.ndarray) -> np.ndarray:
    """Return each pair's index into the sorted scene names."""
    for index, scene in enumerate(scenes):
        if not isinstance(scene, str) and (scene is None or str(scene) in ("nan", "<NA>")):
            raise InputError(f"scenes has a missing value at index {index}")
    names = scenes.astype(str) if scenes.dtype == object else scenes
    return np.unique(names, return_inverse=True)[1]


def _validate_finite(values: Any, name: str) -> np.ndarray:
    try:
        array = np.array(values, np.float64, order="C", ndmin=1)
    except TypeError, ValueError:
        raise InputError(f"{name} must contain only numbers") from None
    if (is_invalid := ~(np.abs(array) < _MAX_MAGNITUDE)).any():
        raise InputError(
            f"{name} has the value {array[is_invalid][0]} at index {is_invalid.nonzero()[0][0]}, "
            f"which is not finite or exceeds {_MAX_MAGNITUDE:g} in magnitude"
        )
    return array


def _validate_grid(values: Any, name: str) -> np.ndarray:
    grid = np.unique(_validate_finite(values, name))
    if not grid.size or grid[0] <= 0:
        raise InputError(f"{name} must be one or more positive numbers; got {grid.tolist()}")
    return grid
