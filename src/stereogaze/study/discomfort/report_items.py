"""The tables and figures that a discomfort study produces."""

from collections.abc import Mapping, Sequence

from stereogaze.disparity.registry import MatcherFunction, SuppliedMaps
from stereogaze.study.discomfort.records import ModelKey
from stereogaze.study.discomfort.results import BASELINE_FEATURE_SET, STANDALONE_FEATURE_SETS

FIGURES = {
    "figure1": "figure1_maps",
    "figure2": "figure2_disparity_histograms",
    "figure3": "figure3_uncertainty",
    "figure4": "figure4_normalised_disparity",
    "figure5": "figure5_predictions",
    "figure6": "figure6_quality_and_time",
}
_MATCHER_TABLES = {"dsad": "table3", "dssim": "table4", "dflow": "table5"}


def list_tables(
    matchers: Mapping[str, MatcherFunction | SuppliedMaps],
    models: Sequence[ModelKey],
    comparison_count: int,
) -> dict[str, str | None]:
    """Return the file stem of each table that has rows, with the matcher if it is about one."""
    feature_sets = {model.feature_set for model in models}
    has_rows = {
        "claims": True,
        "table1_disparity": BASELINE_FEATURE_SET in feature_sets,
        "table2_matchers": any(isinstance(item, MatcherFunction) for item in matchers.values()),
        "table6_alone": not feature_sets.isdisjoint(STANDALONE_FEATURE_SETS),
        "table7_f_test": len(models) > 1,
        "table8_all_models": True,
        "table9_comparisons": comparison_count > 0,
    }
    tables: dict[str, str | None] = dict.fromkeys(filter(has_rows.get, has_rows))
    for name, feature_set in models:
        if name in matchers and feature_set not in STANDALONE_FEATURE_SETS:
            tables[f"{_MATCHER_TABLES.get(name, 'table3')}_{name}"] = name
    return dict(sorted(tables.items()))
