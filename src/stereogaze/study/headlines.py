"""The headline numbers of each study, read from its published CSV files."""

import csv
import fnmatch
import itertools
import math
from collections.abc import Iterator
from operator import itemgetter

from stereogaze.study.pipeline.findings import Claim, Findings
from stereogaze.study.pipeline.outputs import StudyOutputs

type Row = dict[str, str]

_MAX_ROW_COUNT = 24
_PAPER_FEATURE_SETS = ("disparity", "disparity+um+nss")
_LABEL_SOURCES = {
    "human": "rated by people",
    "model": "model-labelled (a formula gave the scores, not people)",
}
_PEOPLE_COLUMNS = {"auc": "AUC", "nss": "NSS", "information_gain": "Information gain, bits"}


def read_findings(study_name: str, outputs: StudyOutputs) -> Findings | None:
    """Summarise the study `discomfort` or `fixation`, if `outputs` includes its main results."""
    read = _read_discomfort if study_name == "discomfort" else _read_fixation
    return read(outputs)


def _read_discomfort(outputs: StudyOutputs) -> Findings | None:
    if not (rows := _read_rows(outputs, "performance.csv")):
        return None
    table = [("Matcher", "Features", "SROCC", "LCC", "95% interval of pooled SROCC")]
    for row in itertools.islice(_select_models(rows), _MAX_ROW_COUNT):
        columns = "srocc_mean", "lcc_mean", "srocc_low", "srocc_high"
        srocc, lcc, low, high = (_format_number(row[column]) for column in columns)
        table.append((row["algorithm"], row["feature_set"], srocc, lcc, f"{low} to {high}"))
    rated, source = rows[0]["rated"], _LABEL_SOURCES[rows[0]["labels"]]
    return Findings(
        title=f"Discomfort study: predicting {rated}, {source}",
        note=f"The paper's models and each matcher's best; means over {rows[0]['splits']} splits.",
        table=table,
        claims=_read_claims(outputs),
        directory=outputs.directory,
        figure=_find_file(outputs, "figures/figure6_*.png"),
    )


def _select_models(rows: list[Row]) -> Iterator[Row]:
    for _, group in itertools.groupby(rows, itemgetter("algorithm")):
        models = list(group)
        best = max(models, key=lambda row: float(row["srocc_mean"] or -math.inf))
        yield from (r for r in models if r is best or r["feature_set"] in _PAPER_FEATURE_SETS)


def _read_fixation(outputs: StudyOutputs) -> Findings | None:
    rows = _read_rows(outputs, "tables/people.csv")[:_MAX_ROW_COUNT]
    claims = _read_claims(outputs)
    if not (rows or claims):
        return None
    table = [[row["model"], *(_format_number(row[c]) for c in _PEOPLE_COLUMNS)] for row in rows]
    source = "scored against recorded eye movements" if rows else "simulated observers only"
    figure_stem = "saccade_lengths" if rows else "distraction"
    return Findings(
        title=f"Fixation study: {source}",
        note="",
        table=[["Model", *_PEOPLE_COLUMNS.values()], *table] if rows else [],
        claims=claims,
        directory=outputs.directory,
        figure=_find_file(outputs, f"figures/{figure_stem}.png"),
    )


def _read_claims(outputs: StudyOutputs) -> list[Claim]:
    rows = _read_rows(outputs, "tables/claims.csv")
    return [Claim(r["claim"], r["ours"], r["holds"]) for r in rows if r["holds"] != "not tested"]


def _read_rows(outputs: StudyOutputs, name: str) -> list[Row]:
    if (path := _find_file(outputs, name)) is None:
        return []
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _find_file(outputs: StudyOutputs, pattern: str) -> str | None:
    names = fnmatch.filter(outputs.relative_files, pattern)
    return f"{outputs.directory}/{names[0]}" if names else None


def _format_number(text: str) -> str:
    return f"{float(text):.3f}" if text else "n/a"
