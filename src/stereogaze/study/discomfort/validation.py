"""The job that stops a study whose pairs failed their inspection."""

from collections.abc import Mapping

from stereogaze.core.errors import InputError
from stereogaze.datasets.manifest import join_row_errors
from stereogaze.study.discomfort.records import InspectionFindings


def validate_pairs(
    findings_path: str, table_path: str, *, row_numbers: Mapping[str, int]
) -> dict[str, float | None]:
    """Return each pair's fraction of disparities outside the range, or raise one `InputError`.

    `row_numbers` has each pair's row in the manifest by id; it is empty for the built-in set.
    """
    findings = InspectionFindings.read(findings_path)
    sections = []
    if problems := findings.problems:
        lines = [
            f"  {f'row {row_numbers[pair_id]}, ' if row_numbers else ''}id {pair_id!r}: "
            + "; ".join(problems[pair_id])
            for pair_id in sorted(problems, key=lambda pair_id: row_numbers.get(pair_id, 0))
        ]
        sections += [
            f"{len(problems)} of {len(findings.fractions_outside)} pairs failed the inspection:",
            join_row_errors(lines),
            "Correct the columns left and right, and give pairs with the same content one scene. "
            "To keep a row as it is, write yes in the manifest's column verified.",
        ]
    if findings.range_error:
        sections.append(findings.range_error)
    if sections:
        raise InputError("\n".join([*sections, f"{table_path} has the measurements of all pairs."]))
    return findings.fractions_outside
