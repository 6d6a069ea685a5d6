"""The names under which tables and figures show matchers, features and models."""

from stereogaze.datasets.labels import Labels
from stereogaze.disparity.registry import MATCHERS
from stereogaze.features.registry import TRUTH, get_feature_set_title

_MATCHER_NAMES = {name: name.upper() for name in MATCHERS} | {
    TRUTH: "True disparity",
    "raters": "Raters",
}
_GROUP_NAMES = {"um": "UM", "nss": "NSS"} | {
    name: name.capitalize() for name in ("disparity", "reliable", "gaze", "asymmetry", "ceiling")
}


def format_matcher_name(name: str) -> str:
    """Return the display name of a matcher. A user's matcher keeps its name."""
    return _MATCHER_NAMES.get(name, name)


def format_feature_set_name(feature_set: str) -> str:
    """Return the display name of a feature set, such as "Disparity + UM"."""
    groups = map(get_feature_set_title, feature_set.split("+"))
    return " + ".join(_GROUP_NAMES.get(group, group) for group in groups)


def format_model_name(model_name: str) -> str:
    """Return the display name of a model that is named `matcher: feature_set`."""
    matcher, _, feature_set = model_name.partition(": ")
    return f"{format_matcher_name(matcher)}: {format_feature_set_name(feature_set)}"


def format_target_name(labels: Labels) -> str:
    """Return what the models predict, such as "rated quality" or "model-labelled comfort"."""
    return f"{'model-labelled' if labels.origin == 'model' else 'rated'} {labels.rated}"


def get_figure_footer(labels: Labels) -> str:
    """Return the footer of a figure: empty unless the scores are model-labelled."""
    return labels.note if labels.origin == "model" else ""
