"""The features of all batches and extractors as one table."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from stereogaze.core.errors import InputError
from stereogaze.features.registry import GROUPS
from stereogaze.io.atomic import open_atomic
from stereogaze.study.discomfort.records import BatchFeatures


class _Column(NamedTuple):
    group: str
    name: str


@dataclass(frozen=True)
class FeatureTable:
    """A row of `values` for each pair, sorted by id; each column has a name and a group."""

    ids: list[str]
    names: list[str]
    groups: list[str]
    values: np.ndarray

    def select_feature_set(self, feature_set: str) -> tuple[list[str], np.ndarray]:
        """Return the names and columns of `feature_set`."""
        indices = [
            index
            for selected_group in feature_set.split("+")
            for index, group in enumerate(self.groups)
            if group == selected_group
        ]
        return [self.names[index] for index in indices], self.values[:, indices]

    def write_parquet(self, path: str) -> None:
        with open_atomic(path) as file:
            pq.write_table(pa.table([self.ids, *self.values.T], ["id", *self.names]), file)


def read_feature_table(paths: Iterable[str]) -> FeatureTable:
    """Join the `BatchFeatures` of several extractors and batches."""
    rows: dict[str, dict[_Column, float]] = defaultdict(dict)
    for features in map(BatchFeatures.read, paths):
        for pair_id, row in features.rows.items():
            for name, value in row.items():
                rows[pair_id][_Column(features.custom_group or name.split("_")[0], name)] = value
    ids = sorted(rows)
    group_ranks = {group: rank for rank, group in enumerate(GROUPS)}
    columns = sorted(rows[ids[0]], key=lambda column: group_ranks.get(column.group, len(GROUPS)))
    for pair_id in ids:
        if unshared := sorted(rows[pair_id].keys() ^ set(columns)):
            raise InputError(
                f"the feature group {unshared[0].group} returned {unshared[0].name} for only one "
                f"of the pairs {ids[0]!r} and {pair_id!r}; every pair needs the same features"
            )
    names = [column.name for column in columns]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two feature groups return {repeated[0]}; rename one")
    values = np.array([[rows[pair_id][column] for column in columns] for pair_id in ids])
    return FeatureTable(ids, names, [column.group for column in columns], values)
