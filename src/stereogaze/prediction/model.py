"""Inference with a model that the workflow saved."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.core.image_arrays import check_view_shapes, convert_views_to_uint8
from stereogaze.core.resampling import resize_to_width
from stereogaze.disparity.estimate import estimate_disparity
from stereogaze.disparity.rectification import align_view, measure_vertical_offset
from stereogaze.disparity.registry import SuppliedMaps
from stereogaze.disparity.search_range import (
    MAX_FRACTION_OUTSIDE,
    SearchRangeError,
    check_search_range,
)
from stereogaze.disparity.survey import disparity_quantiles
from stereogaze.features.extraction import FeatureInputs, run_extractor
from stereogaze.prediction.model_file import StoredModel, read_model
from stereogaze.prediction.regression import MIN_KERNEL_VALUE, Regression
lazy from stereogaze.features.gaze_simulation import simulate_gaze


class Model:
    """A trained regression with the settings of its features. `load_model` creates one.

    Attributes
    ----------
    name
        The matcher and the feature set, as in `"sgm: reliable"`.
    display
        The display for which the training pairs were rated.
    labels
        The origin of the training scores, `"human"` or `"model"`.
    rated, higher_is_better
        What the scores rate, `"comfort"` or `"quality"`, and their direction.
    label_note
        Sentences that state `labels`, `rated` and `higher_is_better`.
    alignment
        `"auto"` if pairs with a vertical offset are aligned before matching, or `"none"`.
    width_px, search_range
        The width to which pairs are resampled, and the disparity range in pixels at that width.
    features
        The names of the regression's inputs, in order.
    """

    def __init__(self, stored: StoredModel) -> None:
        specification = stored.specification
        self.name = stored.name
        self.display = specification.display
        self.labels = specification.labels.origin
        self.rated = specification.labels.rated
        self.higher_is_better = specification.labels.higher_is_better
        self.label_note = specification.labels.short_note
        self.alignment = specification.alignment
        self.width_px = specification.width_px
        self.search_range = specification.search_range
        self.features = stored.features
        self._specification = specification
        self._regression = Regression.from_record(stored.regression)

    def score(self, left: ArrayLike, right: ArrayLike, display: Display | None = None) -> float:
        """Predict the score of a pair, from features computed as in training.

        Parameters
        ----------
        left, right
            Grey (height, width) or RGB (height, width, 3) views of equal size.
        display
            If given, its width and distance must equal those of the model's `display`.

        Returns
        -------
        float
            The score, on the scale of the training scores.

        Raises
        ------
        InputError
            If `display` differs, the pair's disparities exceed `search_range`, its features are
            far from all training pairs, or the model was trained on supplied maps.
        """
        if display is not None and Display(display.width_m, display.distance_m) != self.display:
            raise InputError(
                f"the model was trained for a display {self.display.width_m:g} m wide at "
                f"{self.display.distance_m:g} m, not {display.width_m:g} m at "
                f"{display.distance_m:g} m"
            )
        views = convert_views_to_uint8(left, right)
        check_view_shapes(*views)
        values = self._compute_features(*(resize_to_width(view, self.width_px) for view in views))
        if missing := [name for name in self.features if name not in values]:
            raise InputError(f"no extractor of the model computes its feature {missing[0]!r}")
        X = np.array([[values[name] for name in self.features]])
        if self._regression.is_outside_training_data(X)[0]:
            distances = np.abs(self._regression.standardize(X)[0])
            raise InputError(
                "the pair is outside the model's training data: no support vector has a kernel "
                f"value of {MIN_KERNEL_VALUE}, and {self.features[distances.argmax()]} is "
                f"{distances.max():.1f} standard deviations from its training mean"
            )
        return float(self._regression.predict(X)[0])

    def _compute_features(self, left: np.ndarray, right: np.ndarray) -> dict[str, float]:
        matcher, gaze = self._specification.matcher, self._specification.gaze
        if isinstance(matcher, SuppliedMaps):
            raise InputError("the model was trained on supplied maps, so it has no matcher to run")
        unaligned_right = right
        if self.alignment == "auto" and (offset := measure_vertical_offset(left, right)):
            right = align_view(right, offset.correction)
        self._check_search_range(left, right)
        disparity = estimate_disparity(
            left, right, matcher.function, self.search_range, **matcher.options
        )
        gaze_arrays = simulate_gaze(left, gaze) if gaze else {}
        inputs = FeatureInputs(
            disparity, left, right, self.display, unaligned_right=unaligned_right, **gaze_arrays
        )
        extractors = self._specification.extractors.values()
        return {**run_extractor(extractor, inputs) for extractor in extractors}

    def _check_search_range(self, left: np.ndarray, right: np.ndarray) -> None:
        if (quantiles := disparity_quantiles(left, right)) is None:
            raise InputError("too few pixels of the views match to estimate the pair's disparities")
        try:
            check_search_range({"pair": quantiles.tolist()}, self.search_range, self.width_px)
        except SearchRangeError as error:
            raise InputError(
                f"over {MAX_FRACTION_OUTSIDE:.0%} of the pair's disparities are outside the "
                f"model's search range {list(self.search_range)} at a width of {self.width_px} px; "
                f"the pair needs a model with the range {list(error.required_range)}"
            ) from error


def load_model(path: str | Path, *, trust: bool = False) -> Model:
    """Load a model that the workflow saved.

    Parameters
    ----------
    path
        A JSON file from `results/discomfort/models`.
    trust
        Whether to accept a model that names a user's matcher or features. Scoring with such a
        model imports and runs that code.

    Returns
    -------
    Model
        The model, whose method `score` predicts a pair's score.

    Raises
    ------
    InputError
        If the file is unreadable or invalid, or names a user's function while `trust` is false.
    """
    stored = read_model(path)
    if (external_functions := stored.specification.list_external_functions()) and not trust:
        raise InputError(
            f"{path} would run {', '.join(external_functions)}; "
            "pass --trust-model (trust=True in Python) if you trust that code"
        )
    return Model(stored)
