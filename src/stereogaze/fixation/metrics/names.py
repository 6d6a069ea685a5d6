"""The names of the metrics and of the scored models. Importing them loads no numerical library."""

SALIENCY_METRICS = ("auc", "shuffled_auc", "nss", "cc", "sim", "kl", "information_gain")
MULTIMATCH_DIMENSIONS = ("vector", "direction", "length", "position", "duration")
SCANPATH_METRICS = (
    *(f"multimatch_{dimension}" for dimension in MULTIMATCH_DIMENSIONS),
    *("scanmatch", "dtw", "edit_distance"),
)
METRICS = (*SALIENCY_METRICS, *SCANPATH_METRICS)

MAX_COMPARED_LENGTH = 100
"""The number of leading fixations of a scanpath that the study's scanpath metrics compare."""

BASELINE = "centre_bias"
CEILING = "people"
HISTORY_SUFFIX = "_history"
"""Appended to a model's name for its scores given the preceding fixations."""
